"""LLVM's instructions that compute a value from their operands alone, with Direct3D's results at the edges."""

from functools import partial

import numpy as np

from dxilkit.analysis.sizes import DataLayout
from dxilkit.errors import DxilError
from dxilkit.execution.operations.registry import Handler
from dxilkit.execution.values import Array, Data, DType, blend, dtype_of, signed, spread, unsigned, unwrap
from dxilkit.ir.instructions import AggregateAccess, Compare, Instruction
from dxilkit.ir.types import PointerType, SequenceType, StructType, Type
from dxilkit.ir.values import ConstantExpr, Value, int_value


def computation_of(value: Instruction | ConstantExpr, sizes: DataLayout) -> Handler:
    opcode = value.opcode
    if opcode in _BINARY:
        return _on_bits(_BINARY[opcode]) if dtype_of(value.type).kind == "b" else _BINARY[opcode]
    if opcode in _PLAIN:
        return _PLAIN[opcode]
    if opcode in ("bitcast", "addrspacecast") and isinstance(value.type, PointerType):
        return lambda pointer: pointer
    if opcode == "bitcast":
        return partial(_bitcast, dtype_of(value.type), unwrap(value.type)[1])
    if opcode in _CASTS:
        return partial(_CASTS[opcode], dtype=dtype_of(value.type))
    if opcode == "getelementptr":
        return _element_pointer(value.operands, sizes)
    if opcode in ("icmp", "fcmp") and isinstance(value, Compare | ConstantExpr):
        dtype_of(value.operands[0].type)
        return (_INTEGER_TESTS if opcode == "icmp" else _FLOAT_TESTS)[value.predicate]
    if opcode in ("extractvalue", "insertvalue") and isinstance(value, AggregateAccess | ConstantExpr):
        return partial(_extract if opcode == "extractvalue" else _insert, value.indices)
    raise DxilError(f"the instruction `{opcode}` does not run on the CPU")


def on_signed(function: Handler) -> Handler:
    return lambda *operands: unsigned(function(*map(signed, operands)))


