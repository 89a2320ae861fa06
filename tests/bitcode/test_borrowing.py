"""A reflection module takes its types from the shader's own, and only where they are the same."""

import pytest

from dxilkit.bitcode.codes import BlockId
from dxilkit.bitcode.reader import ModuleReader
from dxilkit.bitstream.reader import SUB_BLOCK, Bitstream
from dxilkit.errors import DxilError
from tests.support import bitcode, corpus


def read(data, original=None):
    reader = ModuleReader(data, None, original)
    return reader.read(), reader.stored_types


def outcome(data, original):
    try:
        module, _ = read(data, original)
    except DxilError as error:
        return error.message
    structs = [f"{struct} = {struct.spell_body(str)}" for struct in module.structs]
    return structs, [str(function.value_type) for function in module.functions], module.faults


def shader_and_reflection(name):
    container = corpus.container(f"valid/{name}")
    return read(bitcode.bitcode_of(container)), bitcode.bitcode_of(container, "STAT")


def test_the_same_types_are_shared():
    (shader, types), reflection = shader_and_reflection("demo_pbr_ps")
    assert read(reflection, types)[0].structs == shader.structs != []
    assert outcome(reflection, types) == outcome(reflection, None)


def test_the_types_of_another_shader_are_not():
    (_, types), _ = shader_and_reflection("minimal_cs")
    _, reflection = shader_and_reflection("demo_pbr_ps")
    assert outcome(reflection, types) == outcome(reflection, None)


@pytest.mark.parametrize("edge", ["start", "middle", "end"])
def test_a_changed_table_is_read_as_without_them(edge):
    (_, types), reflection = shader_and_reflection("demo_pbr_ps")
    stream = Bitstream(reflection)
    module = stream.block_at(32)
    blocks = [module.child for code, _, _ in stream.entries(module) if code == SUB_BLOCK]
    (table,) = [block for block in blocks if block.id == BlockId.TYPES]
    bits = {
        "start": range(table.start - 32, table.start + 320, 3),
        "middle": range(table.start + 320, table.stated_end, 61),
        "end": range(table.stated_end - 64, table.stated_end),
    }
    for bit in bits[edge]:
        changed = bitcode.flipped(reflection, bit)
        assert outcome(changed, types) == outcome(changed, None)
