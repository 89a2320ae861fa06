"""Tables of functions, blocks, edges, instructions and operands."""

from collections.abc import Iterator

import pandas as pd

from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import operand_meaning, operation_of
from dxilkit.ir.instructions import (
    AggregateAccess,
    BasicBlock,
    Call,
    Compare,
    Instruction,
    MemoryAccess,
    Phi,
    Terminator,
)
from dxilkit.ir.module import GlobalValue
from dxilkit.ir.types import I1, VOID
from dxilkit.ir.values import ConstantFloat, ConstantInt, Value
from dxilkit.loading.content import Content
from dxilkit.tables.frame import FLAG, INTEGER, OPTIONAL_INTEGER, TEXT, from_rows

FUNCTIONS = {
    "name": TEXT,
    "display_name": TEXT,
    "is_declaration": FLAG,
    "is_entry": FLAG,
    "stage": TEXT,
    "blocks": INTEGER,
    "instructions": INTEGER,
}
BLOCKS = {
    "function": TEXT,
    "block": INTEGER,
    "label": TEXT,
    "instructions": INTEGER,
    "immediate_dominator": OPTIONAL_INTEGER,
    "loop_depth": INTEGER,
}
EDGES = {"function": TEXT, "source": INTEGER, "target": INTEGER, "label": TEXT, "is_back_edge": FLAG}
INSTRUCTIONS = {
    "function": TEXT,
    "block": INTEGER,
    "instruction": INTEGER,
    "result": TEXT,
    "type": TEXT,
    "opcode": TEXT,
    "callee": TEXT,
    "dx_op": TEXT,
    "resource": TEXT,
    "text": TEXT,
    "source_file": TEXT,
    "source_line": OPTIONAL_INTEGER,
    "bit": OPTIONAL_INTEGER,
    "line": OPTIONAL_INTEGER,
    "column": OPTIONAL_INTEGER,
}
OPERANDS = {
    "function": TEXT,
    "instruction": INTEGER,
    "position": INTEGER,
    "name": TEXT,
    "type": TEXT,
    "value": TEXT,
    "meaning": TEXT,
    "definition": OPTIONAL_INTEGER,
    # Python's own numbers, since no dtype holds both every i64 and every double.
    "number": "object",
    "incoming_block": OPTIONAL_INTEGER,
    "target_block": OPTIONAL_INTEGER,
    "else_block": OPTIONAL_INTEGER,
    "predicate": TEXT,
    "indices": "object",
}


def functions_table(code: Code) -> pd.DataFrame:
    rows = []
    for function in code.module.functions:
        entry = code.program.entry_of(function)
        names = function.name, demangle(function.name)
        sizes = len(function.blocks), len(function.instructions)
        rows.append((*names, function.is_declaration, entry is not None, entry.stage if entry else None, *sizes))
    return from_rows(FUNCTIONS, rows)


def blocks_table(code: Code) -> pd.DataFrame:
    rows = []
    for function in code.module.definitions:
        flow = code.control_flow(function)
        for index, block in enumerate(function.blocks):
            label, size = code.printer.block_label(block), len(block.instructions)
            rows.append((function.name, index, label, size, flow.dominators.immediate[index], flow.loop_depth(index)))
    return from_rows(BLOCKS, rows)


def edges_table(code: Code) -> pd.DataFrame:
    functions = code.module.definitions
    return from_rows(EDGES, [(each.name, *edge) for each in functions for edge in code.control_flow(each).edges])


def instructions_table(content: Content) -> pd.DataFrame:
    return from_rows(INSTRUCTIONS, _instruction_rows(content))


def _instruction_rows(content: Content) -> Iterator[tuple[object, ...]]:
    code = content.shown_code
    printer = code.printer
    for function in code.module.definitions:
        for instruction, text in zip(function.instructions, printer.instruction_texts(function), strict=True):
            source = content.source_location(instruction)
            origin = instruction.origin
            yield (
                function.name,
                instruction.block.index,
                instruction.index,
                None if instruction.type is VOID else printer.value(instruction),
                printer.type(instruction.type),
                instruction.opcode,
                *(_call_columns(code, instruction) if isinstance(instruction, Call) else (None, None, None)),
                text,
                *((source.file or None, source.line) if source else (None, None)),
                *((origin, None, None) if isinstance(origin, int) else (None, *origin)),
            )


def _call_columns(code: Code, call: Call) -> tuple[str | None, str | None, str | None]:
    operation, handle = operation_of(call), code.handles.used_by(call)
    return (
        call.callee.name if isinstance(call.callee, GlobalValue) else None,
        operation.name if operation else None,
        handle.name or None if handle else None,
    )


def operands_table(code: Code) -> pd.DataFrame:
    return from_rows(OPERANDS, _operand_rows(code))


def _operand_rows(code: Code) -> Iterator[tuple[object, ...]]:
    for function in code.module.definitions:
        for instruction in function.instructions:
            operation = operation_of(instruction)
            names = [operand.name for operand in operation.operands] if operation else []
            for position, value in enumerate(instruction.operands):
                name = names[position] if position < len(names) else None
                meaning = _meaning(code, instruction, position) if isinstance(instruction, Call) and name else None
                spelling = code.printer.type(value.type), code.printer.value(value)
                definition = value.index if isinstance(value, Instruction) else None
                place = function.name, instruction.index, position
                yield *place, name, *spelling, meaning, definition, _number(value), *_immediates(instruction, position)


def _number(value: Value) -> int | float | None:
    if isinstance(value, ConstantInt):
        return value.value if value.type is I1 else value.signed
    return value.value if isinstance(value, ConstantFloat) else None


def _immediates(instruction: Instruction, position: int) -> tuple[object, ...]:
    """What an instruction says beside an operand, as the last five columns have it."""
    incoming = target = otherwise = predicate = indices = None
    if isinstance(instruction, Phi):
        incoming = _block_at(instruction.sources, position)
    elif isinstance(instruction, Terminator) and instruction.opcode == "br":
        target, otherwise = _block_at(instruction.targets, 0), _block_at(instruction.targets, 1)
    elif isinstance(instruction, Terminator) and instruction.opcode == "switch":
        block = _block_at(instruction.targets, position)
        target, otherwise = (block, None) if position else (None, block)
    elif isinstance(instruction, Compare):
        predicate = instruction.predicate
    elif isinstance(instruction, MemoryAccess):
        predicate = instruction.operation or None
    elif isinstance(instruction, AggregateAccess) and position == 0:
        indices = instruction.indices
    return incoming, target, otherwise, predicate, indices


def _block_at(blocks: list[Value], position: int) -> int | None:
    block = blocks[position] if position < len(blocks) else None
    return block.index if isinstance(block, BasicBlock) else None


def _meaning(code: Code, call: Call, position: int) -> str | None:
    operation = operation_of(call)
    if operation and position == 0:
        return operation.name
    handle = code.handles.resolve(call.operands[position])
    return handle.label if handle else operand_meaning(call, position)
