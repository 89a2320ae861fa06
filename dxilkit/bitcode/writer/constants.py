"""Value ids, and the blocks of constants."""

from collections.abc import Hashable, Iterable, Iterator

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId, ConstantCode
from dxilkit.bitcode.constants import DATA_ELEMENTS
from dxilkit.bitcode.writer.numbers import CASTS, OPERATORS, PREDICATES, flag_field, sign_rotated, unwritable
from dxilkit.bitcode.writer.tables import TypeTable
from dxilkit.bitstream.writer import BlockWriter
from dxilkit.ir import types
from dxilkit.ir.instructions import BasicBlock, BlockAddress
from dxilkit.ir.module import GlobalValue
from dxilkit.ir.names import encode
from dxilkit.ir.types import ArrayType, IntType, SequenceType
from dxilkit.ir.values import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    InlineAsm,
    Undef,
    Value,
    Zero,
)

Record = tuple[int, list[int]]

_WORD = (1 << 64) - 1


class ValueTable(dict[Value, int]):
    """The values of a module, or of one function on top of its module's. Equal simple constants share an id."""

    def __init__(self, type_ids: TypeTable, outer: "ValueTable | None" = None) -> None:
        self._types = type_ids
        self._outer = outer
        self._simple: dict[Hashable, int] = {}
        self.count: int = outer.count if outer is not None else 0

    def __missing__(self, value: Value) -> int:
        if self._outer is None:
            raise unwritable("a reference to a value that is not in it")
        self[value] = self._outer[value]
        return self[value]

    def add(self, values: Iterable[Value]) -> None:
        for value in values:
            self[value] = self.count
            self.count += 1

    def add_constants(self, used: Iterable[Value]) -> BlockWriter:
        """Gives ids to the constants among `used` that have none, and to their parts."""
        new = self._undefined(used)
        # Simple constants go first, by type, which saves a record for each change of type.
        simple = [value for value in new if _content(value) is not None]
        simple.sort(key=lambda value: (not isinstance(value.type, IntType), self._types[value.type]))
        written = [value for value in simple if self._add_simple(value)]
        compound = [value for value in new if _content(value) is None]
        self.add(compound)
        block, last_type = BlockWriter(BlockId.CONSTANTS), None
        for value in written + compound:
            if value.type is not last_type:
                last_type = value.type
                block.record(ConstantCode.SETTYPE, [self._types[value.type]])
            block.record(*self._record(value))
        return block

    def _add_simple(self, value: Value) -> bool:
        """Whether it took a new id."""
        content = _content(value)
        known = self._simple.get(content, self._outer._simple.get(content) if self._outer is not None else None)
        if known is None:
            self._simple[content] = self.count
            self.add([value])
        else:
            self[value] = known
        return known is None

    def _undefined(self, used: Iterable[Value]) -> list[Value]:
        """Each after its parts."""
        found: list[Value] = []
        seen: set[Value] = set()
        outer = self._outer or ()
        stack: list[tuple[Value | None, Iterator[Value]]] = [(None, iter(used))]
        while stack:
            for value in stack[-1][1]:
                is_constant = isinstance(value, Constant | InlineAsm) and not isinstance(value, GlobalValue)
                if is_constant and value not in seen and value not in outer:
                    seen.add(value)
                    stack.append((value, iter(_parts(value))))
                    break
            else:
                if (finished := stack.pop()[0]) is not None:
                    found.append(finished)
        return found

    def _record(self, value: Value) -> Record:
        match value:
            case Zero() | ConstantInt(value=0) | ConstantFloat(bits=0):
                return ConstantCode.NULL, []
            case Undef():
                return ConstantCode.UNDEF, []
            case ConstantInt():
                return _integer(value)
            case ConstantFloat():
                return ConstantCode.FLOAT, _float_words(value)
            case ConstantAggregate():
                return _data(value) or (ConstantCode.AGGREGATE, [self[part] for part in value.operands])
            case ConstantExpr():
                return self._expression(value)
            case BlockAddress(block=BasicBlock() as target):
                return ConstantCode.BLOCKADDRESS, [*self._typed(value.function), target.index]
            case InlineAsm():
                flags = sum(1 << bit for bit, flag in enumerate(codes.INLINE_ASM_FLAGS) if flag in value.flags)
                text, constraints = encode(value.text), encode(value.constraints)
                return ConstantCode.INLINEASM, [flags, len(text), *text, len(constraints), *constraints]
        raise unwritable("a constant that could not be read")

    def _typed(self, value: Value) -> list[int]:
        return [self._types[value.type], self[value]]

    def _expression(self, value: ConstantExpr) -> Record:
        opcode, operands = value.opcode, value.operands
        ids = [self[operand] for operand in operands]
        if opcode in CASTS:
            return ConstantCode.CE_CAST, [CASTS[opcode], *self._typed(operands[0])]
        if opcode in OPERATORS:
            return ConstantCode.CE_BINOP, [OPERATORS[opcode], *ids, *flag_field(opcode, value.flags)]
        if opcode in PREDICATES:
            return ConstantCode.CE_CMP, [*self._typed(operands[0]), ids[1], PREDICATES[opcode][value.predicate]]
        typed = [field for operand in operands for field in self._typed(operand)]
        match opcode:
            case "getelementptr" if value.source_type is not None:
                code = ConstantCode.CE_INBOUNDS_GEP if value.flags else ConstantCode.CE_GEP
                return code, [self._types[value.source_type], *typed]
            case "select":
                return ConstantCode.CE_SELECT, ids
            case "extractelement":
                return ConstantCode.CE_EXTRACTELT, typed
            case "insertelement":
                return ConstantCode.CE_INSERTELT, [*ids[:2], *self._typed(operands[2])]
            case "shufflevector":
                return ConstantCode.CE_SHUFVEC_EX, [typed[0], *ids]
        raise unwritable(f"a constant {opcode}, which bitcode has no record for")


