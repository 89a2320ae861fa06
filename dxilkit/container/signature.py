"""Signature parts: ISG1, OSG1 and PSG1, and the shorter records that FXC writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dxilkit.container.cursor import Cursor, Strings, encode_text, pack_words, pack_wrapped
from dxilkit.spec.enums import OpenEnum

UNPACKED = 0xFFFFFFFF
_HEADER_SIZE = 8
_ROW = "<IIIIIIBBxxI"
_ROW_SIZE = 32
# Each part's record, and whether that starts with a stream and ends with a minimum precision.
_LAYOUTS = {
    **dict.fromkeys(("ISG1", "OSG1", "PSG1"), (_ROW, True, True)),
    **dict.fromkeys(("ISGN", "OSGN", "PCSG"), ("<5IBBxx", False, False)),
    "OSG5": ("<6IBBxx", True, False),
}
SIGNATURE_PARTS = frozenset(_LAYOUTS)


class SystemValue(OpenEnum):
    Undefined = 0
    Position = 1
    ClipDistance = 2
    CullDistance = 3
    RenderTargetArrayIndex = 4
    ViewPortArrayIndex = 5
    VertexID = 6
    PrimitiveID = 7
    InstanceID = 8
    IsFrontFace = 9
    SampleIndex = 10
    FinalQuadEdgeTessfactor = 11
    FinalQuadInsideTessfactor = 12
    FinalTriEdgeTessfactor = 13
    FinalTriInsideTessfactor = 14
    FinalLineDetailTessfactor = 15
    FinalLineDensityTessfactor = 16
    Barycentrics = 23
    ShadingRate = 24
    CullPrimitive = 25
    Target = 64
    Depth = 65
    Coverage = 66
    DepthGreaterEqual = 67
    DepthLessEqual = 68
    StencilRef = 69
    InnerCoverage = 70


class RegisterType(OpenEnum):
    Unknown = 0
    UInt32 = 1
    SInt32 = 2
    Float32 = 3
    UInt16 = 4
    SInt16 = 5
    Float16 = 6
    UInt64 = 7
    SInt64 = 8
    Float64 = 9


class MinPrecision(OpenEnum):
    Default = 0
    Float16 = 1
    Float2_8 = 2
    SInt16 = 4
    UInt16 = 5
    Any16 = 0xF0
    Any10 = 0xF1


@dataclass(frozen=True)
class SignatureRow:
    """One register of one element; `register` is None for a value that is not packed into registers.

    `read_write_mask` has the components that an input always reads, or that an output never writes.
    """

    semantic: str
    semantic_index: int
    system_value: SystemValue
    type: RegisterType
    register: int | None
    mask: int
    read_write_mask: int
    stream: int
    min_precision: MinPrecision

    @property
    def label(self) -> str:
        return f"{self.semantic}{self.semantic_index or ''}"


@dataclass(frozen=True)
class SignaturePart:
    rows: tuple[SignatureRow, ...]


def read_signature(fourcc: str, data: bytes, offset: int | None = 0) -> SignaturePart:
    layout, has_stream, has_precision = _LAYOUTS[fourcc]
    cursor = Cursor(data, fourcc, offset)
    count, start = cursor.words(2, "the header")
    names = Strings(cursor)
    rows = []
    for record in cursor.seek(start).records(layout, count, "the list of elements"):
        stream, name, index, system_value, kind, register, mask, used = (record if has_stream else (0, *record))[:8]
        rows.append(
            SignatureRow(
                semantic=names.at(name, "a semantic name"),
                semantic_index=index,
                system_value=SystemValue(system_value),
                type=RegisterType(kind),
                register=None if register == UNPACKED else register,
                mask=mask,
                read_write_mask=used,
                stream=stream,
                min_precision=MinPrecision(record[-1] if has_precision else 0),
            )
        )
    return SignaturePart(tuple(rows))


class ElementRows(NamedTuple):
    """An element to write. Its name is stored even if it has no rows, and again unless it `shares_name`."""

    name: str
    shares_name: bool
    rows: list[SignatureRow]


def write_signature(elements: Sequence[ElementRows]) -> bytes:
    """The part, unpadded, with its rows in order of stream, register and name."""
    count = sum(len(element.rows) for element in elements)
    names_start = _HEADER_SIZE + _ROW_SIZE * count
    names = bytearray()
    offsets: dict[str, int] = {}
    placed: list[tuple[int, int, int, SignatureRow]] = []
    for name, shares_name, rows in elements:
        if not (shares_name and name in offsets):
            offsets[name] = names_start + len(names)
            names += encode_text(name)
        placed += [(row.stream, UNPACKED if row.register is None else row.register, offsets[name], row) for row in rows]
    return pack_words(count, _HEADER_SIZE) + _pack_rows(sorted(placed, key=lambda entry: entry[:3])) + names


def _pack_rows(placed: Iterable[tuple[int, int, int, SignatureRow]]) -> bytes:
    return b"".join(
        pack_wrapped(
            _ROW,
            *(stream, name, row.semantic_index, row.system_value, row.type),
            *(register, row.mask, row.read_write_mask, row.min_precision),
        )
        for stream, register, name, row in placed
    )
