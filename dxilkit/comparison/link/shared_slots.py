"""Registers that several stages bind, and whether they mean the same by them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.comparison.layouts import differences, layout_facts
from dxilkit.comparison.link.problem import Problem, advice, error
from dxilkit.container.root_signature import RootSignature, Supplier, Visibility
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.wording import resource_kind
from dxilkit.loading.content import Content
from dxilkit.spec.enums import ResourceClass, ResourceKind
from dxilkit.validation.root_signature_checks import supplier_for

Side = tuple[Content, Buffer]
_OWN_PARAMETER = "give each stage its own root parameter with that stage's visibility."


class SharedSlot(NamedTuple):
    """Two stages' cbuffers at one register, and the fields that they disagree on."""

    sides: tuple[Side, Side]
    fields: set[str]
    problem: Problem


def shared_cbuffers(shaders: list[Content], root: RootSignature | None) -> Iterator[tuple[Side, Side, bool]]:
    """Each pair at one register that may be one buffer, and whether the root signature shows that it is."""
    users: dict[tuple[int, int], list[Side]] = defaultdict(list)
    for content in shaders:
        for buffer in buffers(content.runtime_code):
            layout = buffer.layout
            if (
                layout.kind in ("cbuffer", "ConstantBuffer")
                and layout.space is not None
                and layout.register is not None
            ):
                users[layout.space, layout.register].append((content, buffer))
    for (space, register), sides in users.items():
        for first, second in combinations(sides, 2):
            supplier = root.supplier_of("CBV", space, register, 1, first[0].profile[0]) if root else None
            if first[0] is not second[0] and (supplier is None or supplier.visibility == Visibility.ALL):
                yield first, second, supplier is not None


def compare_cbuffers(first: Side, second: Side, is_one_buffer: bool) -> SharedSlot | None:
    """Both layouts are stored ones."""
    fields = first[1].field_map.fields, second[1].field_map.fields
    if _agree(*fields):
        return None
    one, other = (content.profile[0] for content, _ in (first, second))
    found = differences(*fields)
    cause, layout = found[0], first[1].layout
    slot = f"b{layout.register}" + (f", space{layout.space}" if layout.space else "")
    message = (
        f"both stages have a cbuffer at {slot}, but {cause.subject} is {cause.before or 'absent'} in the {one} "
        f"and {cause.after or 'absent'} in the {other}"
    )
    hint = f"Declare it once in a shared header, or {_OWN_PARAMETER}"
    problem = (error if is_one_buffer else advice)("Link.SharedCBuffer", f"{one}, {other}", layout.name, message, hint)
    return SharedSlot((first, second), {path for each in found for path in each.paths}, problem)


def _agree(one: list[Field], other: list[Field]) -> bool:
    """A stage may leave members out, end in a shorter array, or have other names for all the same members."""
    facts = layout_facts(one), layout_facts(other)
    theirs = {field.path: field for field in other}
    if any(_start(field) != _start(theirs[field.path]) for field in one if field.path in theirs):
        return False
    if sorted(facts[0].values()) == sorted(facts[1].values()):
        return True
    ends = [0, 0]
    last_paths = ["", ""]
    placed = [(field, side) for side, fields in enumerate((one, other)) for field in fields]
    for field, side in sorted(placed, key=lambda pair: pair[0].offset):
        opposite = 1 - side
        is_shared_unit = field.bits is not None and field.path in facts[opposite]
        if field.offset < ends[opposite] and last_paths[opposite] != field.path and not is_shared_unit:
            return False
        ends[side], last_paths[side] = field.offset + field.size, field.path
    return True


def _start(field: Field) -> tuple[object, ...]:
    """All about a field's place and type but the length of its outermost array."""
    return field.offset, field.bits, field.type_text.partition("[")[0], [array.stride for array in field.arrays]


def descriptor_problems(shaders: list[Content], root: RootSignature) -> Iterator[Problem]:
    """One descriptor of a table is a view of one kind, whichever stage looks at it."""
    seen: dict[tuple[Supplier, int], tuple[str | None, str]] = {}
    for content in shaders:
        program = content.runtime_code.program
        for resource in program.resources:
            supplier = supplier_for(root, resource, program.stage)
            if supplier is None or supplier.kind != "table" or resource.count != 1:
                continue
            view = _view_of(resource)
            stage, first = seen.setdefault((supplier, resource.lower_bound), (program.stage, view))
            if first != view and resource.resource_class in (ResourceClass.SRV, ResourceClass.UAV):
                message = f"{resource.binding} is a {first} in the {stage} and a {view} in the {program.stage}"
                hint = f"They share one descriptor. Move one to another register, or {_OWN_PARAMETER}"
                yield advice("Link.SharedDescriptor", f"{stage}, {program.stage}", resource.binding, message, hint)


def _view_of(resource: Resource) -> str:
    stride = f" of stride {resource.stride}" if resource.kind == ResourceKind.StructuredBuffer else ""
    return resource_kind(resource).replace("RasterizerOrdered", "RW") + stride
