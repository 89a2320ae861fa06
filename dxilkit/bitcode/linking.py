"""The last step for a body: forward references get their values, and what no shortcut took is checked."""

from dxilkit.bitcode.codes import BlockId, FunctionCode
from dxilkit.bitcode.context import Context, ForwardReference
from dxilkit.common.phrases import counted
from dxilkit.ir import types
from dxilkit.ir.instructions import Call, Compare, Instruction, Invoke, OperandNamer, Phi
from dxilkit.ir.metadata import MetadataOperand
from dxilkit.ir.module import Function
from dxilkit.ir.type_checks import operand_role, type_problems
from dxilkit.ir.types import PointerType, Type
from dxilkit.ir.values import InvalidValue, Value
from dxilkit.ir.wording import brief, describe, symbol

# The position of each operand that was used with one type and then defined with another, and the first type.
_Misstated = list[tuple[int, Type]]
_LIKELY_SLIPS = (-1, 1, -2, 2, -3, 3, -4, 4)


class BodyLinker:
    """`is_whole` says that the body was read to its end, so that a value which is still missing never comes."""

    def __init__(self, context: Context, operand_name: OperandNamer | None, is_whole: bool) -> None:
        self._context = context
        self._operand_name = operand_name
        self._is_whole = is_whole

    def link(self, unchecked: list[tuple[Instruction, int]], awaiting: list[Phi]) -> None:
        """`unchecked` come with their record's code. `awaiting` are sound but for their forward references."""
        unchecked = [*unchecked, *((phi, FunctionCode.PHI) for phi in awaiting if not self._complete(phi))]
        context, was_muted = self._context, self._context.is_muted
        first_slipped, slip = self._find_slip([call for call, _ in unchecked if isinstance(call, Call)])
        # The type of a faulty instruction's result is in doubt, so what it does to its users is not reported.
        doubtful: set[Value] = set()
        for instruction, code in sorted(unchecked, key=lambda entry: isinstance(entry[0], Phi)):
            context.instruction = instruction.block.index, instruction.index
            context.record = BlockId.FUNCTION, code, instruction.bit or 0
            if instruction is first_slipped:
                self._note_slip(first_slipped, slip)
            context.is_muted = was_muted or (first_slipped is not None and instruction.index >= first_slipped.index)
            misstated = self._resolve(instruction)
            if doubtful.isdisjoint(instruction.operands):
                is_faulty = self._check(instruction, misstated)
            else:
                is_faulty = any(type_problems(instruction, self._operand_name))
            if is_faulty and not isinstance(instruction, Call | Phi | Compare):
                doubtful.add(instruction)
        context.instruction, context.is_muted = (None, None), was_muted

    def _complete(self, phi: Phi) -> bool:
        values = self._context.values
        for position, operand in enumerate(phi.operands):
            if type(operand) is ForwardReference:
                if operand.number >= len(values) or values[operand.number].type is not phi.type:
                    return False
                phi.operands[position] = values[operand.number]
        return True

    def _find_slip(self, calls: list[Call]) -> tuple[Call | None, int]:
        """Two calls that miss their callee by the same distance show that the writer counted values differently."""
        missed = [call for call in calls if _misses_its_callee(call)][:2]
        if len(missed) < 2:
            return None, 0
        values = self._context.values
        numbers = [values.index(call.callee) for call in missed]
        for slip in _LIKELY_SLIPS:
            meant = [values[number + slip] for number in numbers if 0 <= number + slip < len(values)]
            signatures = [function.value_type for function in meant if isinstance(function, Function)]
            if signatures == [call.function_type for call in missed]:
                return missed[0], slip
        return None, 0

    def _note_slip(self, call: Call, slip: int) -> None:
        values = self._context.values
        meant = values[values.index(call.callee) + slip]
        assert isinstance(meant, Function)
        self._context.note(
            f"value numbers are off by {abs(slip)} from here on: the callee is {describe(call.callee)}, but the call "
            f"states the type of {symbol(meant)}; later faults in this function are not listed",
            f"Before this point the writer counted {counted(abs(slip), 'value')} {'fewer' if slip < 0 else 'more'} "
            "than it wrote. Every global, constant and instruction takes one number, unless it has no result.",
        )

    def _resolve(self, instruction: Instruction) -> _Misstated:
        values = self._context.values
        misstated = []
        for position, operand in enumerate(instruction.operands):
            if not isinstance(operand, ForwardReference):
                continue
            if operand.number < len(values):
                value = instruction.operands[position] = values[operand.number]
                if value.type is not operand.type and types.INVALID not in (value.type, operand.type):
                    misstated.append((position, operand.type))
            else:
                self._note_undefined(operand_role(instruction, position, self._operand_name), operand.number)
        call = instruction.call if isinstance(instruction, Invoke) else instruction
        if isinstance(call, Call) and isinstance(call.callee, ForwardReference):
            if call.callee.number < len(values):
                call.callee = values[call.callee.number]
            else:
                self._note_undefined("the callee", call.callee.number)
        return misstated

    def _check(self, instruction: Instruction, misstated: _Misstated) -> bool:
        """Note what is wrong with its types, and say whether anything is."""
        problems = list(type_problems(instruction, self._operand_name))
        for message, hint in problems:
            self._context.note(message, hint)
        for position, stated in () if problems else misstated:
            role, value = operand_role(instruction, position, self._operand_name), instruction.operands[position]
            self._context.note(f"{role} is used as {brief(stated)} before it is defined as {describe(value)}")
        return bool(problems)

    def _note_undefined(self, role: str, number: int) -> None:
        if not self._is_whole or self._context.has_gaps:
            return
        # An operand that counts back too far wraps around.
        found = f"{(1 << 32) - number} before the first value" if number >> 31 else f"value {number}"
        self._context.note(
            f"{role} is {found}, but the function ends with {len(self._context.values)} values, numbered from 0",
            "The instruction that defined it was removed while still in use, or the writer miscounted: "
            "an instruction without a result takes no number.",
        )


def _misses_its_callee(call: Call) -> bool:
    type_ = call.callee.type
    reaches_it = isinstance(type_, PointerType) and type_.pointee in (call.function_type, None)
    return not reaches_it and not isinstance(call.callee, InvalidValue | MetadataOperand)
