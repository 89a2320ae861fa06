"""A function's block: its constants, instructions, locations, names and attachments."""

from collections.abc import Iterable
from dataclasses import dataclass

from dxilkit.bitcode.codes import BlockId, FunctionCode, MetadataCode, SymbolCode
from dxilkit.bitcode.writer.constants import ValueTable
from dxilkit.bitcode.writer.instructions import InstructionEncoder
from dxilkit.bitcode.writer.metadata import MetadataTable, local_value
from dxilkit.bitcode.writer.tables import AttributeTable, TypeTable
from dxilkit.bitstream.writer import BlockWriter
from dxilkit.ir import types
from dxilkit.ir.instructions import Call, Instruction, Invoke
from dxilkit.ir.metadata import DINode, MetadataOperand
from dxilkit.ir.module import Function, GlobalValue
from dxilkit.ir.names import encode
from dxilkit.ir.values import Argument, Value


@dataclass(frozen=True)
class Tables:
    types: TypeTable
    attributes: AttributeTable
    values: ValueTable
    metadata: MetadataTable


def function_block(function: Function, tables: Tables) -> BlockWriter:
    operands = _operands(function)
    results = [each for each in function.instructions if each.type is not types.VOID]
    values = ValueTable(tables.types, tables.values)
    values.add(function.arguments)
    constants = values.add_constants(operands)
    encoder = InstructionEncoder(tables.types, tables.attributes, values, first_id=values.count)
    values.add(results)

    block = BlockWriter(BlockId.FUNCTION)
    block.record(FunctionCode.DECLAREBLOCKS, [len(function.blocks)])
    block.add([constants, _number_metadata_operands(operands, values, tables)])
    last_location = None
    for instruction in function.instructions:
        block.record(*encoder.encode(instruction))
        if instruction.location is None:
            continue
        if instruction.location is last_location:
            block.record(FunctionCode.DEBUG_LOC_AGAIN)
        else:
            last_location = instruction.location
            block.record(FunctionCode.DEBUG_LOC, _location(last_location, tables.metadata))
    names = symbol_block([*function.arguments, *results], values)
    for basic_block in function.blocks:
        if basic_block.name:
            names.record(SymbolCode.BBENTRY, [basic_block.index, *encode(basic_block.name)])
    block.add([names, _attachments(function, tables.metadata)])
    return block


def symbol_block(named: Iterable[Argument | Instruction | GlobalValue], values: ValueTable) -> BlockWriter:
    block = BlockWriter(BlockId.SYMBOLS)
    for value in named:
        if value.name:
            block.record(SymbolCode.ENTRY, [values[value], *encode(value.name)])
    return block


def _operands(function: Function) -> list[Value]:
    """Each one once."""
    found: list[Value] = []
    for instruction in function.instructions:
        found += instruction.operands
        call = instruction.call if isinstance(instruction, Invoke) else instruction
        if isinstance(call, Call):
            found.append(call.callee)
    return list(dict.fromkeys(found))


def _number_metadata_operands(operands: list[Value], values: ValueTable, tables: Tables) -> BlockWriter:
    """Enters each one's metadata id in `values`, and gives the block that wraps the function's own values."""
    block = BlockWriter(BlockId.METADATA)
    local_ids: dict[Value, int] = {}
    for operand in operands:
        if not isinstance(operand, MetadataOperand):
            continue
        local = local_value(operand)
        if local is not None and local not in local_ids:
            local_ids[local] = len(tables.metadata) + len(local_ids)
            block.record(MetadataCode.VALUE, [tables.types[local.type], values[local]])
        values[operand] = tables.metadata.id_of(operand.metadata) if local is None else local_ids[local]
    return block


def _location(location: DINode, metadata: MetadataTable) -> list[int]:
    line, column, scope, inlined_at = map(location.fields.get, ("line", "column", "scope", "inlinedAt"))
    numbers = [number if isinstance(number, int) else 0 for number in (line, column)]
    return [*numbers, metadata.optional_id(scope), metadata.optional_id(inlined_at)]


def _attachments(function: Function, metadata: MetadataTable) -> BlockWriter:
    block = BlockWriter(BlockId.ATTACHMENTS)
    if function.metadata:
        block.record(MetadataCode.ATTACHMENT, metadata.attachments(function.metadata))
    for index, instruction in enumerate(function.instructions):
        if instruction.metadata:
            block.record(MetadataCode.ATTACHMENT, [index, *metadata.attachments(instruction.metadata)])
    return block
