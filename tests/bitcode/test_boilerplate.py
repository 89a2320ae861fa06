"""The blocks that are read once for all modules."""

import pytest

from dxilkit.bitcode import boilerplate, metadata, reader
from dxilkit.bitcode.codes import BlockId
from dxilkit.bitstream.reader import SUB_BLOCK, Bitstream
from dxilkit.errors import DxilError
from tests.support import bitcode, corpus

DATA = bitcode.bitcode_of(corpus.container("valid/demo_pbr_ps"))


def recognised(block_id, recognise):
    stream = Bitstream(DATA)
    module = stream.block_at(32)
    blocks = [module.child for code, _, _ in stream.entries(module) if code == SUB_BLOCK]
    (found,) = [block for block in blocks if block.id == block_id and recognise(stream, block)]
    return found


def outcome(data):
    try:
        module = reader.read_module(data)
    except DxilError as error:
        return error.message
    functions = [(each.name, each.attributes.function, each.attributes.parameters) for each in module.functions]
    return module.metadata_kinds, module.faults, functions


@pytest.mark.parametrize(
    ("block_id", "recognise"),
    [(BlockId.BLOCKINFO, boilerplate.shared_abbreviations), (BlockId.METADATA, boilerplate.metadata_kinds)],
)
def test_a_changed_block_is_read_as_without_the_shortcut(block_id, recognise):
    block = recognised(block_id, recognise)
    # From its length field on.
    for bit in range(block.start - 32, block.stated_end, (block.stated_end - block.start) // 30):
        changed = bitcode.flipped(DATA, bit)
        with_shortcut = outcome(changed)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reader, "shared_abbreviations", lambda *_: None)
            patch.setattr(metadata, "metadata_kinds", lambda *_: None)
            assert outcome(changed) == with_shortcut


def test_changed_attributes_are_read_as_without_the_shortcut():
    groups = recognised(BlockId.ATTRIBUTE_GROUPS, lambda stream, block: boilerplate.attribute_lists(stream, block, 3))
    _, end = boilerplate.attribute_lists(Bitstream(DATA), groups, 3)
    for bit in range(groups.start - 32, end, 3):
        changed = bitcode.flipped(DATA, bit)
        with_shortcut = outcome(changed)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reader, "attribute_lists", lambda *_: None)
            assert outcome(changed) == with_shortcut
