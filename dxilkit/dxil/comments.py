"""The comments that explain a listing's calls."""

from typing import NamedTuple

from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handles
from dxilkit.dxil.operations import is_operation_function, operand_meaning
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.values import ConstantInt, Value
from dxilkit.spec.operations import Operation, operations_by_opcode


class _Template(NamedTuple):
    """`details` are the operands that get a word after the signature: handles and enums."""

    signature: str
    details: tuple[int, ...]
    makes_handle: bool


def operation_comments(code: Code) -> dict[Instruction, str]:
    """`Sample(srv,sampler,...)  albedo, linear` for each call of an operation, without the semicolon."""
    describe = _Commenter(code.handles).describe
    groups = [calls for callee, calls in code.index.by_callee.items() if is_operation_function(callee)]
    return {call: comment for calls in groups for call in calls if (comment := describe(call))}


class _Commenter:
    def __init__(self, handles: Handles) -> None:
        self._handles = handles
        self._templates: dict[int, _Template] = {}
        self._labels: dict[Value, str] = {}

    def describe(self, call: Call) -> str | None:
        opcode = call.operands[0] if call.operands else None
        if not isinstance(opcode, ConstantInt):
            return None
        template = self._templates.get(opcode.value)
        if template is None:
            operation = operations_by_opcode().get(opcode.value)
            if operation is None:
                return f"unknown operation {opcode.value}"
            template = self._templates[opcode.value] = _template(operation)
        if template.makes_handle:
            return f"{template.signature}  {self._made(call)}".rstrip()
        if template.details:
            words = [self._detail(call, position) for position in template.details]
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
            label = self._labels[value] = handle.label if handle else ""
        return label


def _template(operation: Operation) -> _Template:
    operands = operation.operands
    return _Template(
        signature=f"{operation.name}({','.join(operand.name for operand in operands[1:])})",
        details=tuple(position for position, operand in enumerate(operands) if operand.type == "res" or operand.enum),
        makes_handle=operation.returns == "res",
    )
