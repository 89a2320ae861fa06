"""Reads LLVM 3.7 bitcode into a Module, noting each fault and reading on."""

import threading
from functools import partial

from dxilkit.bitcode.attributes import AttributeReader
from dxilkit.bitcode.boilerplate import attribute_lists, shared_abbreviations
from dxilkit.bitcode.borrowing import StoredTypes
from dxilkit.bitcode.codes import MAGIC, BlockId
from dxilkit.bitcode.constants import ConstantReader
from dxilkit.bitcode.context import Context, characters
from dxilkit.bitcode.function import BodyReader
from dxilkit.bitcode.globals import GlobalReader
from dxilkit.bitcode.metadata import MetadataReader
from dxilkit.bitcode.record_names import METADATA_KINDS_BLOCK, NEWER_BLOCKS, STRING_TABLE_BLOCK, block_name
from dxilkit.bitcode.symbols import check_use_lists, read_symbols
from dxilkit.bitcode.type_table import TypeTableReader
from dxilkit.bitstream.bits import StreamError, next_word
from dxilkit.bitstream.reader import END_BLOCK, SUB_BLOCK, Block
from dxilkit.common.collector import collector_paused
from dxilkit.common.phrases import counted
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import BasicBlock, Instruction, OperandNamer
from dxilkit.ir.module import Function, Module
from dxilkit.ir.types import StructType
from dxilkit.ir.wording import symbol

_ONCE_ONLY = (BlockId.BLOCKINFO, BlockId.ATTRIBUTES, BlockId.ATTRIBUTE_GROUPS, BlockId.TYPES)
_AFTER_A_BODY = (BlockId.FUNCTION, BlockId.SYMBOLS, BlockId.USE_LISTS, BlockId.METADATA)


def read_module(data: bytes, operand_name: OperandNamer | None = None) -> Module:
    """Read everything but the function bodies, each of which is read on first use.

    `data` starts at the magic. `operand_name` gives a call's argument its name in a fault's message.
    Damage goes to `Module.faults`; this raises only for what is not bitcode, or is past a limit.
    """
    return ModuleReader(data, operand_name).read()


