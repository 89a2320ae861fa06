"""From a byte offset, which may be computed, to the member, element and component that lie there."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dxilkit.cbuffer.model import Array, Kind, Matrix, Member, Scalar, Struct, Type, Vector
from dxilkit.decompiler.declaring.resources import ResourceType
from dxilkit.decompiler.graph import algebra, bits, forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, is_integer, numeric

_Terms = tuple[tuple[Node, int], ...]
# How many operations of one index are taken apart, and how many members are tried, before giving up.
_MAX_STEPS = 24
_MAX_TRIES = 64
_SUMS = ("+", "-", "|")


class MisfitError(InexpressibleError):
    """The declared layout of `source` has nothing that an access of this kind could name."""

    def __init__(self, source: object, kind: Kind) -> None:
        super().__init__("the address is not that of a member or an element")
        self.source = source
        self.kind = kind


class Address(NamedTuple):
    """`offset` bytes into `base`, plus each term's value times its factor. `source` stands for the base's layout."""

    base: Node
    source: object = None
    offset: int = 0
    terms: _Terms = ()

    def plus(self, offset: int) -> "Address":
        return Address(self.base, self.source, self.offset + offset, self.terms)

    def indexed(self, index: Node, stride: int) -> "Address":
        if not is_integer(index.kind):
            raise InexpressibleError("an index is not an integer")
        if index.form is forms.CONSTANT:
            return self.plus(int(index.number or 0) * stride)
        return self._replace(terms=(*self.terms, (index, stride)))


class Memory:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._fixed: dict[tuple[Node, int], tuple[Node, int] | None] = {}
        self._tries = self._whole_size = 0
        self._has_rows = False

    def read(self, address: Address, kind: Kind) -> Node:
        builder = self._builder
        leaf, within = self.scalar_at(address, kind)
        if leaf.kind.size < kind.size:
            half = bits.UNSIGNED_OF_SIZE[kind.size // 2]
            return bits.joined(builder, self.read(address, half), self.read(address.plus(half.size), half), kind)
        value = builder.value_of(leaf)
        while value.kind.size > kind.size:
            which, within = divmod(within, value.kind.size // 2)
            value = bits.half_of(builder, value, which)
        return bits.reinterpret(builder, value, kind)

    def write(self, address: Address, values: Sequence[Node]) -> None:
        """Stores the values one after another."""
        builder, pending = self._builder, list(reversed(values))
        while pending:
            value = pending.pop()
            leaf, within = self.scalar_at(address, value.kind)
            if leaf.kind.size < value.kind.size:
                pending += [bits.half_of(builder, value, 1), bits.half_of(builder, value, 0)]
                continue
            if leaf.kind.size > value.kind.size:
                if within or not pending or leaf.kind.size != value.kind.size + pending[-1].kind.size:
                    raise MisfitError(address.source, value.kind)
                value = bits.joined(builder, value, pending.pop(), leaf.kind)
            builder.store(leaf, bits.reinterpret(builder, value, leaf.kind))
            address = address.plus(leaf.kind.size)

    def scalar_at(self, address: Address, kind: Kind) -> tuple[Node, int]:
        """The path of the scalar that holds the address, and how many bytes into it that is."""
        key = address.base, address.offset
        found = None if address.terms else self._fixed.get(key)
        if found is None:
            found = self._find(address, 0)
            if not address.terms:
                self._fixed[key] = found
        if found is None or found[1] % kind.size or not isinstance(found[0].type, Scalar):
            raise MisfitError(address.source, kind)
        return found

    def number_at(self, address: Address, kind: Kind) -> Node:
        """The path of the scalar of this size that starts at the address."""
        leaf = self.scalar_at(address, kind)[0]
        if leaf.kind.size != kind.size:
            raise MisfitError(address.source, kind)
        return leaf

    def whole_at(self, address: Address, size: int) -> Node:
        """The path of the outermost thing of this size that starts at the address."""
        found = self._find(address, size)
        if found is None or found[1] or found[0].type is None or found[0].type.size != size:
            raise MisfitError(address.source, Kind.UINT)
        return found[0]

    def _find(self, address: Address, size: int) -> tuple[Node, int] | None:
        self._tries = 0
        base = address.base
        type_ = base.type.element if isinstance(base.type, ResourceType) else base.type
        self._whole_size = type_.size if type_ else 0
        self._has_rows = isinstance(base.type, ResourceType)
        return self._descend(base, type_, address.offset, address.terms, size)

    def _descend(
        self, path: Node, type_: Type | None, offset: int, terms: _Terms, size: int
    ) -> tuple[Node, int] | None:
        """It recurses over the nesting of a type, which is limited."""
        builder = self._builder
        if type_ is None or (not terms and not 0 <= offset < type_.size):
            return None
        if not terms and (isinstance(type_, Scalar) or type_.size == size):
            return path, offset
        if isinstance(type_, Struct):
            return self._in_struct(path, type_, offset, terms, size)
        if isinstance(type_, Matrix) and not terms:
            vector, within = divmod(offset, type_.stride)
            component, within = divmod(within, type_.kind.size)
            row, column = (vector, component) if type_.is_row_major else (component, vector)
            return (
                (builder.lane(path, row * type_.columns + column), within) if component < type_.vector.count else None
            )
        element: Type
        # A computed row of a matrix or component of a vector must stay inside it, unlike an element of an array.
        if isinstance(type_, Matrix) and type_.is_row_major and type_.columns > 1 and 0 <= offset < type_.stride:
            element, stride = numeric(type_.kind, type_.vector.count), type_.stride
        elif isinstance(type_, Array):
            element, stride = type_.element, type_.stride
        elif isinstance(type_, Vector) and (not terms or (not self._has_rows and 0 <= offset < type_.size)):
            element, stride = numeric(type_.kind), type_.kind.size
        else:
            return None
        if not stride:
            return None
        extra, terms = _expanded(terms, lambda _, factor: factor % stride != 0)
        offset, terms = offset + extra, tuple(self._in_strides(*term, stride) for term in terms)
        # The terms that count whole strides, and those that are left for what lies inside.
        own = [(value, factor // stride) for value, factor in terms if factor % stride == 0]
        rest = tuple(term for term in terms if term[1] % stride)
        if rest and isinstance(element, Scalar) and type_.size == self._whole_size:
            # Accesses are aligned, so in a plain array the terms count whole scalars.
            shift = builder.bits(Kind.UINT, stride.bit_length() - 1)
            own, rest = [*own, (algebra.binary(builder, ">>", self._sum(rest, offset % stride), shift, False), 1)], ()
            offset -= offset % stride
        if rest and not own and isinstance(element, Vector) and isinstance(type_, Array):
            return None
        index = self._sum(own, offset // stride)
        if index.form is forms.CONSTANT and index.data * stride >= type_.size:
            return None
        return self._descend(builder.index(path, index, element), element, offset % stride, rest, size)

    def _in_strides(self, value: Node, factor: int, stride: int) -> tuple[Node, int]:
        """LLVM makes `(x << 2) & 60` of `(x & 15) * 4`, which still counts whole strides."""
        times, left_over = divmod(stride, factor) if 0 < factor < stride else (0, 1)
        if left_over or times & (times - 1) or algebra.possible_ones(value) & (times - 1):
            return value, factor
        count = self._builder.bits(value.kind, times.bit_length() - 1)
        shifted, mask = value.args if value.op == "&" else (value, value)
        if shifted.op == "<<" and shifted.args[1] is count and mask.form is forms.CONSTANT:
            narrower = self._builder.bits(value.kind, mask.data >> count.data)
            return algebra.binary(self._builder, "&", shifted.args[0], narrower), stride
        return algebra.binary(self._builder, ">>", value, count, is_signed=False), stride

    def _in_struct(self, path: Node, struct: Struct, offset: int, terms: _Terms, size: int) -> tuple[Node, int] | None:
        extra, terms = _expanded(terms, _holds_constant)
        offset += extra
        at = bisect_right(struct.members, offset, key=_offset_of) - 1
        # With `a[i - 1]` or `a[i + 1]`, the constant part may lie in a neighbour.
        for number in (at, at + 1, at - 1, at + 2, at - 2) if terms else (at,):
            self._tries += 1
            if 0 <= number < len(struct.members) and (self._tries < _MAX_TRIES or not terms):
                member = struct.members[number]
                is_global = isinstance(path.type, ResourceType) and path.type.is_block
                inner = (
                    self._builder.name(member.name, member.type) if is_global else self._builder.member(path, member)
                )
                if found := self._descend(inner, member.type, offset - member.offset, terms, size):
                    return found
        return None

    def _sum(self, terms: Iterable[tuple[Node, int]], constant: int) -> Node:
        builder, total = self._builder, None
        for value, factor in sorted(terms, key=lambda term: -term[1]):
            value = algebra.convert(builder, value, Kind.UINT, is_signed=True)
            is_subtracted = factor < 0 and total is not None
            value = algebra.binary(builder, "*", value, builder.bits(Kind.UINT, -factor if is_subtracted else factor))
            total = value if total is None else algebra.binary(builder, "-" if is_subtracted else "+", total, value)
        rest = builder.bits(Kind.UINT, constant)
        return rest if total is None else algebra.binary(builder, "+", total, rest)


def _offset_of(member: Member) -> int:
    return member.offset


def _parts(value: Node, factor: int) -> list[tuple[Node, int]]:
    """The terms that this one is the sum of; none if it is no sum, and no multiple of anything."""
    if value.kind.size != 4 or value.op not in ("+", "-", "*", "<<", "|"):
        return []
    left, right = value.args
    if value.op == "|":
        return [] if algebra.possible_ones(left) & algebra.possible_ones(right) else [(left, factor), (right, factor)]
    if value.op in ("+", "-"):
        return [(left, factor), (right, factor if value.op == "+" else -factor)]
    if right.form is not forms.CONSTANT:
        return []
    return [(left, factor * (int(right.number or 0) if value.op == "*" else 1 << (right.data & 31)))]


def _expanded(terms: _Terms, is_wanted: Callable[[Node, int], bool]) -> tuple[int, _Terms]:
    """The constant part and the other terms, once those for which it `is_wanted` are taken apart."""
    constant, kept, pending = 0, [], list(terms)
    for _ in range(_MAX_STEPS):
        if not pending:
            break
        value, factor = pending.pop()
        if value.form is forms.CONSTANT:
            constant += int(value.number or 0) * factor
        elif is_wanted(value, factor) and (parts := _parts(value, factor)):
            pending += parts
        else:
            kept.append((value, factor))
    return constant, (*kept, *pending)


def _holds_constant(value: Node, _factor: int) -> bool:
    """Whether it is a sum that has a constant in it, which says which member is meant."""
    sums = [each for each in (value, *value.args) if each.op in _SUMS] if value.op in _SUMS else []
    return any(arg.form is forms.CONSTANT for each in sums for arg in each.args)
