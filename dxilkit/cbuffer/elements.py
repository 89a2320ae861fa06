"""The layout of each structured buffer's element and of each payload, from the best source that the shader has."""

from dataclasses import replace
from functools import cached_property

from dxilkit.cbuffer.accesses import structured_accesses, structured_resources, structured_sources
from dxilkit.cbuffer.annotated import AnnotatedStructs, made_up_name, struct_name
from dxilkit.cbuffer.commented import STRUCTURED_KEYWORD, buffer_comments, commented_element
from dxilkit.cbuffer.loads import HeapBuffer, Load, LoadedBuffer
from dxilkit.cbuffer.model import (
    Layout,
    Member,
    Origin,
    PayloadKind,
    Struct,
    StructuredKind,
    element_members,
    nested_structs,
    type_text,
)
from dxilkit.cbuffer.payloads import payload_accesses, payload_types
from dxilkit.cbuffer.stored import Budget, Buffer, by_source, heap_name, uniquely_named
from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.resource_properties import ResourceProperties
from dxilkit.errors import DxilError
from dxilkit.ir.types import StructType, Type


def element_buffers(code: Code) -> list[Buffer]:
    """Bound structured buffers, then those from the heap, then payloads. Names are unique.

    Reads function bodies only for a buffer whose layout must be inferred.
    """
    return code.shared(_find_buffers)


def element_buffer(code: Code, source: Resource | Handle | StructType) -> Buffer | None:
    """Of a resource, a handle or a payload's type. None unless it is exactly one structured buffer or payload."""
    sources = structured_sources(source) if isinstance(source, Handle) else (source,)
    return code.shared(_by_source).get(sources[0]) if len(sources) == 1 else None


def _by_source(code: Code) -> dict[LoadedBuffer, Buffer]:
    return {buffer.source: buffer for buffer in element_buffers(code)}


def _find_buffers(code: Code) -> list[Buffer]:
    finder = _Finder(code)
    payloads = (finder.payload(struct, kind) for struct, kind in payload_types(code).items())
    return uniquely_named([*map(finder.bound, structured_resources(code)), *finder.from_heap(), *payloads])


