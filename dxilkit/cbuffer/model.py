"""The immutable tree of a buffer's members, whether declared in HLSL or stored in a shader.

Offsets, strides and sizes are data, in bytes: nothing here recomputes them, so the tree can hold
an illegal layout, or one made under other rules. Structs are shared, so the tree is really a graph
whose expansion can be huge; `cbuffer.fields` expands it within a limit.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal, TypeAlias, get_args

from dxilkit.analysis.sizes import round_up

ROW_BYTES = 16
MAX_BUFFER_BYTES = 65_536
# As in reflection, the one member of a structured buffer whose element is no struct.
WHOLE_ELEMENT = "$Element"

Category: TypeAlias = Literal["bool", "int", "uint", "float"]
ConstantKind: TypeAlias = Literal["cbuffer", "tbuffer", "ConstantBuffer", "TextureBuffer"]
StructuredKind: TypeAlias = Literal[
    "StructuredBuffer",
    "RWStructuredBuffer",
    "RasterizerOrderedStructuredBuffer",
    "AppendStructuredBuffer",
    "ConsumeStructuredBuffer",
]
PayloadKind: TypeAlias = Literal["ray payload", "hit attributes", "callable parameter", "mesh payload", "node record"]
BufferKind: TypeAlias = ConstantKind | StructuredKind | PayloadKind
Origin: TypeAlias = Literal["reflection", "comments", "types", "inferred", "declared", "repacked"]

STRUCTURED_KINDS: tuple[StructuredKind, ...] = get_args(StructuredKind)
_CONSTANT_KINDS = get_args(ConstantKind)
# What the parameters of a ray tracing shader are, by the name of its stage.
STAGE_PARAMETERS: dict[str, tuple[PayloadKind, ...]] = {
    "closesthit": ("ray payload", "hit attributes"),
    "anyhit": ("ray payload", "hit attributes"),
    "miss": ("ray payload",),
    "callable": ("callable parameter",),
}


class Kind(Enum):
    """What one component is: its HLSL name, how its bits are read, and the bytes it is stored in."""

    BOOL = ("bool", "bool", 4)
    INT = ("int", "int", 4)
    UINT = ("uint", "uint", 4)
    FLOAT = ("float", "float", 4)
    INT16 = ("int16_t", "int", 2)
    UINT16 = ("uint16_t", "uint", 2)
    HALF = ("half", "float", 2)
    INT64 = ("int64_t", "int", 8)
    UINT64 = ("uint64_t", "uint", 8)
    DOUBLE = ("double", "float", 8)
    MIN16INT = ("min16int", "int", 4)
    MIN16UINT = ("min16uint", "uint", 4)
    MIN16FLOAT = ("min16float", "float", 4)
    # Only in host structs.
    BOOL8 = ("bool", "bool", 1)
    INT8 = ("int8_t", "int", 1)
    UINT8 = ("uint8_t", "uint", 1)

    def __init__(self, text: str, category: Category, size: int) -> None:
        self.text = text
        self.category: Category = category
        self.size = size
        self.is_min_precision = text.startswith("min")


@dataclass(frozen=True, slots=True)
class Scalar:
    """One component. `enum` is the name of the enumeration, if it was declared as one."""

    kind: Kind
    enum: str | None = None
    # A min-precision type that -enable-16bit-types made a 16-bit one.
    is_promoted: bool = False

    @property
    def size(self) -> int:
        """Bytes taken."""
        return self.kind.size


@dataclass(frozen=True, slots=True)
class Vector:
    """Adjacent components."""

    kind: Kind
    count: int
    is_promoted: bool = False

    @property
    def size(self) -> int:
        """Bytes taken."""
        return self.kind.size * self.count


@dataclass(frozen=True, slots=True)
class Matrix:
    """Stored as vectors `stride` apart. `size` is what is reserved, which DXC overstates for 16-bit types."""

    kind: Kind
    rows: int
    columns: int
    is_row_major: bool
    stride: int
    size: int
    is_promoted: bool = False

    @classmethod
    def in_rows(cls, kind: Kind, rows: int, columns: int, is_row_major: bool, is_promoted: bool = False) -> "Matrix":
        """The matrix as DXC stores it in a cbuffer."""
        vectors, length = (rows, columns) if is_row_major else (columns, rows)
        reserved = length * max(kind.size, 4)
        stride = round_up(reserved, ROW_BYTES)
        return cls(kind, rows, columns, is_row_major, stride, stride * (vectors - 1) + reserved, is_promoted)

    def without_rows(self) -> "Matrix":
        """The matrix as a structured buffer stores it: its vectors are adjacent."""
        return replace(self, stride=self.vector.size, size=self.vector.size * self.vectors)

    @property
    def vectors(self) -> int:
        """How many vectors are stored: the rows if row-major, else the columns."""
        return self.rows if self.is_row_major else self.columns

    @property
    def vector(self) -> Vector:
        """One stored vector."""
        return Vector(self.kind, self.columns if self.is_row_major else self.rows)


@dataclass(frozen=True, slots=True)
class Array:
    """Elements `stride` apart. `float a[2][3]` is an array of 2 arrays of 3."""

    element: "Type"
    count: int
    stride: int
    size: int

    @classmethod
    def in_rows(cls, element: "Type", count: int) -> "Array":
        """The array as a cbuffer stores it: each element starts a row, and the last has no padding."""
        stride = round_up(element.size, ROW_BYTES)
        return cls(element, count, stride, stride * (count - 1) + element.size if count else 0)

    @classmethod
    def without_rows(cls, element: "Type", count: int) -> "Array":
        """The array as a structured buffer stores it: its elements are adjacent."""
        return cls(element, count, element.size, element.size * count)


@dataclass(frozen=True, slots=True)
class Opaque:
    """A resource, sampler or string among the members. It takes no space and has no field."""

    name: str
    size: int = 0


@dataclass(frozen=True, slots=True)
class Bits:
    """Where a bitfield sits in its storage unit, counting from the least significant bit."""

    offset: int
    width: int


@dataclass(frozen=True, slots=True)
class Member:
    """A member, at `offset` from the start of the struct or buffer that holds it.

    Each bitfield is a member at its storage unit's offset. A base class is a member with `is_base`.
    """

    name: str
    type: "Type"
    offset: int
    # Placed by hand, with packoffset or register(cN).
    has_packoffset: bool = False
    bits: Bits | None = None
    is_base: bool = False
    line: int | None = None

    @property
    def size(self) -> int:
        """Bytes reserved; for a bitfield, those of its storage unit."""
        return self.type.size

    @property
    def end(self) -> int:
        """The offset just past it."""
        return self.offset + self.type.size


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Struct:
    """Members in declaration order, bases first. Compared by identity, since structs are shared."""

    name: str
    members: tuple[Member, ...]
    size: int

    def __repr__(self) -> str:
        return f"Struct({self.name!r}, {len(self.members)} members, size={self.size})"


Numeric: TypeAlias = Scalar | Vector | Matrix
Type: TypeAlias = Scalar | Vector | Matrix | Array | Struct | Opaque


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """A whole constant buffer, one element of a structured buffer, or a payload.

    With `has_rows`, `size` is the end of the last member, not rounded up to a row. Without, it is the stride.
    The members of a `ConstantBuffer<T>` or a `StructuredBuffer<T>` are T's, and `type_name` is T's name.
    """

    name: str
    kind: BufferKind
    space: int | None
    register: int | None
    size: int
    members: tuple[Member, ...]
    origin: Origin
    type_name: str | None = None
    # Buffers in the binding; None when unbounded.
    count: int | None = 1
    # Whether it was laid out under -Zpr; a compiled shader does not say.
    is_zpr: bool | None = None

    @property
    def has_rows(self) -> bool:
        """Whether it is packed into 16-byte rows. Structured buffers and payloads are packed as in C."""
        return self.kind in _CONSTANT_KINDS

    @property
    def is_struct(self) -> bool:
        """Whether the members are a struct's, which DXC packs a little differently from a block's."""
        return self.kind not in ("cbuffer", "tbuffer")

    @property
    def is_payload(self) -> bool:
        """Whether it is passed from one shader to another, and so has no binding and no elements."""
        return not self.has_rows and self.kind not in STRUCTURED_KINDS

    @property
    def has_names(self) -> bool:
        """False where the shader has lost its members' names, so that those here are made up."""
        return self.origin not in ("types", "inferred")


