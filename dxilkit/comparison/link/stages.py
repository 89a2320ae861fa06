"""Which stage may follow which, and the properties that they must agree on."""

from collections.abc import Iterator
from itertools import pairwise

from dxilkit.common.phrases import listed
from dxilkit.comparison.link.problem import Problem, error
from dxilkit.dxil.model_entries import Entry
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.spec.enums import InputPrimitive, TessellatorDomain, TessellatorOutputPrimitive

_STAGE_ORDER = ("as", "ms", "vs", "hs", "ds", "gs", "ps")
_MAY_FOLLOW = {"as": ("ms",), "ms": ("ps",), "vs": ("hs", "gs", "ps"), "hs": ("ds",), "ds": ("gs", "ps"), "gs": ("ps",)}
_TESSELLATED = {
    TessellatorOutputPrimitive.Point: InputPrimitive.Point,
    TessellatorOutputPrimitive.Line: InputPrimitive.Line,
    TessellatorOutputPrimitive.TriangleCW: InputPrimitive.Triangle,
    TessellatorOutputPrimitive.TriangleCCW: InputPrimitive.Triangle,
}


def in_pipeline_order(shaders: list[Content]) -> list[Content]:
    """Refuses what cannot be one pipeline. Libraries keep their order."""
    if not shaders:
        raise DxilError("there is no shader to link")
    programs = [content.runtime_code.program for content in shaders]
    for content, program in zip(shaders, programs, strict=True):
        if program.stage is None or program.faults or not (program.is_library or program.entries):
            name = content.name or "one shader"
            raise DxilError(f"{name} has no usable DXIL metadata", hint="Its validate() says why.")
    if len(shaders) == 1 or all(program.is_library for program in programs):
        return shaders
    for content, program in zip(shaders, programs, strict=True):
        if program.stage not in _STAGE_ORDER:
            name = content.name or "one shader"
            hint = "A compute shader links only with a root signature, and a library also with other libraries."
            raise DxilError(f"{name} is a {program.stage}, which is no stage of a graphics pipeline", hint=hint)
        if sum(other.stage == program.stage for other in programs) > 1:
            raise DxilError(f"a pipeline has one {program.stage}, but several were given")
    return sorted(shaders, key=lambda content: _STAGE_ORDER.index(content.profile[0]))


def may_follow(producer: Entry, consumer: Entry) -> bool:
    return consumer.stage in _MAY_FOLLOW.get(producer.stage, ())


def stage_problems(entries: list[Entry]) -> Iterator[Problem]:
    for producer, consumer in pairwise(entries):
        if may_follow(producer, consumer):
            yield from _disagreements(producer, consumer)
        else:
            message = f"a {consumer.stage} cannot follow a {producer.stage}"
            hint = "The pipelines are vs, [hs, ds], [gs], ps and [as], ms, ps."
            yield error("Link.StageOrder", f"{producer.stage}, {consumer.stage}", "order", message, hint)
    by_stage = {entry.stage: entry for entry in entries}
    if "ds" in by_stage and "gs" in by_stage:
        yield from _geometry_input_problems(by_stage.get("hs"), by_stage["ds"], by_stage["gs"])


def _disagreements(producer: Entry, consumer: Entry) -> Iterator[Problem]:
    agreements: dict[str, tuple[object, object]] = {}
    if producer.stage == "hs":
        agreements["domain"] = producer.hull.domain.label, consumer.domain.domain.label
        agreements["number of control points"] = (
            producer.hull.output_control_points,
            consumer.domain.input_control_points,
        )
    elif producer.stage == "as":
        agreements["payload size"] = producer.payload_size, consumer.payload_size
    stages = f"{producer.stage}, {consumer.stage}"
    for subject, (given, taken) in agreements.items():
        if given != taken:
            message = f"the {subject} is {given} in the {producer.stage} and {taken} in the {consumer.stage}"
            yield error("Link.StageAgreement", stages, subject, message, "Declare the same in both shaders.")


def _geometry_input_problems(hull: Entry | None, domain: Entry, geometry: Entry) -> Iterator[Problem]:
    if hull and hull.hull.output_primitive in _TESSELLATED:
        possible = [_TESSELLATED[hull.hull.output_primitive]]
    else:
        is_isoline = domain.domain.domain == TessellatorDomain.IsoLine
        possible = [InputPrimitive.Point, InputPrimitive.Line if is_isoline else InputPrimitive.Triangle]
    taken = geometry.geometry.input_primitive
    if taken not in possible:
        made = listed([primitive.label for primitive in possible], "or")
        message = f"the input primitive of the gs is {taken.label}, but the tessellator makes {made}"
        hint = "Take what the hull shader's `outputtopology` gives. The tessellator makes no adjacency and no patches."
        yield error("Link.GeometryInput", "ds, gs", "input primitive", message, hint)
