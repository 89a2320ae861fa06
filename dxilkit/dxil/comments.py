"""The comments that explain a listing's calls."""

from typing import NamedTuple

from dxilkit.dxil.handles import Handles
from dxilkit.dxil.model import Program
from dxilkit.dxil.operations import is_operation_function, operand_meaning
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.values import ConstantInt, Value
from dxilkit.spec.operations import Operation, operations_by_opcode

# A name from the file must not end the comment's line or upset a terminal.
_UNPRINTABLE = {code: f"\\{code:02X}" for code in (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)}


class _Template(NamedTuple):
    """`details` are the operands that get a word after the signature: handles and enums."""

    signature: str
    details: tuple[int, ...]
    makes_handle: bool


class Commenter:
    """Gives `Sample(srv,sampler,...)  albedo, linear` for an operation, without the semicolon."""

    def __init__(self, program: Program, handles: Handles) -> None:
        self._handles = handles
        self._operation_functions = set(filter(is_operation_function, program.module.functions))
        self._templates: dict[int, _Template] = {}
        self._labels: dict[Value, str] = {}

    def __call__(self, instruction: Instruction) -> str | None:
        if not isinstance(instruction, Call) or instruction.callee not in self._operation_functions:
            return None
        opcode = instruction.operands[0] if instruction.operands else None
        if not isinstance(opcode, ConstantInt):
            return None
        template = self._templates.get(opcode.value)
        if template is None:
            operation = operations_by_opcode().get(opcode.value)
            if operation is None:
                return f"unknown operation {opcode.value}"
            template = self._templates[opcode.value] = _template(operation)
        if template.makes_handle:
            return f"{template.signature}  {self._made(instruction)}".rstrip()
        if template.details:
            words = [self._detail(instruction, position) for position in template.details]
            return f"{template.signature}  {', '.join(filter(None, words))}".rstrip()
        return template.signature

    def _made(self, call: Call) -> str:
        handle = self._handles.resolve(call)
        if handle and handle.name and handle.properties:
            return f"{self._label(call)}: {handle.properties.description}"
        return self._label(call)

    def _detail(self, call: Call, position: int) -> str | None:
        if position >= len(call.operands):
            return None
        operand = call.operands[position]
        return operand_meaning(call, position) if isinstance(operand, ConstantInt) else self._label(operand)

    def _label(self, value: Value) -> str:
        label = self._labels.get(value)
        if label is None:
            handle = self._handles.resolve(value)
            label = self._labels[value] = handle.label.translate(_UNPRINTABLE) if handle else ""
        return label


def _template(operation: Operation) -> _Template:
    operands = operation.operands
    return _Template(
        signature=f"{operation.name}({','.join(operand.name for operand in operands[1:])})",
        details=tuple(position for position, operand in enumerate(operands) if operand.type == "res" or operand.enum),
        makes_handle=operation.returns == "res",
    )
