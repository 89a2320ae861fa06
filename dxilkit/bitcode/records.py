"""The bitstream as it is stored: a tree of blocks, abbreviations and records, with their names."""

import contextlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from dxilkit.bitcode.codes import MAGIC, BlockId, ModuleCode, SymbolCode
from dxilkit.bitcode.context import BadRecord, Context, text
from dxilkit.bitcode.record_layouts import text_start
from dxilkit.bitcode.record_names import block_name, record_name
from dxilkit.bitcode.type_table import TypeTableReader
from dxilkit.bitstream.abbreviations import Abbreviation
from dxilkit.bitstream.bits import StreamError
from dxilkit.bitstream.reader import (
    DEFINITION,
    FIRST_ABBREVIATION,
    SUB_BLOCK,
    TOP_LEVEL_WIDTH,
    Bitstream,
    Block,
)
from dxilkit.common.collector import collector_paused
from dxilkit.errors import DxilError
from dxilkit.ir.types import Type

_MAX_BROKEN_BLOCKS = 20
_GLOBALS = (ModuleCode.GLOBALVAR, ModuleCode.FUNCTION, ModuleCode.ALIAS)


@dataclass(slots=True, eq=False)
class Node:
    """`kind` is "block", "record", "abbreviation", "end" (a block's end marker) or "unreadable".

    It covers the bits from `bit` up to `end`. `code` is a block's id or a record's code. `abbreviation` is the one
    that a record uses or a definition defines, and `abbreviation_id` its number; 3 means none. Only a block has
    `children` and a `width` for their abbreviation ids. `note` is a body's function, or why bits are unreadable.
    """

    kind: str
    name: str
    bit: int
    end: int
    parent: "Node | None"
    code: int | None = None
    operands: list[int] | None = None
    abbreviation_id: int | None = None
    abbreviation: Abbreviation | None = None
    children: "list[Node] | None" = field(default=None, repr=False)
    width: int = 0
    note: str = ""

    @property
    def bits(self) -> int:
        return self.end - self.bit

    @property
    def id_width(self) -> int:
        return self.parent.width if self.parent else TOP_LEVEL_WIDTH

    @property
    def string_start(self) -> int | None:
        """The position from which a record's operands are characters."""
        if self.kind != "record" or self.parent is None:
            return None
        return text_start(self.parent.code, self.code)

    def operand_text(self, limit: int = 200) -> str:
        """The operands, or what stands in their place, in about `limit` characters at most."""
        if self.kind == "abbreviation":
            return f"[{self.abbreviation}]"
        if self.operands is None:
            return self.note[:limit]
        start = self.string_start
        numbers = self.operands[:start]
        parts = [*map(str, numbers[: limit // 5]), *["..."] * (len(numbers) > limit // 5)]
        if start is not None:
            characters = self.operands[start : start + limit + 1]
            parts.append(f'"{text(characters[:limit])}"{"..." * (len(characters) > limit)}')
        return ", ".join(parts)


class RecordTree:
    """Where a block cannot be read to its end, the rest of it is one "unreadable" node."""

    def __init__(self, bitcode: bytes) -> None:
        if bitcode and bitcode[: len(MAGIC)] != MAGIC:
            raise DxilError("this is not LLVM bitcode: it does not start with the 'BC' magic", bit=0)
        self.stream = Bitstream(bitcode)
        self.roots: list[Node] = []
        self._broken_blocks = 0
        with collector_paused():
            self._read_top_level()
        self._module = next((root.children or [] for root in self.roots if root.code == BlockId.MODULE), [])
        self._name_bodies()

    def walk(self) -> Iterator[tuple[Node, int]]:
        """Every node in the order of its bits, with its depth."""
        open_blocks = [iter(self.roots)]
        while open_blocks:
            for node in open_blocks[-1]:
                yield node, len(open_blocks) - 1
                if node.children:
                    open_blocks.append(iter(node.children))
                    break
            else:
                open_blocks.pop()

    def find(self, bit: int) -> Node | None:
        """The innermost node that covers the bit."""
        found, nodes = None, self.roots
        while (
            nodes
            and (position := bisect_right(nodes, bit, key=lambda node: node.bit))
            and bit < nodes[position - 1].end
        ):
            found = nodes[position - 1]
            nodes = found.children or []
        return found

    @cached_property
    def types(self) -> list[Type]:
        """The type table, which operands refer to by number."""
        context = Context(b"")
        reader = TypeTableReader(context)
        for record in self._records_of(BlockId.TYPES):
            with contextlib.suppress(BadRecord):
                reader.on_record(record.code or 0, record.operands or [])
        return context.types

    def _records_of(self, block_id: int) -> list[Node]:
        block = next((node for node in self._module if node.children and node.code == block_id), None)
        return [node for node in block.children or () if node.kind == "record"] if block else []

    def _read_top_level(self) -> None:
        position, size = 8 * len(MAGIC), self.stream.size
        with contextlib.suppress(StreamError):
            while position < size and (block := self.stream.block_at(position)):
                self.roots.append(self._read_block(block, None))
                position = block.end
        if position < size:
            self.roots.append(Node("unreadable", "LEFT_OVER", position, size, None, note="no block starts here"))

    def _read_block(self, block: Block, parent: Node | None) -> Node:
        """The stream's limit on nesting bounds the recursion."""
        children: list[Node] = []
        node = Node("block", block_name(block.id), block.bit, 0, parent, block.id, children=children, width=block.width)
        try:
            self._read_children(block, node, children)
            children.append(Node("end", "END_BLOCK", block.end_marker, block.end, node))
        except StreamError as error:
            self._broken_blocks += 1
            size, start = self.stream.size, max(error.bit or 0, block.start)
            can_go_on = start < block.stated_end <= size and self._broken_blocks <= _MAX_BROKEN_BLOCKS
            block.end = block.stated_end if can_go_on else size
            if start < block.end:
                children.append(Node("unreadable", "UNREADABLE", start, block.end, node, note=error.message))
        node.end = following = block.end
        for child in reversed(children):
            child.end, following = following, child.bit
        return node

    def _read_children(self, block: Block, node: Node, children: list[Node]) -> None:
        stream, is_info = self.stream, block.id == BlockId.BLOCKINFO
        entries = stream.block_info_entries(block) if is_info else stream.entries(block, with_definitions=True)
        names: dict[int, str] = {}
        for code, operands, bit in entries:
            if code == SUB_BLOCK and block.child is not None:
                children.append(self._read_block(block.child, node))
            elif code == DEFINITION:
                # In BLOCKINFO its number depends on the block that it is for.
                number = None if is_info else len(block.abbreviations) - 1 + FIRST_ABBREVIATION
                children.append(
                    Node("abbreviation", "DEFINE_ABBREV", bit, 0, node, None, None, number, block.abbreviations[-1])
                )
            else:
                number = stream.bits.fixed(bit, block.width)
                used = block.abbreviations[number - FIRST_ABBREVIATION] if number >= FIRST_ABBREVIATION else None
                name = names.get(code) or names.setdefault(code, record_name(block.id, code))
                children.append(Node("record", name, bit, 0, node, code, operands, number, used))

    def _name_bodies(self) -> None:
        symbols = [node.operands for node in self._records_of(BlockId.SYMBOLS) if node.code == SymbolCode.ENTRY]
        names = {operands[0]: text(operands[1:]) for operands in symbols if operands}
        declared = [node for node in self._module if node.kind == "record" and node.code in _GLOBALS]
        defined = [
            number
            for number, node in enumerate(declared)
            if node.code == ModuleCode.FUNCTION and (node.operands or [])[2:3] == [0]
        ]
        bodies = [node for node in self._module if node.kind == "block" and node.code == BlockId.FUNCTION]
        for number, body in zip(defined, bodies, strict=False):
            body.note = names.get(number, "")
