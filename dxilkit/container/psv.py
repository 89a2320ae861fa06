"""Reading and writing PSV0. Each version only appends to the records of the one before."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, Literal

from dxilkit.container import psv_model as model
from dxilkit.container.cursor import Cursor, Strings, align, decode_text, encode_text, pack_words, pack_wrapped
from dxilkit.container.psv_model import INFO_SIZES, Binding, Dependency, Element, PipelineState
from dxilkit.container.signature import RegisterType
from dxilkit.spec.enums import InterpolationMode, MeshOutputTopology, ResourceKind, SemanticKind, ShaderKind

_STAGE_INFO: dict[ShaderKind, tuple[Any, str]] = {
    ShaderKind.Vertex: (model.VertexInfo, "<B"),
    ShaderKind.Hull: (model.HullInfo, "<IIII"),
    ShaderKind.Domain: (model.DomainInfo, "<IBxxxI"),
    ShaderKind.Geometry: (model.GeometryInfo, "<IIIB"),
    ShaderKind.Pixel: (model.PixelInfo, "<BB"),
    ShaderKind.Mesh: (model.MeshInfo, "<IIIHH"),
    ShaderKind.Amplification: (model.AmplificationInfo, "<I"),
}
STAGES_WITH_THIRD_SIGNATURE = (ShaderKind.Hull, ShaderKind.Domain, ShaderKind.Mesh)
_SIGNATURE_INFO = "<BBHBBBBBBBB"
_ELEMENT_TAIL = "<BBBBBBBx"
_IS_PACKED = 0x40


def read_psv(data: bytes, offset: int | None = 0, stage: ShaderKind = ShaderKind.Invalid) -> PipelineState:
    """Version 0 does not say which stage it describes, so it takes `stage` for that."""
    cursor = Cursor(data, "PSV0", offset)
    info = cursor.take(cursor.word("the size of the runtime record"), "the runtime record")
    if len(info) < INFO_SIZES[0]:
        raise cursor.seek(0).error(f"the runtime record has {len(info)} bytes, but needs at least {INFO_SIZES[0]}")
    state = PipelineState(bisect_right(INFO_SIZES, len(info)) - 1, stage)
    state.storage.info = info
    counts = _read_info(state, info)
    _read_bindings(state, cursor)
    if state.version >= 1:
        tables = _Tables(cursor)
        state.inputs, state.outputs, state.patch_constants = _read_elements(state, cursor, tables, counts)
        if state.version >= 3:
            state.entry_name = tables.string(int.from_bytes(info[48:52], "little"), "the entry's name")
        state.dependencies = tuple(_read_dependency(cursor, *shape) for shape in dependency_shapes(state))
        state.faults = tuple(tables.faults)
        state.storage.unused_strings, state.storage.unused_indices = tables.unused()
    state.storage.trailing_bytes = cursor.remaining
    return state


def dependency_shapes(state: PipelineState) -> Iterator[tuple[Dependency, int, int]]:
    """The tables that the part holds, in order: an empty one, how many masks it has, and the words in each."""
    streams = list(enumerate(state.output_rows or ()))[: 4 if state.stage == ShaderKind.Geometry else 1]
    third: Literal["primitive", "patch constant"] = "primitive" if state.stage == ShaderKind.Mesh else "patch constant"
    third_rows, inputs = state.patch_constant_rows or 0, 4 * (state.input_rows or 0)
    shapes: list[tuple[Dependency, int, int]] = []
    if state.uses_view_id:
        shapes += [(Dependency("view id", "output", stream, ()), 1, rows) for stream, rows in streams]
        if state.stage in (ShaderKind.Hull, ShaderKind.Mesh):
            shapes.append((Dependency("view id", third, 0, ()), 1, third_rows))
    if state.stage != ShaderKind.Mesh:
        shapes += [(Dependency("input", "output", stream, ()), inputs, rows) for stream, rows in streams]
    if state.stage == ShaderKind.Hull:
        shapes.append((Dependency("input", third, 0, ()), inputs, third_rows))
    if state.stage == ShaderKind.Domain and streams:
        shapes.append((Dependency("patch constant", "output", 0, ()), 4 * third_rows, streams[0][1]))
    return ((empty, count, (rows + 7) // 8) for empty, count, rows in shapes if count and rows)


def _read_info(state: PipelineState, info: bytes) -> list[int]:
    """Fill in the runtime record's fields; returns how many elements each signature has."""
    counts = [0, 0, 0]
    state.min_wave_lanes, state.max_wave_lanes = struct.unpack_from("<II", info, 16)
    if state.version >= 1:
        stage, uses_view_id, shared, *numbers = struct.unpack_from(_SIGNATURE_INFO, info, 24)
        state.stage, state.uses_view_id = ShaderKind(stage), bool(uses_view_id)
        counts, state.input_rows, state.output_rows = numbers[:3], numbers[3], tuple(numbers[4:])
        if state.stage == ShaderKind.Geometry:
            state.max_vertex_count = shared
        if state.stage in STAGES_WITH_THIRD_SIGNATURE:
            state.patch_constant_rows = shared & 0xFF
        if state.stage == ShaderKind.Mesh:
            state.mesh_topology = MeshOutputTopology(shared >> 8)
    if state.version >= 2:
        state.thread_group = struct.unpack_from("<3I", info, 36)
    if state.version >= 4:
        (state.group_shared_bytes,) = struct.unpack_from("<I", info, 52)
    if state.stage in _STAGE_INFO:
        kind, layout = _STAGE_INFO[state.stage]
        types: list[Any] = [each.type for each in fields(kind)]
        values = zip(types, struct.unpack_from(layout, info), strict=True)
        state.stage_info = kind(*(convert(value) for convert, value in values))
    return counts