def end_of(members: Iterable[Member]) -> int:
    """The offset just past the last byte that they reserve."""
    return max((member.end for member in members if member.size), default=0)


def element_members(element: Type) -> tuple[Member, ...]:
    """The members of the layout of a structured buffer that has this element."""
    return element.members if isinstance(element, Struct) else (Member(WHOLE_ELEMENT, element, 0),)


def strip_arrays(type_: Type) -> tuple[Numeric | Struct | Opaque, tuple[Array, ...]]:
    """The innermost element type, and the arrays around it from the outermost in."""
    arrays = []
    while isinstance(type_, Array):
        arrays.append(type_)
        type_ = type_.element
    return type_, tuple(arrays)


def nested_structs(members: Iterable[Member]) -> list[Struct]:
    """Every struct that these members hold at any depth, each once."""
    found: dict[Struct, None] = {}
    pending = list(members)
    while pending:
        element = strip_arrays(pending.pop().type)[0]
        if isinstance(element, Struct) and element not in found:
            found[element] = None
            pending += element.members
    return list(found)


def type_text(type_: Type) -> str:
    """The type in HLSL, such as `float3`, `row_major float4x4` or `Light[4]`."""
    element, arrays = strip_arrays(type_)
    return _element_text(element) + "".join(f"[{array.count}]" for array in arrays)


def _element_text(element: Numeric | Struct | Opaque) -> str:
    match element:
        case Scalar(kind, enum):
            return enum or kind.text
        case Vector(kind, count):
            return f"{kind.text}{count}" if count <= 4 else f"vector<{kind.text}, {count}>"
        case Matrix(kind, rows, columns, is_row_major):
            return f"{'row_major ' if is_row_major else ''}{kind.text}{rows}x{columns}"
        case _:
            return element.name
