"""A module as bitcode, with its blocks in the order that DXC writes them."""

from collections.abc import Iterable

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId, ModuleCode
from dxilkit.bitcode.writer.constants import ValueTable
from dxilkit.bitcode.writer.function import Tables, function_block, symbol_block
from dxilkit.bitcode.writer.globals import declaration_records
from dxilkit.bitcode.writer.metadata import MetadataTable
from dxilkit.bitcode.writer.tables import AttributeTable, TypeTable
from dxilkit.bitstream.writer import BlockWriter
from dxilkit.common.collector import collector_paused
from dxilkit.errors import DxilError, Fault
from dxilkit.ir.module import Module
from dxilkit.ir.type_checks import type_problems
from dxilkit.ir.values import Value

# In this version an operand counts back from its instruction.
_VERSION = 1
_CANNOT = "the module cannot be assembled"


@collector_paused()
def write_module(module: Module) -> bytes:
    """From the `BC` magic on. Raises a DxilError for newer LLVM's IR, and for IR that DXC could not read back."""
    refuse_unless_whole(module)
    _check_types(module)
    type_ids = TypeTable()
    tables = Tables(type_ids, AttributeTable(), ValueTable(type_ids), MetadataTable(module))
    named = [*module.globals, *module.functions, *module.aliases]
    tables.values.add(named)
    constants = tables.values.add_constants([*_constants_of_globals(module), *tables.metadata.values])
    declarations = declaration_records(module, tables)
    bodies = [function_block(function, tables) for function in module.definitions]
    metadata = tables.metadata.blocks(type_ids, tables.values)
    # Some readers look the types of globals and results up, though no record names them.
    type_ids.include(value.type for value in named)
    type_ids.include(each.type for function in module.definitions for each in function.instructions)

    block = BlockWriter(BlockId.MODULE)
    block.record(ModuleCode.VERSION, [_VERSION])
    block.add([*tables.attributes.blocks(), type_ids.block()])
    for record in declarations:
        block.record(*record)
    block.add([constants, *metadata, symbol_block(named, tables.values), *bodies])
    return codes.MAGIC + block.to_bytes()


def _constants_of_globals(module: Module) -> list[Value]:
    return [
        *(variable.initializer for variable in module.globals if variable.initializer is not None),
        *(alias.aliasee for alias in module.aliases),
        *(value for function in module.functions for value in function.extra_operands.values()),
    ]


def refuse_unless_whole(module: Module, more_faults: Iterable[Fault] = ()) -> None:
    """Raises for newer LLVM's IR, and for a module with damage."""
    for construct, (line, column) in module.modern_constructs.items():
        message = f"this IR has not been lowered to DXIL, so it cannot be assembled: it uses {construct}"
        raise DxilError(message, hint="Compile it to the end first; `validate()` lists more.", line=line, column=column)
    for fault in (*module.damage(), *more_faults):
        if not fault.is_tolerated:
            message = f"{_CANNOT}: {fault.message}"
            raise DxilError(
                message, hint=fault.hint, bit=fault.place.bit, line=fault.place.line, column=fault.place.column
            )
    if module.is_partial:
        raise DxilError(f"{_CANNOT}: only part of it could be read")


def _check_types(module: Module) -> None:
    for function in module.definitions:
        for instruction in function.instructions:
            for message, hint in type_problems(instruction):
                error = DxilError(f"{_CANNOT}: {message}", hint=hint, bit=instruction.bit)
                if isinstance(instruction.origin, tuple):
                    error.line, error.column = instruction.origin
                raise error
