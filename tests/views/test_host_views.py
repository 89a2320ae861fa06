from dataclasses import replace

import pytest

import dxilkit
from dxilkit.cbuffer.repack import repack
from dxilkit.errors import DxilError
from dxilkit.views.cbuffer.repack import repack_html
from dxilkit.views.host.check import check
from dxilkit.views.host.rules import compare_rules
from dxilkit.widgets.editor import LayoutEditor
from tests.support.declared import layout


def pages(each):
    host = "struct H { char c; };"
    return [check(each, host)._repr_html_(), compare_rules(each)._repr_html_(), repack_html(each, repack(each), "")]


def test_offsets_under_other_rules():
    source = "struct S { float k; }; float a; float3 b; bool c; float w[2]; float d; float2x2 m; S s; float e;"
    comparison = compare_rules(layout(source))
    table = comparison.fields
    assert list(table["cbuffer"]) == [0, 4, 16, 32, 52, 64, 96, 100]
    assert list(table["c"]) == list(table["structured"]) == [0, 4, 16, 20, 28, 32, 48, 52]
    assert list(table["std140"]) == [0, 16, 28, 32, 64, 80, 112, 128]
    assert list(table["wgsl"]) == [0, 16, 28, 32, 64, 72, 96, 112]
    assert comparison.sizes == {"cbuffer": 104, "c": 56, "structured": 56, "std140": 144, "wgsl": 128}
    assert "no bool" in table["caveats"][2]
    assert "need padding" in table["caveats"][3]


def test_a_different_stride_alone_is_a_difference():
    assert "C: 8 bytes, first differs at w" in repr(compare_rules(layout("float w[2];")))


def test_names_stay_text():
    each = layout("float a; float4 b; float c;")
    name = '"><script>x</script>'
    each = replace(each, name=name, members=tuple(replace(member, name=name) for member in each.members))
    assert not any("<script" in page for page in pages(each))


@pytest.mark.parametrize(
    "source", ["float a; float4 w[4000]; float b;", "struct L { float a; float4 b; float c; }; L l[1300];"]
)
def test_huge_buffers_fold(source):
    for page in pages(layout(source)):
        assert len(page) < 60_000


def test_an_empty_buffer():
    assert all("Empty" in page for page in pages(layout("cbuffer Empty {}")))


def test_the_editor_redraws_and_survives_errors():
    editor = LayoutEditor("float first;")
    editor.source = "float2 a; float3 second;"
    assert list(editor.declarations.cbuffer_fields["offset"]) == [0, 16]
    assert "second" in editor._repr_mimebundle_()["text/html"]
    editor.source = "\nfloat2 <b>"
    assert "line 2" in editor._repr_mimebundle_()["text/plain"]
    assert "<b>" not in editor._repr_mimebundle_()["text/html"]
    with pytest.raises(DxilError):
        _ = editor.declarations


def test_the_repack_picture_shows_every_member_that_moved(tmp_path):
    members = "".join(f"float4x4 m{n}[3]; float gap{n};" for n in range(30))
    repacked = dxilkit.layout(f"struct L {{ float a; float4 b; float c; }}; {members} L l[9];").cbuffer().repack()
    page = repacked._repr_html_()
    assert all(page.count(f">gap{n}</text>") == 2 for n in range(30))
    assert "L before: 36 bytes" in page and "L after: 24 bytes" in page
    repacked.save(tmp_path / "a.svg")
    saved = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "Globals before" in saved and "Globals after" in saved
