"""A CONSTANTS block."""

from dataclasses import dataclass

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId, ConstantCode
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
from dxilkit.bitcode.record_names import NEWER_HINT, newer_record
from dxilkit.bitcode.wording import brief, describe
from dxilkit.bitstream.bits import UINT64
from dxilkit.bitstream.reader import Block
from dxilkit.errors import LimitError
from dxilkit.ir import type_rules, types, vocabulary
from dxilkit.ir.instructions import BasicBlock, BlockAddress
from dxilkit.ir.module import Function
from dxilkit.ir.types import FloatType, FunctionType, IntType, PointerType, SequenceType, StructType, Type, VectorType
from dxilkit.ir.values import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    InlineAsm,
    InvalidValue,
    Poison,
    Undef,
    Value,
    Zero,
    is_zero,
)
from dxilkit.limits import MAX_EXPANDED_NODES, MAX_NESTING_DEPTH
from dxilkit.phrases import counted

_POISON = 26
_SETTYPE, _INTEGER, _FLOAT = int(ConstantCode.SETTYPE), int(ConstantCode.INTEGER), int(ConstantCode.FLOAT)
DATA_ELEMENTS = (types.I8, types.I16, types.I32, types.I64, types.FLOAT, types.DOUBLE)
Compound = ConstantAggregate | ConstantExpr


@dataclass(slots=True)
class _Unlinked:
    """A constant whose operands are still ForwardReferences."""

    constant: Compound
    record: tuple[int, int, int] | None


