"""Instructions as records. An operand is written as its distance back from the instruction's own id."""

from collections.abc import Callable
from typing import Any

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import FunctionCode
from dxilkit.bitcode.writer.constants import Record, ValueTable
from dxilkit.bitcode.writer.numbers import (
    CASTS,
    OPERATORS,
    PREDICATES,
    flag_field,
    number_of,
    positions_of,
    sign_rotated,
    stored_alignment,
    unwritable,
)
from dxilkit.bitcode.writer.tables import AttributeTable, TypeTable
from dxilkit.ir import types, vocabulary
from dxilkit.ir.instructions import (
    AggregateAccess,
    Alloca,
    BasicBlock,
    Call,
    Compare,
    GetElementPtr,
    Instruction,
    Invoke,
    LandingPad,
    MemoryAccess,
    Phi,
    Terminator,
)
from dxilkit.ir.values import Value

_ORDERINGS = positions_of(vocabulary.ORDERINGS)
_SCOPES = positions_of(codes.SCOPES)
_ATOMIC_OPERATIONS = positions_of(vocabulary.ATOMIC_OPERATIONS)
# A distance forward wraps around in 32 bits.
_DISTANCE_MASK = (1 << 32) - 1


class InstructionEncoder:
    """`values` also holds the metadata id of each `metadata` operand."""

    def __init__(self, type_ids: TypeTable, attributes: AttributeTable, values: ValueTable, first_id: int) -> None:
        self._types = type_ids
        self._attributes = attributes
        self._values = values
        self._next_id = first_id
        self._by_class: dict[type, Callable[[Any], Record]] = {
            Instruction: self._plain,
            Call: self._call,
            Compare: self._compare,
            Phi: self._phi,
            AggregateAccess: self._aggregate_access,
            GetElementPtr: self._element_pointer,
            Alloca: self._alloca,
            MemoryAccess: self._memory_access,
            Terminator: self._terminator,
            Invoke: self._invoke,
            LandingPad: self._landing_pad,
        }

    def encode(self, instruction: Instruction) -> Record:
        """Give it a function's instructions in order."""
        record = self._by_class[type(instruction)](instruction)
        self._next_id += instruction.type is not types.VOID
        return record

    def _back(self, value: Value) -> int:
        return (self._next_id - self._values[value]) & _DISTANCE_MASK

    def _typed(self, *values: Value) -> list[int]:
        """A value that comes later needs its type stated."""
        fields = []
        for value in values:
            fields.append(self._back(value))
            if self._values[value] >= self._next_id:
                fields.append(self._types[value.type])
        return fields

    def _pair(self, operands: list[Value]) -> list[int]:
        return [*self._typed(operands[0]), self._back(operands[1])]

    def _plain(self, instruction: Instruction) -> Record:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode in OPERATORS:
            return FunctionCode.BINOP, [
                *self._pair(operands),
                OPERATORS[opcode],
                *flag_field(opcode, instruction.flags),
            ]
        if opcode in CASTS:
            return FunctionCode.CAST, [*self._typed(*operands), self._types[instruction.type], CASTS[opcode]]
        match opcode:
            case "select":
                return FunctionCode.VSELECT, [*self._pair(operands[1:]), *self._typed(operands[0])]
            case "extractelement":
                return FunctionCode.EXTRACTELT, self._typed(*operands)
            case "insertelement":
                return FunctionCode.INSERTELT, [*self._pair(operands), *self._typed(operands[2])]
            case "shufflevector":
                return FunctionCode.SHUFFLEVEC, [*self._pair(operands), *self._typed(operands[2])]
            case "va_arg":
                source = operands[0]
                return FunctionCode.VAARG, [self._types[source.type], self._back(source), self._types[instruction.type]]
        raise unwritable(f"the instruction {opcode}")

    def _compare(self, compare: Compare) -> Record:
        predicate = number_of(compare.predicate, PREDICATES[compare.opcode], "predicate")
        return FunctionCode.CMP2, [*self._pair(compare.operands), predicate, *flag_field(compare.opcode, compare.flags)]

    def _phi(self, phi: Phi) -> Record:
        fields = [self._types[phi.type]]
        for value, source in zip(phi.operands, phi.sources, strict=True):
            fields += (sign_rotated(self._next_id - self._values[value]), _block(source))
        return FunctionCode.PHI, fields

    def _aggregate_access(self, access: AggregateAccess) -> Record:
        code = FunctionCode.EXTRACTVAL if access.opcode == "extractvalue" else FunctionCode.INSERTVAL
        return code, [*self._typed(*access.operands), *access.indices]

    def _element_pointer(self, address: GetElementPtr) -> Record:
        is_in_bounds = "inbounds" in address.flags
        return FunctionCode.GEP, [is_in_bounds, self._types[address.source_type], *self._typed(*address.operands)]

    def _alloca(self, alloca: Alloca) -> Record:
        count = alloca.operands[0]
        packed = stored_alignment(alloca.alignment) | codes.ALLOCA_EXPLICIT_TYPE
        packed |= codes.ALLOCA_IN_ALLOCA * ("inalloca" in alloca.flags)
        type_ids = [self._types[alloca.allocated_type], self._types[count.type]]
        return FunctionCode.ALLOCA, [*type_ids, self._values[count], packed]

    def _memory_access(self, access: MemoryAccess) -> Record:
        operands, is_volatile = access.operands, "volatile" in access.flags
        orderings = [number_of(ordering, _ORDERINGS, "ordering") for ordering in access.orderings]
        atomicity = [orderings[0], number_of(access.scope, _SCOPES, "scope")] if orderings else []
        ending = [stored_alignment(access.alignment), is_volatile, *atomicity]
        match access.opcode:
            case "load":
                code = FunctionCode.LOADATOMIC if orderings else FunctionCode.LOAD
                return code, [*self._typed(*operands), self._types[access.type], *ending]
            case "store":
                code = FunctionCode.STOREATOMIC if orderings else FunctionCode.STORE
                return code, [*self._typed(*reversed(operands)), *ending]
            case "atomicrmw":
                operation = number_of(access.operation, _ATOMIC_OPERATIONS, "atomic operation")
                return FunctionCode.ATOMICRMW, [*self._pair(operands), operation, is_volatile, *atomicity]
            case "cmpxchg":
                fields = [*self._typed(operands[0]), *self._pair(operands[1:]), is_volatile]
                return FunctionCode.CMPXCHG, [*fields, *atomicity, orderings[1], "weak" in access.flags]
        return FunctionCode.FENCE, atomicity

    def _terminator(self, terminator: Terminator) -> Record:
        operands, targets = terminator.operands, [_block(target) for target in terminator.targets]
        match terminator.opcode:
            case "ret":
                return FunctionCode.RET, self._typed(*operands)
            case "resume":
                return FunctionCode.RESUME, self._typed(*operands)
            case "br":
                return FunctionCode.BR, [*targets, *map(self._back, operands)]
            case "indirectbr":
                return FunctionCode.INDIRECTBR, [self._types[operands[0].type], self._back(operands[0]), *targets]
            case "switch":
                fields = [self._types[operands[0].type], self._back(operands[0]), targets[0]]
                for case, target in zip(operands[1:], targets[1:], strict=True):
                    fields += (self._values[case], target)
                return FunctionCode.SWITCH, fields
        return FunctionCode.UNREACHABLE, []

    def _callee_and_arguments(self, call: Call) -> list[int]:
        fixed = len(call.function_type.parameters)
        fields = [self._types[call.function_type], *self._typed(call.callee)]
        fields += [_block(each) if each.type is types.LABEL else self._back(each) for each in call.operands[:fixed]]
        return fields + self._typed(*call.operands[fixed:])

    def _call(self, call: Call) -> Record:
        packed = call.calling_convention << 1 | codes.CALL_EXPLICIT_TYPE
        if call.flags:
            packed |= codes.CALL_TAIL | codes.CALL_MUST_TAIL * ("musttail" in call.flags)
        return FunctionCode.CALL, [self._attributes[call.attributes], packed, *self._callee_and_arguments(call)]

    def _invoke(self, invoke: Invoke) -> Record:
        call = invoke.call
        head = [self._attributes[call.attributes], call.calling_convention | codes.INVOKE_EXPLICIT_TYPE]
        return FunctionCode.INVOKE, [*head, *map(_block, invoke.targets), *self._callee_and_arguments(call)]

    def _landing_pad(self, pad: LandingPad) -> Record:
        fields = [self._types[pad.type], "cleanup" in pad.flags, len(pad.clauses)]
        for clause, value in zip(pad.clauses, pad.operands, strict=True):
            fields += (clause == "filter", *self._typed(value))
        return FunctionCode.LANDINGPAD, fields


def _block(target: Value) -> int:
    if not isinstance(target, BasicBlock):
        raise unwritable("a label that is not a block")
    return target.index
