import pytest

import dxilkit
from dxilkit.bitcode.codes import BlockId, FunctionCode
from tests.support import bitcode, corpus

pytestmark = pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
SWIZZLE = corpus.path("broken/real-load-literal-swizzle")


def test_every_instruction_joins_its_record_by_bit():
    shader = dxilkit.load(corpus.path("valid/demo_pbr_ps"))
    joined = shader.instructions.merge(shader.records, on="bit", suffixes=("", "_record"))
    assert len(joined) == len(shader.instructions)
    assert set(joined[joined.opcode == "call"].name) == {"CALL"}
    assert (joined.function == joined.function_record).all()
    assert shader.records[shader.records.name == "TRIPLE"].text.item() == "dxil-ms-dx"


def test_text_has_no_records_and_no_bitstream():
    shader = dxilkit.parse(corpus.listing("valid/demo_pbr_ps"))
    assert shader.records.empty
    assert shader.records.dtypes.equals(dxilkit.load(SWIZZLE).records.dtypes)
    with pytest.raises(dxilkit.DxilError, match="read from text"):
        shader.bitstream()


def test_a_record_names_each_field_beside_its_instruction():
    view = dxilkit.load(SWIZZLE).bitstream()
    text = repr(view.record(instruction=1))
    assert text == repr(view.record(10782 + 50))
    for expected in ("@dx.op.textureLoad.f32(i32 66", "100010 000001", "argument (coord0): i64 2", "callee takes i32"):
        assert expected in text


def test_asking_for_what_is_not_there():
    view = dxilkit.load(corpus.path("broken/block-length-short")).bitstream()
    with pytest.raises(dxilkit.DxilError, match="no record covers"):
        view.record(10**9)
    with pytest.raises(dxilkit.DxilError, match="function="):
        view.record(instruction=0)
    with pytest.raises(dxilkit.DxilError, match="no instruction 99"):
        dxilkit.load(SWIZZLE).bitstream().record(instruction=99)


def test_the_tree_is_bounded_keeps_names_as_text_and_shows_a_late_fault():
    module = bitcode.module_of("valid/demo_pbr_ps")
    body = module.blocks(BlockId.FUNCTION)[0].children
    fences = [bitcode.Record(FunctionCode.FENCE, [6, 1])] * 3000 + [bitcode.Record(FunctionCode.FENCE, [0, 1])]
    body[2:2] = fences
    for symbol in module.records(BlockId.SYMBOLS):
        symbol.operands += b"<script>"
    view = dxilkit.load(bitcode.encode(module)).bitstream()
    markup = view._repr_html_()
    assert len(markup) < 100_000
    assert "notatomic" in markup
    assert "<script>" not in markup + view.record(instruction=3001)._repr_html_()
    assert "&lt;script&gt;" in markup


@pytest.mark.parametrize("name", ["broken/truncated-in-function", "broken/newer-fneg"])
def test_every_node_can_be_shown(name):
    shader = dxilkit.load(corpus.path(name))
    view = shader.bitstream()
    for bit, title in zip(shader.records.bit, shader.records.name, strict=True):
        assert repr(view.record(bit)).startswith(title)