def _content(value: Value) -> Hashable:
    """What makes a simple constant equal to another; None for the rest."""
    if isinstance(value, ConstantInt | ConstantFloat):
        return value.type, _bits(value)
    return (value.type, "undef" if isinstance(value, Undef) else "zero") if isinstance(value, Undef | Zero) else None


def _bits(value: ConstantInt | ConstantFloat) -> int:
    return value.value if isinstance(value, ConstantInt) else value.bits


def _parts(value: Value) -> list[Value]:
    if isinstance(value, ConstantExpr) or (isinstance(value, ConstantAggregate) and _data(value) is None):
        return value.operands
    return []


def _data(value: ConstantAggregate) -> Record | None:
    type_ = value.type
    if not isinstance(type_, SequenceType) or type_.element not in DATA_ELEMENTS:
        return None
    numbers = [_bits(each) for each in value.operands if isinstance(each, ConstantInt | ConstantFloat)]
    if not numbers or len(numbers) != len(value.operands):
        return None
    is_string = isinstance(type_, ArrayType) and type_.element is types.I8
    return ConstantCode.STRING if is_string else ConstantCode.DATA, numbers


def _integer(value: ConstantInt) -> Record:
    if value.type.bits <= 64:
        return ConstantCode.INTEGER, [sign_rotated(value.signed)]
    words = [ConstantInt(types.I64, value.value >> shift) for shift in range(0, value.value.bit_length(), 64)]
    return ConstantCode.WIDE_INTEGER, [sign_rotated(word.signed) for word in words]


def _float_words(value: ConstantFloat) -> list[int]:
    if value.type is types.X86_FP80:
        return [value.bits >> 16, value.bits & 0xFFFF]
    return [value.bits & _WORD, value.bits >> 64] if value.type in (types.FP128, types.PPC_FP128) else [value.bits]
