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
    return module.metadata_kinds, module.faults, [function.name for function in module.functions]


@pytest.mark.parametrize(
    ("block_id", "recognise"),
    [(BlockId.BLOCKINFO, boilerplate.shared_abbreviations), (BlockId.METADATA, boilerplate.metadata_kinds)],
)
def test_a_changed_block_is_read_as_without_the_shortcut(block_id, recognise):
    block = recognised(block_id, recognise)
    # From its length field on.
    for bit in range(block.start - 32, block.stated_end, (block.stated_end - block.start) // 30):
        changed = bytearray(DATA)
        changed[bit // 8] ^= 1 << bit % 8
        with_shortcut = outcome(bytes(changed))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reader, "shared_abbreviations", lambda *_: None)
            patch.setattr(metadata, "metadata_kinds", lambda *_: None)
            assert outcome(bytes(changed)) == with_shortcut
