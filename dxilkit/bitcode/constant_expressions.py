"""The records of a CONSTANTS block that are instructions on other constants."""

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId, ConstantCode
from dxilkit.bitcode.context import (
    BadRecord,
    Context,
    ForwardReference,
    flag_words,
    require,
)
from dxilkit.bitcode.record_names import NEWER_HINT, newer_record
from dxilkit.ir import type_rules, types, vocabulary
from dxilkit.ir.type_checks import expression_problems, source_type_problem
from dxilkit.ir.types import FloatType, IntType, PointerType, Type, VectorType
from dxilkit.ir.values import (
    ConstantExpr,
    Poison,
    Undef,
    Value,
)
from dxilkit.ir.wording import brief

_POISON = 26


class ExpressionReader:
    """Reads one record of the block's current type. The operands are left as ForwardReferences."""

    def __init__(self, context: Context, type_: Type) -> None:
        self._context = context
        self._type = type_

    def read(self, code: int, operands: list[int]) -> Value:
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
            read_as_undef(
                self._context, self._type, f"{newer} (constant record {code}), which LLVM 3.7 does not have", NEWER_HINT
            )
            return Poison(self._type) if code == _POISON else Undef(self._type)
        return read_as_undef(self._context, self._type, f"constant record {code}, which means nothing in LLVM 3.7")

    def _binary(self, operands: list[int]) -> Value:
        require(operands, 3, None, "a constant operator's", "the operation and two values")
        type_, scalar, number = self._type, types.scalar_of(self._type), operands[0]
        opcode = codes.FLOAT_OPERATORS.get(number) if isinstance(scalar, FloatType) else None
        if isinstance(scalar, IntType) and number < len(vocabulary.INTEGER_OPERATORS):
            opcode = vocabulary.INTEGER_OPERATORS[number]
        if opcode is None:
            return read_as_undef(self._context, self._type, f"binary operation {number}, which that type does not have")
        has_flags = len(operands) > 3 and isinstance(scalar, IntType)
        flags = flag_words(vocabulary.OPERATOR_FLAGS.get(opcode, ()), operands[3]) if has_flags else ()
        return ConstantExpr(type_, opcode, [ForwardReference(type_, value) for value in operands[1:3]], flags)

    def _cast(self, operands: list[int]) -> Value:
        require(operands, 3, None, "a constant cast's", "the operation, the source's type and the source")
        if operands[0] >= len(type_rules.CAST_OPCODES):
            return read_as_undef(self._context, self._type, f"cast operation {operands[0]}, which does not exist")
        opcode, source = type_rules.CAST_OPCODES[operands[0]], self._context.type(operands[1])
        for message, hint in expression_problems(ConstantExpr(self._type, opcode, [Value(source)])):
            self._context.note(f"in a constant, {message}", hint)
        return ConstantExpr(self._type, opcode, [ForwardReference(source, operands[2])])

    def _element_pointer(self, operands: list[int], flags: tuple[str, ...]) -> Value:
        require(operands, 2, None, "a constant getelementptr's", "a type and a value for the pointer and each index")
        stated = self._context.type(operands.pop(0)) if len(operands) % 2 else None
        parts: list[Value] = list(map(ForwardReference, map(self._context.type, operands[::2]), operands[1::2]))
        base = types.scalar_of(parts[0].type)
        if not isinstance(base, PointerType):
            raise BadRecord(f"a constant getelementptr starts from {brief(base)}, which is not a pointer")
        if stated is not None and base.pointee is not None and stated not in (base.pointee, types.INVALID):
            message, hint = source_type_problem(stated, base.pointee)
            self._context.note(f"in a constant, {message}", hint)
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


def read_as_undef(context: Context, type_: Type, what: str, hint: str = "") -> Value:
    context.note(
        f"value {len(context.values)} ({brief(type_)}) is {what}; DXC silently reads it as undef",
        f"Whatever uses this constant gets an arbitrary value. {hint}".strip(),
        tolerated=True,
    )
    return Undef(type_)


def _vector(type_: Type, opcode: str) -> VectorType:
    if not isinstance(type_, VectorType):
        raise BadRecord(f"a constant {opcode} works on {brief(type_)}, which is not a vector")
    return type_
