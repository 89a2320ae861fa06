"""A layout flattened to one field per member that is not a struct, and the bytes each one holds."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from dxilkit.cbuffer.model import (
    Array,
    Bits,
    Kind,
    Layout,
    Matrix,
    Member,
    Numeric,
    Opaque,
    Scalar,
    Struct,
    Vector,
    strip_arrays,
    type_text,
)
from dxilkit.common import limits
from dxilkit.errors import LimitError


class Step(NamedTuple):
    """One member on the way to a field: where it starts in the buffer, and which element is entered."""

    member: Member
    offset: int
    indices: tuple[int, ...] = ()

    @property
    def start(self) -> int:
        """Where the entered element starts in the buffer."""
        arrays = strip_arrays(self.member.type)[1]
        return self.offset + sum(index * array.stride for index, array in zip(self.indices, arrays, strict=True))


class Run(NamedTuple):
    """Adjacent components: a scalar, a vector, or one stored vector of a matrix."""

    offset: int
    size: int
    # The element of the field's own arrays, and which stored vector of a matrix (else 0).
    indices: tuple[int, ...]
    vector: int


class Field(NamedTuple):
    """A scalar, vector or matrix, or a whole array of them, at its offset in the buffer."""

    path: str
    offset: int
    member: Member
    # The structs and base classes around it, from the outermost in.
    parents: tuple[Step, ...]
    element: Numeric
    arrays: tuple[Array, ...]

    @property
    def size(self) -> int:
        """Bytes from its start to its end, with the padding inside it."""
        return self.member.type.size

    @property
    def kind(self) -> Kind:
        """What each component is."""
        return self.element.kind

    @property
    def bits(self) -> Bits | None:
        """Its place in the storage unit, if it is a bitfield."""
        return self.member.bits

    @property
    def type_text(self) -> str:
        """The type in HLSL: `float3[4]`, or `uint : 5` for a bitfield."""
        text = type_text(self.member.type)
        return f"{text} : {self.bits.width}" if self.bits else text

    @property
    def run_count(self) -> int:
        """How many runs `runs` gives."""
        vectors = self.element.vectors if isinstance(self.element, Matrix) else 1
        return vectors * prod(array.count for array in self.arrays)

    @property
    def run_size(self) -> int:
        """Bytes in each run."""
        return self.element.vector.size if isinstance(self.element, Matrix) else self.element.size

    def runs(self) -> Iterator[Run]:
        """The bytes that hold values, in order; whatever else the field spans is padding."""
        element, size = self.element, self.run_size
        vectors, stride = (element.vectors, element.stride) if isinstance(element, Matrix) else (1, 0)
        for indices, start in elements(self.arrays, self.offset):
            for vector in range(vectors):
                yield Run(start + vector * stride, size, indices, vector)

    def selector(self, run: Run, component: int) -> str:
        """What follows the path to name one component of a run: `[2].z`, `._m10`, or nothing."""
        text = subscripts(run.indices)
        match self.element:
            case Matrix(is_row_major=True):
                return f"{text}._m{run.vector}{component}"
            case Matrix():
                return f"{text}._m{component}{run.vector}"
            case Vector(count=count):
                return f"{text}.{'xyzw'[component]}" if count <= 4 else f"{text}[{component}]"
            case _:
                return text


def subscripts(indices: tuple[int, ...]) -> str:
    """`[1][2]` for (1, 2)."""
    return "".join(f"[{index}]" for index in indices)


def elements(arrays: tuple[Array, ...], offset: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """The indices and offset of each innermost element of nested arrays that start at `offset`."""
    if not arrays:
        yield (), offset
    elif all(array.count for array in arrays):
        for indices in product(*(range(array.count) for array in arrays)):
            yield indices, offset + sum(i * array.stride for i, array in zip(indices, arrays, strict=True))


def flatten(layout: Layout) -> list[Field]:
    """The fields in declaration order. Raises `LimitError` if they or their runs would be too many."""
    check_expansion(layout)
    found: list[Field] = []
    _collect(layout.members, 0, "", (), found)
    return found


def check_expansion(layout: Layout) -> int:
    """Refuse a tree too deep to recurse over, or too large to write out. Gives its size, written out."""
    nodes = _expansion(layout.members, 0, {})[0]
    if nodes > limits.MAX_CBUFFER_ROWS:
        raise LimitError(
            f"buffer {layout.name!r} expands to more than {limits.MAX_CBUFFER_ROWS:,} members and array elements",
            hint="A constant buffer holds at most 65,536 bytes, and a structured element 2,048; check the array sizes.",
        )
    return nodes


def _expansion(members: tuple[Member, ...], depth: int, known: dict[Struct, tuple[int, int]]) -> tuple[int, int]:
    """The nodes visited in writing these members out, and how many structs deep they go."""
    total = height = 0
    for member in members:
        element, arrays = strip_arrays(member.type)
        if isinstance(element, Opaque):
            continue
        each = element.vectors if isinstance(element, Matrix) else 1
        if isinstance(element, Vector) and element.count > 4:
            each = element.count // 4
        below = 0
        if isinstance(element, Struct):
            if element not in known and depth < limits.MAX_NESTING_DEPTH:
                known[element] = _expansion(element.members, depth + 1, known)
            inside, below = known.get(element, (0, 0))
            each, below = inside + 1, below + 1
        height = max(height, below)
        if depth + below > limits.MAX_NESTING_DEPTH or len(arrays) > limits.MAX_NESTING_DEPTH:
            raise LimitError(f"member {member.name!r} is nested more than {limits.MAX_NESTING_DEPTH} deep")
        total += max(1, each * prod(array.count for array in arrays))
    return total, height


def _collect(
    members: tuple[Member, ...], base: int, prefix: str, parents: tuple[Step, ...], found: list[Field]
) -> None:
    for member in members:
        element, arrays = strip_arrays(member.type)
        offset = base + member.offset
        if isinstance(element, Struct):
            for indices, start in elements(arrays, offset):
                inner = prefix if member.is_base else f"{prefix}{member.name}{subscripts(indices)}."
                _collect(element.members, start, inner, (*parents, Step(member, offset, indices)), found)
        elif isinstance(element, Scalar | Vector | Matrix) and (member.name or not member.bits):
            found.append(Field(prefix + member.name, offset, member, parents, element, arrays))
