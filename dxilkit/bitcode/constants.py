"""A CONSTANTS block."""

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import ConstantCode
from dxilkit.bitcode.constant_expressions import ExpressionReader, read_as_undef
from dxilkit.bitcode.constant_linking import ConstantLinker, collapsed
from dxilkit.bitcode.context import (
    BadRecord,
    Context,
    ForwardReference,
    characters,
    flag_words,
    require,
    signed,
    text,
)
from dxilkit.bitstream.bits import UINT64
from dxilkit.bitstream.reader import Block
from dxilkit.common.phrases import counted
from dxilkit.ir import type_rules, types
from dxilkit.ir.instructions import BasicBlock, BlockAddress
from dxilkit.ir.module import Function
from dxilkit.ir.types import FloatType, FunctionType, IntType, SequenceType, StructType, Type, VectorType
from dxilkit.ir.values import (
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    InlineAsm,
    InvalidValue,
    Undef,
    Value,
    Zero,
)
from dxilkit.ir.wording import brief

# LLVM 3.7 stores arrays and vectors of these as plain numbers.
DATA_ELEMENTS = (types.I8, types.I16, types.I32, types.I64, types.FLOAT, types.DOUBLE)


class ConstantReader:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._values = context.values
        self._type: Type = types.I32
        self._linker = ConstantLinker(context)
        # By type, code and operands. Each function repeats the constants that it uses; as in LLVM, they are one object.
        self._known: dict[tuple[object, ...], Value] = {}

    def read(self, block: Block) -> None:
        self._type = types.I32
        self._context.read_block(block, self._on_record)
        self._linker.link_all()

    def _on_record(self, code: int, operands: list[int]) -> None:
        type_ = self._type
        key: tuple[Type, int, int]
        if code == ConstantCode.INTEGER and operands and isinstance(type_, IntType):
            if (key := (type_, code, operands[0])) not in self._known:
                self._known[key] = ConstantInt(type_, signed(operands[0]) & UINT64)
            self._values.append(self._known[key])
        elif code == ConstantCode.FLOAT and operands and type_ is types.FLOAT:
            if (key := (type_, code, operands[0])) not in self._known:
                self._known[key] = ConstantFloat(type_, operands[0] & 0xFFFFFFFF)
            self._values.append(self._known[key])
        elif code == ConstantCode.SETTYPE:
            self._type = self._context.type(operands[0]) if operands else types.INVALID
            require(operands, 1, None, "a SETTYPE", "the type of the constants that follow")
        elif code == ConstantCode.AGGREGATE and (known := self._linker.known_aggregate(type_, operands)):
            self._values.append(known)
        else:
            try:
                self._values.append(self._known.get((type_, code)) or self._build(code, operands))
            except BadRecord:
                self._values.append(InvalidValue(type_, f"<constant {len(self._values)}>"))
                if type_ is not types.INVALID:
                    raise

    def _build(self, code: int, operands: list[int]) -> Value:
        match code:
            case ConstantCode.NULL:
                return self._known.setdefault((self._type, code), self._null())
            case ConstantCode.UNDEF:
                return self._known.setdefault((self._type, code), Undef(self._type))
            case ConstantCode.INTEGER | ConstantCode.WIDE_INTEGER:
                return self._wide_integer(operands)
            case ConstantCode.FLOAT:
                return self._float(operands)
            case ConstantCode.AGGREGATE:
                return self._aggregate(operands)
            case ConstantCode.STRING | ConstantCode.CSTRING:
                require(operands, 1, None, "a string constant's", "its characters")
                return _data(types.I8, [*characters(operands), *[0] * (code == ConstantCode.CSTRING)], False)
            case ConstantCode.DATA:
                return self._data(operands)
            case ConstantCode.INLINEASM | ConstantCode.INLINEASM_OLD:
                return self._inline_assembly(operands)
            case ConstantCode.BLOCKADDRESS:
                return self._block_address(operands)
        built = ExpressionReader(self._context, self._type).read(code, operands)
        if not isinstance(built, ConstantExpr):
            return built
        return self._linker.known_expression(built) or self._linker.await_operands(built)

    def _null(self) -> Value:
        type_ = self._type
        if isinstance(type_, IntType):
            return ConstantInt(type_, 0)
        if isinstance(type_, FloatType):
            return ConstantFloat(type_, 0)
        if isinstance(type_, types.KeywordType | FunctionType):
            raise BadRecord(f"a null constant has the type {brief(type_)}, which has no zero")
        return Zero(type_)

    def _wide_integer(self, operands: list[int]) -> Value:
        require(operands, 1, None, "an integer constant's", "its value")
        if not isinstance(self._type, IntType):
            stated, self._type = self._type, types.INVALID
            raise BadRecord(
                f"an integer constant stands where the current type is {brief(stated)}",
                "A SETTYPE record is missing before it, or names the wrong type.",
            )
        return wide_integer(self._type, operands)

    def _float(self, operands: list[int]) -> Value:
        require(operands, 1, None, "a floating-point constant's", "its bits")
        type_ = self._type
        if not isinstance(type_, FloatType):
            return read_as_undef(self._context, self._type, "a floating-point constant")
        first, second = operands[0], operands[1] if len(operands) > 1 else 0
        bits = first << 16 | second & 0xFFFF if type_ is types.X86_FP80 else first | second << 64
        return ConstantFloat(type_, bits & ((1 << type_.bits) - 1))

    def _aggregate(self, operands: list[int]) -> Value:
        require(operands, 1, None, "an aggregate constant's", "its members")
        type_ = self._type
        if not isinstance(type_, StructType | SequenceType):
            return read_as_undef(self._context, self._type, "an aggregate constant")
        count = len(type_.members) if isinstance(type_, StructType) else type_.count
        if count != len(operands):
            raise BadRecord(f"a constant of type {brief(type_)} lists {counted(len(operands), 'member')}, not {count}")
        members = type_.members if isinstance(type_, StructType) else (type_.element,) * count
        return self._linker.await_operands(ConstantAggregate(type_, list(map(ForwardReference, members, operands))))

    def _data(self, operands: list[int]) -> Value:
        require(operands, 1, None, "a data constant's", "its elements")
        type_ = self._type
        if not isinstance(type_, SequenceType) or type_.element not in DATA_ELEMENTS:
            raise BadRecord(
                f"a DATA constant has the type {brief(type_)}; "
                "it must be an array or a vector of i8, i16, i32, i64, float or double",
                "LLVM 3.7 needs an AGGREGATE record for other elements, half included.",
            )
        return _data(type_.element, operands, isinstance(type_, VectorType))

    def _inline_assembly(self, operands: list[int]) -> Value:
        require(operands, 3, None, "an inline assembly", "flags, then its text and its constraints with their lengths")
        split = 2 + operands[1]
        if split >= len(operands) or split + 1 + operands[split] > len(operands):
            raise BadRecord("the text or the constraints of inline assembly are longer than their record")
        constraints = text(operands[split + 1 : split + 1 + operands[split]])
        return InlineAsm(
            self._type, text(operands[2:split]), constraints, flag_words(codes.INLINE_ASM_FLAGS, operands[0])
        )

    def _block_address(self, operands: list[int]) -> Value:
        require(operands, 3, None, "a blockaddress", "the function's type, the function and the block")
        number, index = operands[1:3]
        function = self._values[number] if number < len(self._values) else None
        if not isinstance(function, Function) or function.is_declaration:
            raise BadRecord(f"a blockaddress names value {number}, which is not a function with a body")
        declared = self._context.declared_blocks.get(function)
        if not index or (declared is not None and index >= len(declared)):
            raise BadRecord(f"a blockaddress names block {index}, which is the entry block or does not exist")
        addressed = self._context.addressed_blocks.setdefault(function, {})
        block = declared[index] if declared else addressed.setdefault(index, BasicBlock(function, index))
        return BlockAddress(types.pointer(types.I8), function, block)


def wide_integer(type_: IntType, words: list[int]) -> ConstantInt:
    needed = words[: (type_.bits + 63) // 64]
    return ConstantInt(type_, sum((signed(word) & UINT64) << 64 * position for position, word in enumerate(needed)))


def _data(element: Type, numbers: list[int], is_vector: bool) -> Value:
    """Its type follows from the record, as in DXC, so a wrong length shows where the constant is used."""
    mask = (1 << type_rules.primitive_bits(element)) - 1
    distinct: dict[int, Value] = {
        number: ConstantInt(element, number) if isinstance(element, IntType) else ConstantFloat(element, number & mask)
        for number in set(numbers)
    }
    type_ = (types.vector if is_vector else types.array)(element, len(numbers))
    return collapsed(ConstantAggregate(type_, [distinct[number] for number in numbers]))