def divide(dividend: Array, divisor: Array) -> Array:
    return _ones_where_zero(divisor, dividend // divisor)


def remainder(dividend: Array, divisor: Array) -> Array:
    return _ones_where_zero(divisor, np.fmod(dividend, divisor))


def _signed_divide(dividend: Array, divisor: Array) -> Array:
    # NumPy rounds down, and DXIL towards zero.
    return divide(dividend - np.fmod(dividend, divisor), divisor)


def _ones_where_zero(divisor: Array, result: Array) -> Array:
    return result if divisor.all() else np.where(divisor == 0, ~result.dtype.type(0), result)


def _shift(function: Handler) -> Handler:
    return lambda value, count: function(value, count & (8 * value.itemsize - 1))


def _on_bits(function: Handler) -> Handler:
    """NumPy's bools do not wrap round as `i1` does."""
    if function in (np.bitwise_and, np.bitwise_or, np.bitwise_xor):
        return function
    return lambda first, second: _truncate(function(unsigned(first), unsigned(second)), np.dtype(bool))


def _truncate(value: Array, dtype: DType) -> Array:
    return (value & 1 if dtype.kind == "b" else value).astype(dtype)


def _convert(value: Array, dtype: DType) -> Array:
    return value.astype(dtype)


def _convert_signed(value: Array, dtype: DType) -> Array:
    return signed(value).astype(dtype)


def to_integer(value: Array, dtype: DType) -> Array:
    """Rounds towards zero. NaN gives 0, and what is out of range gives the nearest end of the range."""
    if dtype.kind == "b":
        return np.abs(value) >= 1
    limits = np.iinfo(dtype)
    value = value.astype(np.float32) if value.itemsize < 4 else value
    low, high = value.dtype.type(limits.min), value.dtype.type(limits.max + 1)
    if low <= value.min() and value.max() < high:
        return value.astype(dtype)
    result = np.where((value >= low) & (value < high), value, 0).astype(dtype)
    result[value < low] = limits.min
    result[value >= high] = limits.max
    return result


def _to_signed(value: Array, dtype: DType) -> Array:
    return (
        to_integer(value, dtype) if dtype.kind == "b" else unsigned(to_integer(value, np.dtype(f"i{dtype.itemsize}")))
    )


def _bitcast(dtype: DType, shape: tuple[int, ...], value: Array) -> Array:
    if value.shape[:-1] == shape:
        return value.view(dtype)
    width = value.shape[-1]
    by_lane = np.ascontiguousarray(value.reshape(-1, width).T)
    if value.dtype.kind == "b":
        by_lane = np.packbits(by_lane, axis=1, bitorder="little")
    if dtype.kind == "b":
        by_lane = np.unpackbits(by_lane.view(np.uint8), axis=1, bitorder="little")
    return by_lane.view(dtype).T.reshape(*shape, width)


def _element_pointer(operands: list[Value], sizes: DataLayout) -> Handler:
    pointer_type = operands[0].type
    if not isinstance(pointer_type, PointerType) or pointer_type.pointee is None:
        raise DxilError(f"getelementptr on {pointer_type} is not DXIL")
    fixed, strides = 0, [sizes.size(pointer_type.pointee)][: len(operands) - 1]
    reached: Type = pointer_type.pointee
    for index in operands[2:]:
        member = int_value(index)
        if isinstance(reached, SequenceType):
            reached = reached.element
            strides.append(sizes.size(reached))
        elif isinstance(reached, StructType) and member is not None and member < len(reached.members):
            fixed += sizes.extent(reached).member_offsets[member]
            reached = reached.members[member]
            strides.append(0)
        else:
            raise DxilError(f"getelementptr has an index that selects nothing in {reached}")

    def step(pointer: tuple[Array, Array], *indices: Array) -> tuple[Array, Array]:
        offset = pointer[1] + fixed
        for stride, index in zip(strides, indices, strict=True):
            offset = offset + signed(index).astype(np.int64) * stride
        return pointer[0], offset

    return step


def _extract(indices: tuple[int, ...], aggregate: Data) -> Data:
    for index in indices:
        aggregate = aggregate[index]
    return aggregate


def _insert(indices: tuple[int, ...], aggregate: Data, value: Data) -> Data:
    if not indices:
        return value
    members = list(aggregate)
    members[indices[0]] = _insert(indices[1:], members[indices[0]], value)
    return tuple(members) if isinstance(aggregate, tuple) else np.stack(np.broadcast_arrays(*members))


def _extract_element(vector: Array, index: Array) -> Array:
    index = np.minimum(index.astype(np.uint64), len(vector) - 1).astype(np.intp)
    if len(index) == 1:
        return vector[index[0]]
    return spread(vector, len(index))[index, np.arange(len(index))]


def _insert_element(vector: Array, value: Array, index: Array) -> Array:
    return np.where(np.arange(len(vector))[:, None] == index, value, vector)


def _shuffle(first: Array, second: Array, choices: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(first, second)).take(choices[:, 0], axis=0, mode="clip")


def _signed_test(test: Handler) -> Handler:
    return lambda first, second: test(signed(first), signed(second))


def _negated(test: Handler) -> Handler:
    return lambda first, second: ~test(first, second)


_BINARY: dict[str, Handler] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply,
    "udiv": divide, "urem": remainder, "sdiv": on_signed(_signed_divide), "srem": on_signed(remainder),
    "shl": _shift(np.left_shift), "lshr": _shift(np.right_shift), "ashr": on_signed(_shift(np.right_shift)),
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    "fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide, "frem": np.fmod,
}  # fmt: skip
_PLAIN: dict[str, Handler] = {
    "fneg": np.negative, "select": blend, "freeze": lambda value: value,
    "extractelement": _extract_element, "insertelement": _insert_element, "shufflevector": _shuffle,
}  # fmt: skip
_CASTS: dict[str, Handler] = {
    "trunc": _truncate, "zext": _convert, "sext": _convert_signed, "fptrunc": _convert, "fpext": _convert,
    "uitofp": _convert, "sitofp": _convert_signed, "fptoui": to_integer, "fptosi": _to_signed,
}  # fmt: skip
_ORDERINGS: dict[str, Handler] = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
_INTEGER_TESTS: dict[str, Handler] = {
    "eq": np.equal,
    "ne": np.not_equal,
    **{f"u{name}": test for name, test in _ORDERINGS.items()},
    **{f"s{name}": _signed_test(test) for name, test in _ORDERINGS.items()},
}
_FLOAT_TESTS: dict[str, Handler] = {
    "oeq": np.equal,
    "one": lambda first, second: (first < second) | (first > second),
    "ord": lambda first, second: (first == first) & (second == second),
    "false": lambda first, second: np.zeros((*first.shape[:-1], 1), bool),
    **{f"o{name}": test for name, test in _ORDERINGS.items()},
}
_OPPOSITES = {
    "une": "oeq", "ueq": "one", "uno": "ord", "true": "false", "ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt",
}  # fmt: skip
_FLOAT_TESTS |= {name: _negated(_FLOAT_TESTS[opposite]) for name, opposite in _OPPOSITES.items()}
