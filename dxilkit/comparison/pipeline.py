"""What must agree across the stages of a pipeline, besides their signatures."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.cbuffer.root_constants import overrun, root_buffers
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.comparison.cbuffer_changes import layout_facts
from dxilkit.comparison.change import changes_between
from dxilkit.container.root_signature import RootSignature, Visibility
from dxilkit.dxil.model_entries import Entry
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.validation.rules.cbuffer_advice import ROOT_CONSTANTS
from dxilkit.validation.rules.root_signature_checks import root_signature_problems

STAGE_ORDER = ("as", "ms", "vs", "hs", "ds", "gs", "ps")
_MAY_FOLLOW = {"as": ("ms",), "ms": ("ps",), "vs": ("hs", "gs", "ps"), "hs": ("ds",), "ds": ("gs", "ps"), "gs": ("ps",)}


class Problem(NamedTuple):
    severity: str
    area: str
    stages: str
    subject: str
    message: str
    hint: str


class SharedSlot(NamedTuple):
    """Two stages' cbuffers at one register, and the fields that they disagree on."""

    sides: tuple[tuple[Content, Buffer], tuple[Content, Buffer]]
    fields: set[str]
    problem: Problem


def may_follow(producer: Entry, consumer: Entry) -> bool:
    return consumer.stage in _MAY_FOLLOW.get(producer.stage, ())


def stage_problems(producer: Entry, consumer: Entry) -> Iterator[Problem]:
    stages = f"{producer.stage}, {consumer.stage}"
    if not may_follow(producer, consumer):
        hint = "The pipelines are vs, [hs, ds], [gs], ps and [as], ms, ps."
        yield Problem("error", "stages", stages, "order", f"a {consumer.stage} cannot follow a {producer.stage}", hint)
        return
    agreements: dict[str, tuple[object, object]] = {}
    if producer.stage == "hs":
        agreements["domain"] = producer.hull.domain.label, consumer.domain.domain.label
        agreements["number of control points"] = (
            producer.hull.output_control_points,
            consumer.domain.input_control_points,
        )
    elif producer.stage == "as":
        agreements["payload size"] = producer.payload_size, consumer.payload_size
    for subject, (given, taken) in agreements.items():
        if given != taken:
            message = f"the {subject} is {given} in the {producer.stage} and {taken} in the {consumer.stage}"
            yield Problem("error", "stages", stages, subject, message, "Declare the same in both shaders.")


def root_problems(root: RootSignature, shaders: list[Content]) -> Iterator[Problem]:
    own = root_signature_problems(root)
    yield from (Problem("error", "root signature", "", "root signature", *problem) for problem in own)
    for content in () if own else shaders:
        program = content.runtime_code.program
        for problem in root_signature_problems(root, program):
            yield Problem("error", "root signature", program.stage or "", content.name, *problem)
        for supplied in root_buffers(content.runtime_code, root):
            if found := overrun(content.runtime_code, supplied):
                name = supplied.buffer.layout.name
                yield Problem("advice", "root signature", program.stage or "", name, found[0], ROOT_CONSTANTS.fix)


def shared_slots(shaders: list[Content], root: RootSignature | None) -> Iterator[SharedSlot]:
    users: dict[tuple[int, int], list[tuple[Content, Buffer]]] = defaultdict(list)
    for content in shaders:
        for buffer in buffers(content.runtime_code):
            layout = buffer.layout
            if layout.kind != "tbuffer" and layout.space is not None and layout.register is not None:
                users[layout.space, layout.register].append((content, buffer))
    for (space, register), (first, *others) in users.items():
        stage = first[0].runtime_code.program.stage
        supplier = root.supplier_of("CBV", space, register, 1, stage) if root else None
        # A root signature may give each stage a buffer of its own at one register.
        if supplier is None or supplier.visibility == Visibility.ALL:
            slot = f"b{register}" + (f", space{space}" if space else "")
            yield from filter(None, (_compare(slot, first, other, supplier is not None) for other in others))


def _compare(
    slot: str, first: tuple[Content, Buffer], second: tuple[Content, Buffer], is_one_buffer: bool
) -> SharedSlot | None:
    one, other = (content.runtime_code.program.stage for content, _ in (first, second))
    layouts = first[1].layout, second[1].layout
    if any(layout.origin == "inferred" for layout in layouts):
        fields, differences = set(), [("the size", *(f"{layout.size} bytes" for layout in layouts))]
    else:
        facts = layout_facts(first[1]), layout_facts(second[1])
        # Other names for the same types at the same offsets are no other layout.
        if sorted(facts[0].values()) == sorted(facts[1].values()) and not _moved(*facts):
            return None
        changes = list(changes_between("", *facts))
        fields = {change.subject for change in changes}
        differences = [(change.subject, change.before or "absent", change.after or "absent") for change in changes]
    subject, here, there = differences[0]
    if here == there:
        return None
    message = f"both stages have a cbuffer at {slot}, but {subject} is {here} in the {one} and {there} in the {other}"
    hint = "Declare it once in a shared header, or give each stage its own root parameter with that stage's visibility."
    problem = Problem(
        "error" if is_one_buffer else "advice", "cbuffers", f"{one}, {other}", layouts[0].name, message, hint
    )
    return SharedSlot((first, second), fields, problem)


def _moved(one: dict[str, str], other: dict[str, str]) -> bool:
    return any(one[path] != other[path] for path in one.keys() & other.keys())


def in_pipeline_order(shaders: list[Content]) -> list[Content]:
    if not shaders:
        raise DxilError("there is no shader to link")
    programs = [content.runtime_code.program for content in shaders]
    for content, program in zip(shaders, programs, strict=True):
        name = content.name or "one shader"
        if program.stage is None or program.faults:
            raise DxilError(f"{name} has no usable DXIL metadata", hint="Its validate() says why.")
        if len(shaders) > 1 and program.stage not in STAGE_ORDER:
            hint = "Such a shader links only with a root signature: link(shader, root_signature=...)."
            raise DxilError(f"{name} is a {program.stage}, which is no stage of a graphics pipeline", hint=hint)
        if sum(other.stage == program.stage for other in programs) > 1:
            raise DxilError(f"a pipeline has one {program.stage}, but several were given")
    return sorted(shaders, key=lambda content: (*STAGE_ORDER, content.profile[0]).index(content.profile[0]))
