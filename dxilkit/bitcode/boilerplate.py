"""The blocks that a compiler writes alike in most of its modules, each read once in a process.

Only a faultless block is taken from here. For any other these give None, and the usual reader says what is wrong.
"""

from functools import lru_cache

from dxilkit.bitcode.attributes import AttributeReader
from dxilkit.bitcode.codes import BlockId, MetadataCode
from dxilkit.bitcode.context import Context, text
from dxilkit.bitstream.abbreviations import Abbreviation
from dxilkit.bitstream.reader import SUB_BLOCK, UNABBREVIATED, Bitstream, Block
from dxilkit.errors import DxilError
from dxilkit.ir.attributes import AttributeList

# DXC's have about 100 and 400 bytes. BLOCKINFO varies with the number of bits in a type's id.
_MAX_BYTES = 1024
_MAX_VARIANTS = 64
# The width of its abbreviation ids, and the first byte of a KIND record.
_KINDS_WIDTH = 3
_KINDS_START = bytes([UNABBREVIATED | MetadataCode.KIND << _KINDS_WIDTH])


def shared_abbreviations(stream: Bitstream, block: Block) -> dict[int, list[Abbreviation]] | None:
    """What a BLOCKINFO block defines, which must not be changed."""
    return _abbreviations_in(_content(stream, block), block.width)


def metadata_kinds(stream: Bitstream, block: Block) -> dict[int, str] | None:
    """The names by id, if this METADATA block holds nothing else. They must not be changed."""
    if block.width != _KINDS_WIDTH or block.id in stream.shared:
        return None
    content = _content(stream, block)
    return _kinds_in(content) if content.startswith(_KINDS_START) else None


def attribute_lists(stream: Bitstream, groups: Block, outer_width: int) -> tuple[list[AttributeList], int] | None:
    """Those of the ATTRIBUTES block that follows a block of groups, and the bit at which it ends."""
    try:
        lists = stream.block_at(groups.stated_end, outer_width)
    except DxilError:
        return None
    if lists is None or lists.id != BlockId.ATTRIBUTES or groups.id in stream.shared or lists.id in stream.shared:
        return None
    found = _lists_in(_content(stream, groups), groups.width, _content(stream, lists), lists.width)
    return None if found is None else (found, lists.stated_end)


def _content(stream: Bitstream, block: Block) -> bytes:
    """Empty if the block is long or cut short."""
    is_usable = block.stated_end <= min(stream.size, block.start + 8 * _MAX_BYTES)
    return bytes(stream.bits.windows[block.start : block.stated_end : 8]) if is_usable else b""


@lru_cache(_MAX_VARIANTS)
def _abbreviations_in(content: bytes, width: int) -> dict[int, list[Abbreviation]] | None:
    stream = Bitstream(content)
    block = Block(BlockId.BLOCKINFO, 0, width, 0, stream.size)
    try:
        is_flat = all(code != SUB_BLOCK for code, _, _ in stream.block_info_entries(block))
    except DxilError:
        return None
    return stream.shared if is_flat and block.end == stream.size else None


@lru_cache(_MAX_VARIANTS)
def _kinds_in(content: bytes) -> dict[int, str] | None:
    stream = Bitstream(content)
    block = Block(BlockId.METADATA, 0, _KINDS_WIDTH, 0, stream.size)
    kinds: dict[int, str] = {}
    try:
        for code, operands, _ in stream.entries(block):
            if code != MetadataCode.KIND or len(operands) < 2 or operands[0] in kinds:
                return None
            kinds[operands[0]] = text(operands[1:])
    except DxilError:
        return None
    return kinds if block.end == stream.size else None


@lru_cache(_MAX_VARIANTS)
def _lists_in(groups: bytes, groups_width: int, lists: bytes, lists_width: int) -> list[AttributeList] | None:
    context = Context(groups + lists)
    reader, split = AttributeReader(context), 8 * len(groups)
    try:
        context.read_block(Block(BlockId.ATTRIBUTE_GROUPS, 0, groups_width, 0, split), reader.on_group)
        context.read_block(Block(BlockId.ATTRIBUTES, split, lists_width, split, context.stream.size), reader.on_list)
    except DxilError:
        return None
    return None if context.module.faults else context.attribute_lists
