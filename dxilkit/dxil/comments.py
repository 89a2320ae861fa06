"""The comments that explain a listing's calls."""

from functools import cache, lru_cache
from operator import itemgetter

from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle, Handles
from dxilkit.dxil.operations import operand_meaning, operation_of
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.values import ConstantInt, int_value
from dxilkit.spec.operations import Operation, operations_by_name


def operation_comments(code: Code) -> dict[Instruction, str]:
    """`Sample(srv,sampler,...)  albedo, linear` for each call of an operation, without the semicolon."""
    comments: dict[Instruction, str] = {}
    for name, calls in code.index.by_operation.items():
        comments.update(_comments(operations_by_name()[name], calls, code.handles))
    for call in code.index.malformed:
        if operation := operation_of(call):
            comments.update(_comments(operation, [call], code.handles))
        elif call.operands and (opcode := int_value(call.operands[0])) is not None:
            comments[call] = f"unknown operation {opcode}"
    return comments


def _comments(operation: Operation, calls: list[Call], handles: Handles) -> dict[Instruction, str]:
    signature = _signature(operation)
    if operation.returns == "res":
        made = list(map(handles.of, calls))
        by_handle = {handle: f"{signature}  {_made(handle)}".rstrip() for handle in dict.fromkeys(made)}
        return dict(zip(calls, map(by_handle.__getitem__, made), strict=True))
    positions = _explained_positions(operation, len(calls[0].operands))
    if not positions:
        return dict.fromkeys(calls, signature)
    details = list(map(itemgetter(*positions), [call.operands for call in calls]))
    texts = {}
    for key, call in dict(zip(details, calls, strict=True)).items():
        words = [_word(call, position, handles) for position in positions]
        texts[key] = f"{signature}  {', '.join(filter(None, words))}".rstrip()
    return dict(zip(calls, map(texts.__getitem__, details), strict=True))


@cache
def _signature(operation: Operation) -> str:
    return f"{operation.name}({','.join(operand.name for operand in operation.operands[1:])})"


@lru_cache(1024)
def _explained_positions(operation: Operation, given: int) -> tuple[int, ...]:
    """Handles and enums get a word after the signature."""
    return tuple(at for at, operand in enumerate(operation.operands[:given]) if operand.type == "res" or operand.enum)


def _made(handle: Handle | None) -> str:
    if handle is None:
        return ""
    return f"{handle.label}: {handle.properties.description}" if handle.name and handle.properties else handle.label


def _word(call: Call, position: int, handles: Handles) -> str | None:
    operand = call.operands[position]
    if isinstance(operand, ConstantInt):
        return operand_meaning(call, position)
    handle = handles.resolve(operand)
    return handle.label if handle else None