class ConstantReader:
    """Constants may name later ones, so their operands are filled in when the block ends."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._values = context.values
        self._type: Type = types.I32
        self._unlinked: dict[int, _Unlinked] = {}
        # The depth, and the number of nodes when written out, of each constant that has operands.
        self._extents: dict[Value, tuple[int, int]] = {}

    def read(self, block: Block) -> None:
        self._type = types.I32
        self._context.read_block(block, self._on_record)
        while self._unlinked:
            self._link(*self._unlinked.popitem())

    def _on_record(self, code: int, operands: list[int]) -> None:
        type_ = self._type
        if code == _INTEGER and operands and isinstance(type_, IntType):
            self._values.append(ConstantInt(type_, signed(operands[0]) & UINT64))
        elif code == _FLOAT and operands and type_ is types.FLOAT:
            self._values.append(ConstantFloat(type_, operands[0] & 0xFFFFFFFF))
        elif code == _SETTYPE:
            self._type = types.INVALID
            require(operands, 1, None, "a SETTYPE", "the type of the constants that follow")
            self._type = self._context.type(operands[0])
        else:
            try:
                self._values.append(self._build(code, operands))
            except BadRecord:
                self._values.append(InvalidValue(type_, f"<constant {len(self._values)}>"))
                if type_ is not types.INVALID:
                    raise

    def _build(self, code: int, operands: list[int]) -> Value:
        match code:
            case ConstantCode.NULL:
                return self._null()
            case ConstantCode.UNDEF:
                return Undef(self._type)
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
        built = self._expression(code, operands)
        return self._await_operands(built) if isinstance(built, ConstantExpr) else built

    def _expression(self, code: int, operands: list[int]) -> Value:
        match code:
            case ConstantCode.CE_BINOP:
                return self._binary(operands)
            case ConstantCode.CE_CAST:
                return self._cast(operands)
            case ConstantCode.CE_GEP | ConstantCode.CE_INBOUNDS_GEP:
                return self._element_pointer(operands, ("inbounds",) if code == ConstantCode.CE_INBOUNDS_GEP else ())
            case ConstantCode.CE_SELECT:
                require(operands, 3, None, "a constant select's", "the condition and two values")
                wanted = type_rules.compare_result(self._type), self._type, self._type
                return ConstantExpr(self._type, "select", list(map(ForwardReference, wanted, operands)))
            case ConstantCode.CE_CMP:
                return self._compare(operands)
            case ConstantCode.CE_EXTRACTELT | ConstantCode.CE_INSERTELT:
                return self._lane_access(code == ConstantCode.CE_INSERTELT, operands)
            case ConstantCode.CE_SHUFFLEVEC | ConstantCode.CE_SHUFVEC_EX:
                return self._shuffle(code == ConstantCode.CE_SHUFVEC_EX, operands)
        if newer := newer_record(BlockId.CONSTANTS, code):
            self._read_as_undef(f"{newer} (constant record {code}), which LLVM 3.7 does not have", NEWER_HINT)
            return Poison(self._type) if code == _POISON else Undef(self._type)
        return self._read_as_undef(f"constant record {code}, which means nothing in LLVM 3.7")

    def _read_as_undef(self, what: str, hint: str = "") -> Value:
        self._context.note(
            f"value {len(self._values)} ({brief(self._type)}) is {what}; DXC silently reads it as undef",
            f"Whatever uses this constant gets an arbitrary value. {hint}".strip(),
            tolerated=True,
        )
        return Undef(self._type)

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
            return self._read_as_undef("a floating-point constant")
        first, second = operands[0], operands[1] if len(operands) > 1 else 0
        bits = first << 16 | second & 0xFFFF if type_ is types.X86_FP80 else first | second << 64
        return ConstantFloat(type_, bits & ((1 << type_.bits) - 1))

    def _aggregate(self, operands: list[int]) -> Value:
        require(operands, 1, None, "an aggregate constant's", "its members")
        type_ = self._type
        if not isinstance(type_, StructType | SequenceType):
            return self._read_as_undef("an aggregate constant")
        count = len(type_.members) if isinstance(type_, StructType) else type_.count
        if count != len(operands):
            raise BadRecord(f"a constant of type {brief(type_)} lists {counted(len(operands), 'member')}, not {count}")
        members = type_.members if isinstance(type_, StructType) else (type_.element,) * count
        return self._await_operands(ConstantAggregate(type_, list(map(ForwardReference, members, operands))))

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

    def _binary(self, operands: list[int]) -> Value:
        require(operands, 3, None, "a constant operator's", "the operation and two values")
        type_, scalar, number = self._type, types.scalar_of(self._type), operands[0]
        opcode = codes.FLOAT_OPERATORS.get(number) if isinstance(scalar, FloatType) else None
        if isinstance(scalar, IntType) and number < len(vocabulary.INTEGER_OPERATORS):
            opcode = vocabulary.INTEGER_OPERATORS[number]
        if opcode is None:
            return self._read_as_undef(f"binary operation {number}, which that type does not have")
        has_flags = len(operands) > 3 and isinstance(scalar, IntType)
        flags = flag_words(vocabulary.OPERATOR_FLAGS.get(opcode, ()), operands[3]) if has_flags else ()
        return ConstantExpr(type_, opcode, [ForwardReference(type_, value) for value in operands[1:3]], flags)

    def _cast(self, operands: list[int]) -> Value:
        require(operands, 3, None, "a constant cast's", "the operation, the source's type and the source")
        if operands[0] >= len(type_rules.CAST_OPCODES):
            return self._read_as_undef(f"cast operation {operands[0]}, which does not exist")
        opcode, source = type_rules.CAST_OPCODES[operands[0]], self._context.type(operands[1])
        if types.INVALID not in (source, self._type) and not type_rules.is_legal_cast(opcode, source, self._type):
            self._context.note(f"a constant {opcode} cannot turn {brief(source)} into {brief(self._type)}")
        return ConstantExpr(self._type, opcode, [ForwardReference(source, operands[2])])

    def _element_pointer(self, operands: list[int], flags: tuple[str, ...]) -> Value:
        require(operands, 2, None, "a constant getelementptr's", "a type and a value for the pointer and each index")
        stated = self._context.type(operands.pop(0)) if len(operands) % 2 else None
        parts: list[Value] = list(map(ForwardReference, map(self._context.type, operands[::2]), operands[1::2]))
        base = types.scalar_of(parts[0].type)
        if not isinstance(base, PointerType):
            raise BadRecord(f"a constant getelementptr starts from {brief(base)}, which is not a pointer")
        if base.pointee is not None and stated not in (None, base.pointee, types.INVALID):
            self._context.note(
                f"a constant getelementptr states the source type {brief(str(stated))}, "
                f"but its pointer points to {brief(base.pointee)}",
                "LLVM 3.7's pointers are typed: bitcast the pointer first.",
            )
        source = stated or base.pointee or types.INVALID
        return ConstantExpr(self._type, "getelementptr", parts, flags, source_type=source)

    def _compare(self, operands: list[int]) -> Value:
        require(operands, 4, None, "a constant comparison's", "a type, two values and the predicate")
        compared = self._context.type(operands[0])
        is_float = isinstance(types.scalar_of(compared), FloatType)
        opcode, predicates = ("fcmp", codes.FLOAT_PREDICATES) if is_float else ("icmp", codes.INTEGER_PREDICATES)
        if operands[3] not in predicates:
            raise BadRecord(f"a constant {opcode} has predicate {operands[3]}, which {opcode} does not have")
        parts: list[Value] = [ForwardReference(compared, number) for number in operands[1:3]]
        return ConstantExpr(type_rules.compare_result(compared), opcode, parts, predicate=predicates[operands[3]])

    def _lane_access(self, is_insert: bool, operands: list[int]) -> Value:
        opcode = "insertelement" if is_insert else "extractelement"
        require(operands, 3, None, f"a constant {opcode}'s", "the vector, then the lane")
        vector = _vector(self._type if is_insert else self._context.type(operands[0]), opcode)
        has_type = len(operands) == 4
        lane = ForwardReference(self._context.type(operands[2]) if has_type else types.I32, operands[2 + has_type])
        if is_insert:
            return ConstantExpr(vector, opcode, [*map(ForwardReference, (vector, vector.element), operands), lane])
        return ConstantExpr(vector.element, opcode, [ForwardReference(vector, operands[1]), lane])

    def _shuffle(self, has_type: bool, operands: list[int]) -> Value:
        require(operands, 3 + has_type, None, "a constant shufflevector's", "two vectors and the mask")
        result = _vector(self._type, "shufflevector")
        source = _vector(self._context.type(operands.pop(0)), "shufflevector") if has_type else result
        wanted = source, source, types.vector(types.I32, result.count)
        return ConstantExpr(result, "shufflevector", list(map(ForwardReference, wanted, operands)))

    def _await_operands(self, constant: Compound) -> Value:
        self._unlinked[len(self._values)] = _Unlinked(constant, self._context.record)
        return constant

    def _link(self, number: int, unlinked: _Unlinked, open_numbers: tuple[int, ...] = ()) -> None:
        """Fill in a constant's operands, theirs first. The limit on nesting bounds the recursion."""
        constant, open_numbers = unlinked.constant, (*open_numbers, number)
        depth = nodes = 1
        for position, reference in enumerate(constant.operands):
            assert isinstance(reference, ForwardReference)
            if reference.number in self._unlinked and len(open_numbers) <= MAX_NESTING_DEPTH:
                self._link(reference.number, self._unlinked.pop(reference.number), open_numbers)
            self._context.record = unlinked.record
            operand = constant.operands[position] = self._operand(reference, open_numbers)
            operand_depth, operand_nodes = self._extents.get(operand, (0, 1))
            depth, nodes = max(depth, operand_depth + 1), nodes + operand_nodes
        if max(depth, len(open_numbers)) > MAX_NESTING_DEPTH:
            raise LimitError(f"a constant is nested more than {MAX_NESTING_DEPTH} levels deep")
        if nodes > MAX_EXPANDED_NODES:
            raise LimitError(f"a constant has more than {MAX_EXPANDED_NODES:,} parts when written out")
        self._extents[constant] = depth, nodes
        self._values[number] = self._finished(constant)

    def _operand(self, reference: ForwardReference, open_numbers: tuple[int, ...]) -> Value:
        number, user = reference.number, f"constant {open_numbers[-1]}"
        if number >= len(self._values):
            self._context.note_missing("value", number, len(self._values), user)
            return reference
        value = self._values[number]
        if number in open_numbers:
            self._context.note(f"{user} is made of value {number}, and so of itself")
            return reference
        if not isinstance(value, Constant | InvalidValue):
            self._context.note(f"{user} is made of {describe(value)}, which is not a constant")
            return reference
        if value.type is not reference.type and types.INVALID not in (value.type, reference.type):
            self._context.note(f"{user} needs {brief(reference.type)}, but value {number} is {describe(value)}")
        return value

    def _finished(self, constant: Compound) -> Value:
        if isinstance(constant, ConstantAggregate):
            return _collapsed(constant)
        if constant.source_type is not None and not any(isinstance(part, InvalidValue) for part in constant.operands):
            result = type_rules.element_pointer(constant.source_type, constant.operands)
            if result is None and constant.source_type is not types.INVALID:
                self._context.note(f"a constant getelementptr's indices lead nowhere in {brief(constant.source_type)}")
            constant.type = result or constant.type
        return constant