class _Finder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._program = code.program
        self._structs: dict[Program, AnnotatedStructs] = {}
        self._budget = Budget()

    def bound(self, resource: Resource) -> Buffer:
        kind = _kind(self._code.handles.properties_of(resource), resource.declared_type)
        name, space = self._program.label_of(resource), resource.register_space
        empty = Layout(name, kind, space, resource.register, resource.stride, (), "inferred", count=resource.count)
        try:
            members, origin = self._around_element(resource)
            if len(members) != 1:
                return self._inferred(resource, empty)
            element = members[0].type
            if element.size != resource.stride:
                raise DxilError(f"its element has {element.size:,} bytes, but its stride is {resource.stride:,}")
            layout = replace(empty, members=element_members(element), origin=origin, type_name=type_text(element))
            self._budget.spend(layout)
        except DxilError as error:
            return self._inferred(resource, empty, error.message)
        return Buffer(resource, layout)

    def from_heap(self) -> list[Buffer]:
        """DXC keeps only the stride of a buffer that comes from the heap."""
        if "dx.op.createHandleFromHeap" not in self._code.functions:
            return []
        found = []
        for source, accesses in self._structured_accesses.items():
            if isinstance(source, HeapBuffer):
                described = [each.handle.properties for each in accesses if each.handle and each.handle.properties]
                kind = _kind(max(described, key=lambda properties: properties.is_uav))
                empty = Layout(heap_name(self._code, source), kind, None, None, source.size, (), "inferred")
                found.append(self._inferred(source, empty))
        return found

    def payload(self, struct: StructType, kind: PayloadKind) -> Buffer:
        empty = Layout(
            struct_name(struct.name) or kind, kind, None, None, self._code.sizes.size(struct), (), "inferred"
        )
        program, annotated = self._annotated_payload(struct) or (self._program, struct)
        try:
            members = self._members(program, annotated)
            layout = replace(empty, members=members, origin=_origin(members), type_name=empty.name)
            self._budget.spend(layout)
        except DxilError as error:
            return self._inferred(struct, empty, error.message)
        return Buffer(struct, layout)

    def _around_element(self, resource: Resource) -> tuple[tuple[Member, ...], Origin]:
        """The members of the resource's own type, which should be just the element."""
        struct = resource.declared_type
        # Where both have annotations, only reflection's list the bitfields.
        reflection, reflected = self._program.reflection, self._program.reflected(resource)
        twin = reflected.declared_type if reflected else None
        if reflection and isinstance(twin, StructType) and twin in reflection.struct_annotations:
            return self._members(reflection, twin), "reflection"
        if not isinstance(struct, StructType):
            return (), "inferred"
        if struct in self._program.struct_annotations:
            return self._members(self._program, struct), "reflection"
        lines = self._comments.get((STRUCTURED_KEYWORD, self._program.name_of(resource)))
        if lines and (members := commented_element(lines, struct, self._code.sizes)):
            return members, "comments"
        members = self._members(self._program, struct)
        # Early compilers annotate the element, but not the type around it.
        return members, _origin(members[0].type.members if members and isinstance(members[0].type, Struct) else members)

    def _annotated_payload(self, struct: StructType) -> tuple[Program, StructType] | None:
        """DXC turns a payload's vectors into arrays, in a copy of its type, but may still have the original."""
        name, extent = struct_name(struct.name), self._code.sizes.extent(struct)
        found = [
            (program, each)
            for program in filter(None, (self._program.reflection, self._program))
            for each in program.struct_annotations
            if struct_name(each.name) == name and self._code.sizes.extent(each) == extent
        ]

        def rank(pair: tuple[Program, StructType]) -> tuple[bool, bool]:
            is_copy = pair[0].struct_annotations[pair[1]].size == 0
            return is_copy, pair[1].name != struct.name

        return min(found, key=rank, default=None)

    def _members(self, program: Program, struct: StructType) -> tuple[Member, ...]:
        if program not in self._structs:
            self._structs[program] = AnnotatedStructs(program, self._program.uses_min_precision, self._code.sizes)
        return self._structs[program].members(struct)

    def _inferred(self, source: LoadedBuffer, empty: Layout, problem: str = "") -> Buffer:
        accesses = by_source(payload_accesses(self._code)) if empty.is_payload else self._structured_accesses
        members = self._budget.guess(accesses.get(source, ()), empty.size, has_rows=False)
        return Buffer(source, replace(empty, members=members), problem=problem)

    @cached_property
    def _comments(self) -> dict[tuple[str, str], list[str]]:
        return buffer_comments(self._code.module.header_comments)

    @cached_property
    def _structured_accesses(self) -> dict[LoadedBuffer, list[Load]]:
        return by_source(structured_accesses(self._code))


def _origin(members: tuple[Member, ...]) -> Origin:
    """DXC may annotate a payload and not the structs in it."""
    inner = (member for struct in nested_structs(members) for member in struct.members)
    return "types" if any(each.name == made_up_name(each.offset) for each in (*members, *inner)) else "reflection"


def _kind(properties: ResourceProperties, declared: Type | None = None) -> StructuredKind:
    if not properties.is_uav:
        return "StructuredBuffer"
    if properties.is_rasterizer_ordered:
        return "RasterizerOrderedStructuredBuffer"
    # Only its type's name tells these two from any other buffer with a counter.
    name = struct_name(declared.name) if isinstance(declared, StructType) else ""
    if name.startswith("AppendStructuredBuffer"):
        return "AppendStructuredBuffer"
    return "ConsumeStructuredBuffer" if name.startswith("ConsumeStructuredBuffer") else "RWStructuredBuffer"