def _read_bindings(state: PipelineState, cursor: Cursor) -> None:
    if count := cursor.word("the number of resources"):
        size = state.storage.binding_size = cursor.word("the size of a resource record")
        records = cursor.records("<6I" if size >= 24 else "<4I", count, "the list of resources", size)
        state.bindings = tuple(_binding(*record) for record in records)


def _binding(kind: int, space: int, first: int, last: int, *newer: int) -> Binding:
    if not newer:
        return Binding(model.BindingType(kind), space, first, last)
    return Binding(model.BindingType(kind), space, first, last, ResourceKind(newer[0]), model.BindingFlag(newer[1]))


class _Tables:
    """The strings and semantic indices that elements refer to, and which of them were referred to."""

    def __init__(self, cursor: Cursor) -> None:
        size = cursor.word("the size of the string table")
        table = cursor.section(size, "the string table")
        if size % 4 or table.data[-1:].strip(b"\0"):
            raise table.error(f"the string table must be whole words that end in a zero byte; it has {size} bytes")
        self._bytes = table.data
        self._strings = Strings(table)
        self._indices = cursor.words(cursor.word("the number of semantic indices"), "the semantic indices")
        self._used_strings: set[int] = set()
        self._used_indices: set[int] = set()
        self.faults: list[str] = []

    def string(self, offset: int, what: str) -> str:
        if offset >= len(self._bytes):
            self.faults.append(f"{what} is at byte {offset} of a string table of {len(self._bytes)} bytes")
            return ""
        self._used_strings.add(offset)
        return self._strings.at(offset, what)

    def indices(self, start: int, count: int, what: str) -> tuple[int, ...]:
        if start + count > len(self._indices):
            self.faults.append(f"{what} takes {count} from entry {start} of {len(self._indices)} semantic indices")
            return ()
        self._used_indices.update(range(start, start + count))
        return self._indices[start : start + count]

    def unused(self) -> tuple[list[str], list[int]]:
        strings, offset = [], 0
        for text in self._bytes.split(b"\0")[:-1]:
            is_filler = not text and (offset == 0 or len(self._bytes) - offset < 4)
            if not is_filler and offset not in self._used_strings:
                strings.append(decode_text(text))
            offset += len(text) + 1
        return strings, [index for index in range(len(self._indices)) if index not in self._used_indices]


def _read_elements(
    state: PipelineState, cursor: Cursor, tables: _Tables, counts: list[int]
) -> Iterator[tuple[Element, ...]]:
    if any(counts):
        state.storage.element_size = cursor.word("the size of a signature element")
    for title, count in zip(("input", "output", "patch constant"), counts, strict=True):
        records = cursor.records("<II8s", count, f"the {title} signature", state.storage.element_size)
        state.storage.element_tails += [record[2] for record in records]
        yield tuple(_element(tables, f"{title} element {index}", *record) for index, record in enumerate(records))


