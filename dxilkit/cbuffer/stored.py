"""The layout of each constant and texture buffer, from the best source that the shader has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dxilkit.cbuffer.annotated import AnnotatedStructs
from dxilkit.cbuffer.commented import buffer_comments, commented_members
from dxilkit.cbuffer.fields import check_expansion
from dxilkit.cbuffer.inferred import inferred_members
from dxilkit.cbuffer.loads import HeapBuffer, Load, LoadedBuffer, buffer_loads, is_buffer
from dxilkit.cbuffer.model import BufferKind, Layout, Member, Origin, Struct, end_of
from dxilkit.cbuffer.places import FieldMap
from dxilkit.common import limits
from dxilkit.dxil.code import Code
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_annotations import StructAnnotation
from dxilkit.dxil.model_resources import Resource
from dxilkit.errors import DxilError, LimitError
from dxilkit.ir.types import StructType
from dxilkit.spec.enums import ResourceKind

_MAX_ROWS_IN_ALL = 4 * limits.MAX_CBUFFER_ROWS
_LOADS = ("dx.op.cbufferLoad", "dx.op.bufferLoad.i32")


@dataclass(eq=False)
class Buffer:
    """A layout with where it came from. `problem` says why a stored layout could not be used."""

    source: LoadedBuffer
    layout: Layout
    annotation: StructAnnotation | None = None
    problem: str = ""

    @cached_property
    def field_map(self) -> FieldMap:
        return FieldMap(self.layout)


def cbuffer_layouts(code: Code) -> list[Layout]:
    """Bound cbuffers, then tbuffers, then those from the heap. Names are unique."""
    return [buffer.layout for buffer in buffers(code)]


def buffers(code: Code) -> list[Buffer]:
    """Reads function bodies only for a buffer whose layout must be inferred."""
    return code.shared(_find_buffers)


def _find_buffers(code: Code) -> list[Buffer]:
    finder = _Finder(code)
    resources = sorted(filter(is_buffer, code.program.resources), key=lambda each: each.kind == ResourceKind.TBuffer)
    return uniquely_named([*map(finder.bound, resources), *finder.from_heap()])


def uniquely_named(found: list[Buffer]) -> list[Buffer]:
    for buffer, name in zip(found, unique_names(each.layout.name for each in found), strict=True):
        if name != buffer.layout.name:
            buffer.layout = replace(buffer.layout, name=name)
    return found


def unique_names(names: Iterable[str]) -> list[str]:
    """`a`, `b`, `a #2`."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return found


def heap_name(code: Code, source: HeapBuffer) -> str:
    index = source.slot
    place = "dynamic" if index is None else index if isinstance(index, int) else code.printer.value(index)
    return f"ResourceDescriptorHeap[{place}]"


class Budget:
    """Bounds what all the buffers of one shader expand to."""

    def __init__(self) -> None:
        self._left = _MAX_ROWS_IN_ALL

    def spend(self, layout: Layout) -> None:
        rows = check_expansion(layout)
        if rows > self._left:
            raise LimitError(f"the buffers together expand to more than {_MAX_ROWS_IN_ALL:,} members and elements")
        self._left -= rows

    def guess(self, loads: Sequence[Load], size: int, has_rows: bool = True) -> tuple[Member, ...]:
        """Inferred members, with their arrays cut short once the budget is spent."""
        members = inferred_members(loads, size, max(self._left, 1), has_rows)
        self._left -= check_expansion(Layout("inferred", "cbuffer", None, None, 0, members, "inferred"))
        return members


class _Finder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._program = code.program
        self._structs: dict[Program, AnnotatedStructs] = {}
        self._budget = Budget()

    def bound(self, resource: Resource) -> Buffer:
        try:
            stored = self._annotated(resource) or self._commented(resource)
            if stored is None:
                return self._inferred(resource)
            self._budget.spend(stored.layout)
        except DxilError as error:
            return replace(self._inferred(resource), problem=error.message)
        return stored

    def from_heap(self) -> list[Buffer]:
        names = [function.name for function in self._code.module.functions]
        if "dx.op.createHandleFromHeap" not in names or not any(name.startswith(_LOADS) for name in names):
            return []
        return [self._of_heap(source) for source in self._loads if isinstance(source, HeapBuffer)]

    def _annotated(self, resource: Resource) -> Buffer | None:
        program: Program | None = self._program
        struct = resource.declared_type
        if struct not in self._program.struct_annotations and (reflected := self._program.reflected(resource)):
            program, struct = self._program.reflection, reflected.declared_type
        if program is None or not isinstance(struct, StructType) or struct not in program.struct_annotations:
            return None
        if program not in self._structs:
            self._structs[program] = AnnotatedStructs(program, self._program.uses_min_precision)
        members, annotation = self._structs[program].members(struct), program.struct_annotations[struct]
        return Buffer(resource, self._layout(resource, members, "reflection"), annotation)

    def _commented(self, resource: Resource) -> Buffer | None:
        keyword = "tbuffer" if resource.kind == ResourceKind.TBuffer else "cbuffer"
        lines = self._comments.pop((keyword, self._program.name_of(resource)), [])
        members = commented_members(lines, resource.declared_type)
        return None if members is None else Buffer(resource, self._layout(resource, members, "comments"))

    def _inferred(self, resource: Resource) -> Buffer:
        layout = self._layout(resource, self._guessed(resource), "inferred")
        return Buffer(resource, replace(layout, size=resource.size or layout.size))

    def _guessed(self, source: Resource | HeapBuffer) -> tuple[Member, ...]:
        return self._budget.guess(self._loads.get(source, ()), source.size)

    def _of_heap(self, source: HeapBuffer) -> Buffer:
        members = self._guessed(source)
        name, size = heap_name(self._code, source), source.size or end_of(members)
        return Buffer(
            source, Layout(name, "tbuffer" if source.is_texture else "cbuffer", None, None, size, members, "inferred")
        )

    def _layout(self, resource: Resource, members: tuple[Member, ...], origin: Origin) -> Layout:
        name, is_texture = self._program.label_of(resource), resource.kind == ResourceKind.TBuffer
        kind: BufferKind = "tbuffer" if is_texture else "cbuffer"
        layout = Layout(
            name,
            kind,
            resource.register_space,
            resource.register,
            end_of(members),
            members,
            origin,
            count=resource.count,
        )
        match members:
            # `ConstantBuffer<T> name` is stored as a block whose one member is a T of the same name.
            case (Member(type=Struct() as struct, offset=0) as only,) if only.name == name:
                kind = "TextureBuffer" if is_texture else "ConstantBuffer"
                return replace(layout, kind=kind, members=struct.members, type_name=struct.name)
        return layout

    @cached_property
    def _comments(self) -> dict[tuple[str, str], list[str]]:
        return buffer_comments(self._code.module.header_comments)

    @cached_property
    def _loads(self) -> dict[LoadedBuffer, list[Load]]:
        return by_source(buffer_loads(self._code))


def by_source(loads: Iterable[Load]) -> dict[LoadedBuffer, list[Load]]:
    found: dict[LoadedBuffer, list[Load]] = {}
    for load in loads:
        for source in load.sources:
            found.setdefault(source, []).append(load)
    return found
