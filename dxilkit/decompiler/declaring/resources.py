"""The declarations of resources, with the layouts of their buffers."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from dxilkit.cbuffer.elements import element_buffer
from dxilkit.cbuffer.loads import HeapBuffer
from dxilkit.cbuffer.model import (
    MAX_BUFFER_BYTES,
    ROW_BYTES,
    WHOLE_ELEMENT,
    Array,
    Kind,
    Layout,
    Member,
    Opaque,
    Scalar,
    Struct,
    Type,
    Vector,
    type_text,
)
from dxilkit.cbuffer.packing import pack_block, starts_row
from dxilkit.cbuffer.stored import buffers
from dxilkit.common.spans import Span
from dxilkit.decompiler.declaring.structs import Structs, with_member_sign
from dxilkit.decompiler.graph.numeric import InexpressibleError, kind_of_component, numeric
from dxilkit.decompiler.names import Names
from dxilkit.decompiler.writing.words import INDENT, Line, Words, comment, declarator, keyword, line, words
from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.resource_properties import ResourceProperties, kind_name
from dxilkit.ir import types as ir
from dxilkit.spec.enums import ResourceKind

_CONSTANT_KINDS = (ResourceKind.CBuffer, ResourceKind.TBuffer)
_FEEDBACK = ("SAMPLER_FEEDBACK_MIN_MIP", "SAMPLER_FEEDBACK_MIP_REGION_USED")


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ResourceType(Opaque):
    """`element` is a texel, an element or a constant buffer's content. The members of a block are global names."""

    properties: ResourceProperties
    element: Type | None = None
    is_block: bool = False
    # What stands for its layout among those that are declared as plain words.
    source: object = None