def _element(tables: _Tables, what: str, name: int, first_index: int, tail: bytes) -> Element:
    rows, start_row, columns, kind, register_type, interpolation, mask_and_stream = struct.unpack(_ELEMENT_TAIL, tail)
    return Element(
        semantic=tables.string(name, f"the name of {what}"),
        semantic_indices=tables.indices(first_index, rows, what),
        system_value=SemanticKind(kind),
        type=RegisterType(register_type),
        interpolation=InterpolationMode(interpolation),
        start_row=start_row if columns & _IS_PACKED else None,
        start_column=columns >> 4 & 3 if columns & _IS_PACKED else None,
        columns=columns & 0xF,
        dynamic_mask=mask_and_stream & 0xF,
        stream=mask_and_stream >> 4 & 3,
    )


def _read_dependency(cursor: Cursor, empty: Dependency, count: int, words: int) -> Dependency:
    records = cursor.records(f"{4 * words}s", count, f"the table from {empty.source} to {empty.target}")
    return replace(empty, masks=tuple(int.from_bytes(mask, "little") for (mask,) in records))


def write_psv(state: PipelineState) -> bytes:
    """`state.dependencies` must have the shapes that `dependency_shapes` gives."""
    strings, indices = bytearray(1), _IndexPool()
    elements = [
        _pack_element(each, strings, indices) for each in (*state.inputs, *state.outputs, *state.patch_constants)
    ]
    info = _pack_info(state, entry_name_offset=len(strings))
    if state.version >= 3:
        strings += encode_text(state.entry_name or "")
    chunks = [pack_words(len(info)), info, pack_words(len(state.bindings))]
    if state.bindings:
        size = model.binding_size(state.version)
        chunks += [pack_words(size), *(_pack_binding(each)[:size] for each in state.bindings)]
    if state.version >= 1:
        table = align(bytes(strings))
        chunks += [pack_words(len(table)), table, pack_words(len(indices.data) // 4), bytes(indices.data)]
        if elements:
            chunks += [pack_words(model.ELEMENT_SIZE), *elements]
        for dependency, (_, _, words) in zip(state.dependencies, dependency_shapes(state), strict=True):
            chunks += [mask.to_bytes(4 * words, "little") for mask in dependency.masks]
    return b"".join(chunks)


def _pack_binding(each: Binding) -> bytes:
    return pack_words(each.type, each.space, each.first_register, each.last_register, each.kind or 0, each.flags or 0)


def _pack_info(state: PipelineState, entry_name_offset: int) -> bytes:
    own = state.stage_info
    stage_info = pack_wrapped(_STAGE_INFO[state.stage][1], *vars(own).values()) if own else b""
    shared = state.max_vertex_count or (state.patch_constant_rows or 0) | (state.mesh_topology or 0) << 8
    signature_info = pack_wrapped(
        _SIGNATURE_INFO,
        *(state.stage, bool(state.uses_view_id), shared),
        *(len(state.inputs), len(state.outputs), len(state.patch_constants)),
        *(state.input_rows or 0, *(state.output_rows or (0, 0, 0, 0))),
    )
    waves = pack_words(state.min_wave_lanes, state.max_wave_lanes)
    newer = pack_words(*(state.thread_group or (0, 0, 0)), entry_name_offset, state.group_shared_bytes or 0)
    return (stage_info.ljust(16, b"\0") + waves + signature_info + newer)[: INFO_SIZES[state.version]]


class _IndexPool:
    """Runs of semantic indices; one that is already there, even across two others, is used again."""

    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, indices: tuple[int, ...]) -> int:
        run = pack_words(*indices)
        found = self.data.find(run)
        while found > 0 and found % 4:
            found = self.data.find(run, found + 1)
        if found < 0:
            found = len(self.data)
            self.data += run
        return found // 4


def _pack_element(element: Element, strings: bytearray, indices: _IndexPool) -> bytes:
    name = len(strings) if element.semantic else 0
    if element.semantic:
        strings += encode_text(element.semantic)
    columns = element.columns & 0xF | (0 if element.start_column is None else _IS_PACKED | element.start_column << 4)
    return pack_words(name, indices.add(element.semantic_indices)) + pack_wrapped(
        _ELEMENT_TAIL,
        *(len(element.semantic_indices), element.start_row or 0, columns),
        *(element.system_value, element.type, element.interpolation),
        element.dynamic_mask & 0xF | (element.stream & 3) << 4,
    )
