"""The same bits as another type, and wide numbers as pairs of words."""

from dxilkit.cbuffer.model import Kind
from dxilkit.decompiler.graph import algebra, forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, bits_of, is_float, numeric, with_sign

UNSIGNED_OF_SIZE = {2: Kind.UINT16, 4: Kind.UINT, 8: Kind.UINT64}
_CASTS = {Kind.FLOAT: "asfloat", Kind.UINT: "asuint", Kind.HALF: "asfloat16", Kind.UINT16: "asuint16"}
SPLIT_DOUBLE = forms.function("splitDouble")


def reinterpret(builder: Builder, value: Node, kind: Kind) -> Node:
    """Signs are left to the writer. A `bool` or a minimum-precision number is taken as the word that stores it."""
    source, kind = with_sign(value.kind, False), with_sign(kind, False)
    if source is kind:
        return value
    if source.size != kind.size:
        raise InexpressibleError(f"a {source.text} is taken as a {kind.text}")
    if source is Kind.BOOL or source.is_min_precision:
        word = Kind.FLOAT if is_float(source) else Kind.UINT
        return reinterpret(builder, algebra.convert(builder, value, word, value.kind.category == "int"), kind)
    if kind is Kind.BOOL or kind.is_min_precision:
        return algebra.convert(builder, reinterpret(builder, value, Kind.FLOAT if is_float(kind) else Kind.UINT), kind)
    if value.form is forms.CONSTANT:
        return builder.bits(kind, value.data)
    if value.op == _CASTS.get(source):
        return value.args[0]
    if kind.size == 8:
        return joined(builder, half_of(builder, value, 0), half_of(builder, value, 1), kind)
    return builder.make(forms.intrinsic(_CASTS[kind]), numeric(kind), (value,))


def half_of(builder: Builder, value: Node, which: int) -> Node:
    """The low (0) or high (1) half of a number's bits, as an unsigned integer."""
    if value.kind.size == 2:
        raise InexpressibleError("HLSL has no 8-bit type")
    half = UNSIGNED_OF_SIZE[value.kind.size // 2]
    if value.form is forms.CONSTANT:
        return builder.bits(half, value.data >> which * bits_of(half))
    if value.op == "asdouble":
        return value.args[which]
    if value.kind is Kind.DOUBLE:
        return builder.lane(builder.make(SPLIT_DOUBLE, numeric(Kind.UINT, 2), (value,)), which)
    whole = reinterpret(builder, value, UNSIGNED_OF_SIZE[value.kind.size])
    shifted = algebra.binary(builder, ">>", whole, builder.bits(whole.kind, which * bits_of(half)), is_signed=False)
    return algebra.convert(builder, shifted, half)


def joined(builder: Builder, low: Node, high: Node, kind: Kind) -> Node:
    """The number whose halves these are."""
    low, high = (reinterpret(builder, each, UNSIGNED_OF_SIZE[each.kind.size]) for each in (low, high))
    if low.form is high.form is forms.CONSTANT:
        return builder.bits(kind, high.data << bits_of(low.kind) | low.data)
    whole = whole_of(low, high)
    if whole is not None and with_sign(whole.kind, False) is with_sign(kind, False):
        return whole
    if kind is Kind.DOUBLE:
        return builder.make(forms.intrinsic("asdouble", is_signed=False), numeric(kind), (low, high))
    wide = UNSIGNED_OF_SIZE[kind.size]
    low, high = (algebra.convert(builder, each, wide, is_signed=False) for each in (low, high))
    shifted = algebra.binary(builder, "<<", high, builder.bits(wide, 4 * kind.size))
    return reinterpret(builder, algebra.binary(builder, "|", shifted, low), kind)


def whole_of(low: Node, high: Node) -> Node | None:
    """The number that `half_of` took these from, if it did."""
    if low.form is high.form is forms.LANE and (low.data, high.data) == (0, 1):
        split = low.args[0]
        return split.args[0] if split is high.args[0] and split.form is SPLIT_DOUBLE else None
    if not low.op == high.op == "convert":
        return None
    whole, shifted = low.args[0], high.args[0]
    is_high_half = shifted.op == ">>" and shifted.args[0] is whole and shifted.args[1].number == bits_of(low.kind)
    return whole if is_high_half and bits_of(whole.kind) == 2 * bits_of(low.kind) else None


def exactly(builder: Builder, value: Node, kind: Kind) -> Node:
    """As `reinterpret`, for an argument whose very type picks among a function's overloads."""
    if value.width == 1:
        value = reinterpret(builder, value, kind)
    return builder.make(forms.EXACTLY, numeric(kind, value.width), (value,))


def resized(builder: Builder, value: Node, kind: Kind) -> Node:
    """As `reinterpret`, for a texel or a signature's element: those convert between sizes of float or of integer."""
    if bits_of(value.kind) != bits_of(kind) and is_float(value.kind) == is_float(kind):
        return algebra.convert(builder, value, kind, value.kind.category == "int")
    return reinterpret(builder, value, kind)