class ModuleReader:
    """A module that is a copy of another shares the `stored_types` of that one's reader, if given as `original`."""

    def __init__(self, data: bytes, operand_name: OperandNamer | None, original: StoredTypes | None = None) -> None:
        if data[: len(MAGIC)] != MAGIC:
            found = bytes(data[: len(MAGIC)]).hex(" ") or "nothing"
            message = f"this is not LLVM bitcode: it starts with {found}, not with {MAGIC.hex(' ')} ('BC')"
            raise DxilError(message, bit=0)
        self.stored_types: StoredTypes | None = None
        self._original = original
        self._context = context = Context(data)
        self._operand_name = operand_name
        self._attributes = AttributeReader(context)
        self._constants = ConstantReader(context)
        self._globals = GlobalReader(context)
        self._metadata = MetadataReader(context)
        self._module_block: Block | None = None
        self._seen: set[int] = set()
        self._bodies = 0
        self._string_table = b""
        # Bodies share the context's tables, so only one can be read at a time.
        self._reading_body = threading.RLock()

    @collector_paused()
    def read(self) -> Module:
        context = self._context
        self._read_top_level()
        self._globals.link(self._string_table)
        self._metadata.link()
        self._note_missing_bodies()
        context.record = None
        return context.module

    def _read_top_level(self) -> None:
        context, position = self._context, 8 * len(MAGIC)
        while (block := self._top_level_block(position)) is not None:
            if block.id == BlockId.MODULE and self._module_block is None:
                self._module_block = block
                context.read_block(block, self._globals.on_record, self._on_block)
                if not block.end_marker:
                    return
            elif self._module_block is None or block.id in NEWER_BLOCKS:
                context.refuse_block(block, "the bitcode")
                if block.id == STRING_TABLE_BLOCK:
                    context.read_block(block, self._on_string_table)
            else:
                break
            position = block.end or block.stated_end
        self._note_ending(position)

    def _top_level_block(self, position: int) -> Block | None:
        try:
            return self._context.stream.block_at(position)
        except StreamError:
            return None

    def _on_string_table(self, _code: int, operands: list[int]) -> None:
        self._string_table = characters(operands)

    def _note_ending(self, position: int) -> None:
        context, size = self._context, self._context.stream.size
        if self._module_block is None:
            context.module.is_partial = True
            problem = "the bitcode ends" if position + 64 > size else "what stands here is not the start of a block"
            context.note(f"{problem}, and no MODULE block has been found", bit=min(position, size))
        elif position < size and not context.module.is_partial:
            context.note(
                f"the module ends at byte {position // 8:,}, with {counted((size - position) // 8, 'byte')} left over",
                "DXC's validator refuses bits that it did not read. The bitcode's size in the program header must be "
                "exact, so any padding belongs outside it.",
                bit=position,
            )

    def _on_block(self, block: Block) -> None:
        context = self._context
        if block.id in _ONCE_ONLY and block.id in self._seen:
            message = f"the module has a second {block_name(block.id)} block; only the first is read"
            context.note(message, bit=block.bit, tolerated=block.id == BlockId.BLOCKINFO)
            return
        self._seen.add(block.id)
        match block.id:
            case BlockId.FUNCTION:
                self._defer_body(block)
            case BlockId.BLOCKINFO:
                self._read_block_info(block)
            case BlockId.ATTRIBUTE_GROUPS:
                self._read_attribute_groups(block)
            case BlockId.ATTRIBUTES:
                context.read_block(block, self._attributes.on_list)
            case BlockId.TYPES:
                self._read_types(block)
            case BlockId.CONSTANTS:
                self._constants.read(block)
            case BlockId.METADATA:
                self._metadata.read(block)
            case BlockId.SYMBOLS:
                read_symbols(context, block, [])
            case BlockId.USE_LISTS:
                check_use_lists(context, block)
            case _:
                context.refuse_block(block, "the module")
                if block.id == METADATA_KINDS_BLOCK:
                    self._metadata.read(block)

    def _read_block_info(self, block: Block) -> None:
        stream = self._context.stream
        if known := shared_abbreviations(stream, block):
            stream.shared = known
            return
        with self._context.surviving_damage(block):
            for code, _, _ in stream.block_info_entries(block):
                if code == SUB_BLOCK and block.child is not None:
                    self._context.refuse_block(block.child, "the BLOCKINFO block")

    def _read_attribute_groups(self, block: Block) -> None:
        context, module = self._context, self._module_block
        assert module is not None
        is_first = BlockId.ATTRIBUTES not in self._seen
        if is_first and (known := attribute_lists(context.stream, block, module.width)):
            context.attribute_lists[:], block.end = known
            self._seen.add(BlockId.ATTRIBUTES)
        else:
            context.read_block(block, self._attributes.on_group)

    def _read_types(self, block: Block) -> None:
        context = self._context
        if self._original and (borrowed := self._original.lend(context.stream, block)):
            context.types += borrowed
            named = (each for each in borrowed if isinstance(each, StructType) and not each.is_literal)
            context.module.structs += dict.fromkeys(named)
        else:
            self.stored_types = TypeTableReader(context).read(block)

    def _defer_body(self, block: Block) -> None:
        context, awaiting = self._context, self._globals.awaiting_bodies
        function = awaiting[self._bodies] if self._bodies < len(awaiting) else None
        self._bodies += 1
        if self._bodies > len(awaiting) and not context.module.is_partial:
            message = (
                f"this is function body {self._bodies}, but the module defines {counted(len(awaiting), 'function')}"
            )
            context.note(message, bit=block.bit)
        context.function = function
        if not self._is_boundary(block.stated_end):
            with context.surviving_damage(block):
                context.stream.find_end(block)
        context.function = None
        if function is not None:
            function.read_body = partial(self._read_body, function, block, block.end or block.stated_end)

    def _is_boundary(self, position: int) -> bool:
        """Whether what follows a body could start there."""
        module, stream = self._module_block, self._context.stream
        assert module is not None
        if position + module.width > stream.size:
            return False
        if stream.bits.fixed(position, module.width) == END_BLOCK:
            return next_word(position + module.width) in (module.stated_end, stream.size)
        try:
            following = stream.block_at(position, module.width)
        except StreamError:
            return False
        return following is not None and following.id in _AFTER_A_BODY

    def _read_body(
        self, function: Function, block: Block, limit: int, blocks: list[BasicBlock], instructions: list[Instruction]
    ) -> None:
        with self._reading_body, collector_paused():
            reader = BodyReader(self._context, self._constants, self._metadata, function, blocks, instructions)
            reader.read(block, limit, self._operand_name)

    def _note_missing_bodies(self) -> None:
        context = self._context
        is_explained = context.module.is_partial
        for function in self._globals.awaiting_bodies[self._bodies :]:
            context.module.is_partial = True
            if function is not None and not is_explained and isinstance(function.origin, int):
                context.note(f"{symbol(function)} is defined, but the module has no body for it", bit=function.origin)