def wide_integer(type_: IntType, words: list[int]) -> ConstantInt:
    needed = words[: (type_.bits + 63) // 64]
    return ConstantInt(type_, sum((signed(word) & UINT64) << 64 * position for position, word in enumerate(needed)))


def _vector(type_: Type, opcode: str) -> VectorType:
    if not isinstance(type_, VectorType):
        raise BadRecord(f"a constant {opcode} works on {brief(type_)}, which is not a vector")
    return type_


def _data(element: Type, numbers: list[int], is_vector: bool) -> Value:
    """Its type follows from the record, as in DXC, so a wrong length shows where the constant is used."""
    mask = (1 << type_rules.primitive_bits(element)) - 1
    distinct: dict[int, Value] = {
        number: ConstantInt(element, number) if isinstance(element, IntType) else ConstantFloat(element, number & mask)
        for number in set(numbers)
    }
    type_ = (types.vector if is_vector else types.array)(element, len(numbers))
    return _collapsed(ConstantAggregate(type_, [distinct[number] for number in numbers]))


def _collapsed(aggregate: ConstantAggregate) -> Value:
    """LLVM has one form for an aggregate of zeros, and one for an aggregate of undefs."""
    if all(map(is_zero, aggregate.operands)):
        return Zero(aggregate.type)
    if all(type(operand) is Undef for operand in aggregate.operands):
        return Undef(aggregate.type)
    return aggregate