class Resources:
    """`plain` holds the buffers whose layout does not fit the code, with the kind of word to declare instead.

    With a member's name beside the buffer, it holds the kind that only that member must have.
    """

    def __init__(self, code: Code, names: Names, structs: Structs, plain: dict[object, Kind]) -> None:
        self._code = code
        self._names = names
        self._structs = structs
        self._plain = plain
        self._layouts = {buffer.source: buffer.layout for buffer in buffers(code)}
        self._from_heap: dict[object, ResourceType] = {}
        self.blocks: list[list[Line]] = []
        self.lines: list[Line] = []
        # Each one's name, and its type or that of its array.
        self.declared: dict[Resource, tuple[str, Type]] = {}
        for resource in code.program.resources:
            self._declare(resource)

    def from_heap(self, handle: Handle, properties: ResourceProperties) -> ResourceType:
        layout, source = None, None
        if properties.kind in _CONSTANT_KINDS:
            slot = handle.index if handle.element is None else handle.element
            source = HeapBuffer(slot, properties.cbuffer_size, properties.kind == ResourceKind.TBuffer)
            layout = self._layouts.get(source)
        elif buffer := element_buffer(self._code, handle):
            layout = buffer.layout
        key = properties, layout
        if key not in self._from_heap:
            self._from_heap[key] = self._type(properties, layout, "Heap", (properties, source), None)
        return self._from_heap[key]

    def _declare(self, resource: Resource) -> None:
        program, properties = self._code.program, self._code.handles.properties_of(resource)
        slot = resource.short_id if resource.register is None else resource.binding.replace(", ", "_")
        name = self._names.claim(program.name_of(resource) or slot)
        buffer = element_buffer(self._code, resource)
        layout = buffer.layout if buffer else self._layouts.get(resource)
        if properties.kind in _CONSTANT_KINDS and layout and not layout.is_struct and resource.range_size == 1:
            self.declared[resource] = name, self._block(resource, name, layout)
            return
        type_: Type = self._type(properties, layout, name[0].upper() + name[1:], resource, resource.declared_type)
        if resource.range_size != 1:
            type_ = Array(type_, resource.count or 0, 0, 0)
        self.declared[resource] = name, type_
        self.lines.append(line(declarator(type_, name), _register(resource), ";"))

    def _type(
        self, properties: ResourceProperties, layout: Layout | None, stem: str, source: object, stored: ir.Type | None
    ) -> ResourceType:
        kind, element, argument = properties.kind, None, ""
        name = properties.description.partition("<")[0]
        if kind in _CONSTANT_KINDS:
            name = "ConstantBuffer" if kind == ResourceKind.CBuffer else "TextureBuffer"
            element = self._content(layout, source, f"{stem}Constants", properties.cbuffer_size, has_rows=True)
        elif kind == ResourceKind.StructuredBuffer:
            element = self._content(layout, source, f"{stem}Element", properties.stride, has_rows=False)
        elif kind.is_typed:
            element, argument = self._texel(properties, stored, source)
        elif kind.is_feedback:
            argument = _FEEDBACK[bool(properties.detail)]
        elif not kind.is_known or kind == ResourceKind.Invalid:
            raise InexpressibleError(f"a resource is of the kind {kind_name(kind)}")
        argument = argument or (type_text(element) if element else "")
        text = f"{name}<{argument}{' ' * argument.endswith('>')}>" if argument else name
        return ResourceType(text, properties=properties, element=element, source=source)

    def _texel(self, properties: ResourceProperties, stored: ir.Type | None, source: object) -> tuple[Type, str]:
        component = properties.element_type
        kind = kind_of_component(component, self._code.program.uses_min_precision, Kind.FLOAT)
        held = ir.scalar_of(stored.members[0]) if isinstance(stored, ir.StructType) and stored.members else None
        # The metadata calls a 64-bit component a 32-bit one.
        if held is ir.DOUBLE or held is ir.I64:
            kind = Kind.DOUBLE if held is ir.DOUBLE else Kind.INT64 if kind.category == "int" else Kind.UINT64
        count = properties.component_count
        element = numeric(
            self._plain.get((source, ""), kind), count if 0 < count <= 4 and source not in self._plain else 4
        )
        prefix = component.hlsl_name().split()[0] + " " if "Norm" in component.label else ""
        samples = properties.detail >> 16 & 0xFF if properties.kind.is_multisampled else 0
        return element, f"{prefix}{type_text(element)}{f', {samples}' if samples else ''}"

    def _content(self, layout: Layout | None, source: object, name: str, size: int, *, has_rows: bool) -> Type:
        stride = 0 if has_rows else size
        if layout and layout.members and source not in self._plain:
            members = tuple(self._with_sign(member, source, layout) for member in _whole_rows(layout))
            only = members[0] if len(members) == 1 and not has_rows else None
            is_whole = only and only.size == size and (only.name == WHOLE_ELEMENT or not layout.has_names)
            try:
                if only and is_whole and not isinstance(only.type, Array):
                    return self._structs.declared(only.type, has_rows, stride)
                return self._structs.declared(Struct(layout.type_name or name, members, layout.size), has_rows, stride)
            except InexpressibleError:
                pass
        words_ = self._words(source, size, has_rows)
        if not has_rows and words_.count <= 4:
            return numeric(self._plain.get(source, Kind.UINT16 if size % 4 else Kind.UINT), max(words_.count, 1))
        return self._structs.declared(Struct(name, (Member("words", words_, 0),), words_.size), has_rows)

    def _with_sign(self, member: Member, source: object, layout: Layout) -> Member:
        """With the sign that an atomic on it needs."""
        kind = self._plain.get((source, member.name if len(layout.members) > 1 else ""))
        kind = kind or self._plain.get((source, member.name))
        return with_member_sign(member, kind.category == "int") if kind else member

    def _words(self, source: object, size: int, has_rows: bool) -> Array:
        kind = self._plain.get(source, Kind.FLOAT if has_rows else Kind.UINT16 if size % 4 else Kind.UINT)
        if has_rows:
            rows = -(-min(size or MAX_BUFFER_BYTES, MAX_BUFFER_BYTES) // ROW_BYTES)
            return Array.in_rows(numeric(kind if kind.size == 4 else Kind.UINT, 4), rows)
        return Array.without_rows(numeric(kind), size // kind.size)

    def _block(self, resource: Resource, name: str, layout: Layout) -> ResourceType:
        members, note = None, "" if layout.has_names else "The members are inferred from the loads."
        if resource not in self._plain:
            try:
                members = self._structs.members(_whole_rows(layout), True, self._names)
                is_placed = self._needs_offsets(members) or not layout.has_names
            except InexpressibleError:
                members = None
        if members is None:
            rows = self._words(resource, resource.size or layout.size, has_rows=True)
            members, is_placed = [Member(self._names.claim(f"{name}_rows"), rows, 0)], False
            note = "Plain rows, as no layout of members was found that fits the loads."
        head = words(keyword(layout.kind), " ", Span(name, "type"), _register(resource), " {")
        lines = [
            line(INDENT, declarator(each.type, each.name), _offset(each) if is_placed else "", ";") for each in members
        ]
        self.blocks.append([*[line(comment(note))] * bool(note), Line(head), *lines, line("};")])
        content = Struct(name, tuple(members), layout.size)
        properties = self._code.handles.properties_of(resource)
        return ResourceType(name, properties=properties, element=content, is_block=True, source=resource)

    def _needs_offsets(self, members: list[Member]) -> bool:
        packed, _ = pack_block(members, not self._code.program.uses_min_precision)
        if all(new.offset == old.offset for new, old in zip(packed, members, strict=True)):
            return False
        for member in members:
            within = member.offset % ROW_BYTES
            if member.offset % 4 or (within and (starts_row(member.type) or within + member.size > ROW_BYTES)):
                raise InexpressibleError(f"no packoffset puts {member.name} at byte {member.offset}")
        if any(one.end > other.offset for one, other in pairwise(members)):
            raise InexpressibleError("members overlap")
        return True


def _whole_rows(layout: Layout) -> tuple[Member, ...]:
    """Inferred members of one row and one kind as one vector, so that they can be swizzled."""
    if layout.has_names or not layout.has_rows:
        return layout.members
    found: list[Member] = []
    for row, together in groupby(layout.members, lambda member: member.offset // ROW_BYTES):
        members = list(together)
        kinds = {each.type.kind if isinstance(each.type, Scalar | Vector) else None for each in members}
        kind, start = kinds.pop() if len(kinds) == 1 else None, row * ROW_BYTES
        if kind and kind.size == 4 and not (found and found[-1].end > start):
            members = [
                replace(members[0], name=f"c{row}", type=numeric(kind, (members[-1].end - start) // 4), offset=start)
            ]
        found += members
    return tuple(found)


def _register(resource: Resource) -> Words:
    space = resource.register_space
    place = resource.binding if resource.register is not None else "" if space is None else f"space{space}"
    return words(" : ", keyword("register"), f"({place})") if place else []


def _offset(member: Member) -> Words:
    row, within = divmod(member.offset, ROW_BYTES)
    return words(" : ", keyword("packoffset"), f"(c{row}{('', '.y', '.z', '.w')[within // 4]})")
