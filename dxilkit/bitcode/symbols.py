"""SYMBOLS and USE_LISTS blocks."""

from dxilkit.bitcode.codes import BlockId, SymbolCode, UseListCode
from dxilkit.bitcode.context import Context, require, text
from dxilkit.bitstream.reader import Block
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.module import GlobalValue
from dxilkit.ir.values import Argument
from dxilkit.ir.wording import brief


def read_symbols(context: Context, block: Block, basic_blocks: list[BasicBlock]) -> None:
    owners: dict[str, object] = {}

    def on_record(code: int, operands: list[int]) -> None:
        if code not in (SymbolCode.ENTRY, SymbolCode.BBENTRY):
            context.ignore_record(BlockId.SYMBOLS, code)
            return
        require(operands, 1, None, "a symbol's", "an id and a name")
        number, name = operands[0], text(operands[1:])
        what, table = ("value", context.values) if code == SymbolCode.ENTRY else ("block", basic_blocks)
        if number >= len(table):
            context.note_missing(what, number, len(table), f"the symbol '{brief(name)}'")
        elif isinstance(value := table[number], (GlobalValue, Instruction, BasicBlock, Argument)):
            stem, suffix = name, len(owners)
            while name and owners.setdefault(name, value) is not value:
                context.note_once(f"two values are named '{brief(stem)}'; DXC renames the second", tolerated=True)
                name, suffix = f"{stem}{suffix}", suffix + 1
            value.name = name

    context.read_block(block, on_record)


def check_use_lists(context: Context, block: Block) -> None:
    """They order LLVM's lists of uses, which the IR does not keep."""

    def on_record(code: int, operands: list[int]) -> None:
        if code in (UseListCode.DEFAULT, UseListCode.BB):
            require(operands, 3, None, "a use list's", "the order of two or more uses, then the value")
        else:
            context.ignore_record(BlockId.USE_LISTS, code)

    context.read_block(block, on_record)
