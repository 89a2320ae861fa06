"""The usual things that a check is `over`. Instructions come from one shared walk."""

from collections.abc import Callable

from dxilkit.container.file import Container
from dxilkit.dxil.model import Program
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function, Module
from dxilkit.validation.context import Context


def the_container(ctx: Context) -> list[Container]:
    return [] if ctx.container is None else [ctx.container]


def the_module(ctx: Context) -> list[Module]:
    return [ctx.module]


def the_program(ctx: Context) -> list[Program]:
    return [ctx.program]


def definitions(ctx: Context) -> list[Function]:
    return ctx.module.definitions


def shader_functions(ctx: Context) -> list[Function]:
    """Entry points and patch constant functions."""
    program = ctx.program
    return [each for each in ctx.module.definitions if program.entry_of(each) or program.hull_entries_of(each)]


def instructions(*opcodes: str) -> Callable[[Context], list[Instruction]]:
    return lambda ctx: [found for opcode in opcodes for found in ctx.index.by_opcode.get(opcode, ())]


def operations(*names: str) -> Callable[[Context], list[Call]]:
    """Calls of the named DXIL operations that have the right number of arguments."""
    return lambda ctx: ctx.index.calls(*names)


def with_attachments(ctx: Context) -> list[Instruction]:
    """The instructions that have metadata other than `!dbg`."""
    return [each for inventory in ctx.inventories.values() for each in inventory.with_attachments]
