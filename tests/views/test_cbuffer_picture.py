"""Gaps and their reasons, the picture in both forms, and the views."""

from itertools import combinations
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import dxilkit
from dxilkit.cbuffer.gaps import occupancy
from dxilkit.views.cbuffer.efficiency import plot_efficiency
from dxilkit.views.cbuffer.grid import Grid
from dxilkit.views.cbuffer.scene import scene_of
from dxilkit.views.cbuffer.shapes import Label, text_width
from dxilkit.views.cbuffer.svg import picture_svg
from tests.support import corpus
from tests.support.cbuffers import load, shader

STRUCTS = "struct S { float a; }; struct Big { float4 v[64]; float w; };"


def declared(members, args=()):
    return dxilkit.layout(f"{STRUCTS} cbuffer B {{ {members}; }};", args).cbuffer()


def compiled(name):
    loaded = dxilkit.load(corpus.path(name))
    return loaded.cbuffer(loaded.cbuffers["name"][0])


def grid_of(view):
    return Grid(occupancy(view._layout), view._usage, (), 200)


def svg_of(view):
    return ElementTree.fromstring(picture_svg(occupancy(view._layout), view._usage))


@pytest.mark.parametrize(
    ("members", "before", "inside", "reason"),
    [
        ("float2 a; float3 b", 8, 0, "float3 would cross the row"),
        ("float a; double b", 4, 0, "double aligns to 8 bytes"),
        ("float a; double4 b", 12, 0, "double4 is wider than a row, so it starts one"),
        ("float a; float b[3]", 12, 24, "an array starts a row; array elements start a row"),
        ("float a; S b", 12, 0, "a struct starts a row"),
        ("S b[2]", 12, 0, "array elements start a row"),
        ("float a; float3x3 b", 12, 8, "a matrix starts a row; each matrix column starts a row"),
        ("row_major float2x3 b", 0, 4, "each matrix row starts a row"),
        ("float a; min16float b", 12, 0, "a change of precision starts a row"),
        ("bool2x2 a; float b", 8, 0, "DXC shares no row with a bool matrix"),
        ("float a : packoffset(c0); float b : packoffset(c2.y)", 32, 0, "placed by packoffset"),
        ("float3 a; float b", 0, 0, None),
    ],
)
def test_each_gap_has_its_reason(members, before, inside, reason):
    view = declared(members)
    last = view.fields.to_dict("records")[-1]
    assert (last["padding_before"], last["padding_inside"], last["reason"]) == (before, inside, reason)
    assert all(part in view._repr_html_() for part in (reason or "no padding").split("; "))


def test_overlapping_bytes_are_counted_once():
    (row,) = dxilkit.load(corpus.path("reported/packoffset_overlap")).cbuffers.to_dict("records")
    assert (row["size"], row["used"], row["padding"]) == (16, 16, 0)


@pytest.mark.parametrize("members", ["float a[4096]", "float4x4 a[1024]", "Big a[60]", "float a : packoffset(c4000)"])
def test_a_large_buffer_folds_to_a_few_bands_that_cover_every_row(members):
    view = declared(members)
    bands = grid_of(view).bands
    assert len(bands) <= 12
    assert sum(band.fold.rows if band.fold else 1 for band in bands) == -(-view.size // 16)


def test_an_element_that_is_read_stays_in_view():
    view = shader("float4 a[100]", load(57)).cbuffer()
    shown = {cell.name: cell.states[0] for band in grid_of(view).bands for cell in band.cells}
    assert shown == {"a[0]": "unread", "a[1]": "unread", "a[57]": "read", "a[99]": "unread"}


def test_thousands_of_members_are_cut_short_and_counted():
    html = declared("; ".join(f"float4 m{number}" for number in range(2000)))._repr_html_()
    assert "1,800 rows" in html
    assert len(html) < 300_000


def boxes(scene):
    for label in (shape for group in scene.groups for shape in group.shapes if isinstance(shape, Label)):
        width = text_width(label.text, label.size)
        left = label.x - width * {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
        yield label.text, left, label.y - 0.8 * label.size, left + width, label.y + 0.2 * label.size


def assert_labels_are_apart(scene):
    labels = list(boxes(scene))
    for text, left, top, right, bottom in labels:
        assert 0 <= left < right <= scene.width and 0 <= top < bottom <= scene.height, text
    for one, other in combinations(labels, 2):
        assert one[3] <= other[1] or other[3] <= one[1] or one[4] <= other[2] or other[4] <= one[2], (one, other)


@pytest.mark.parametrize("name", [*corpus.names("valid/cb_*")[::4], "reported/packoffset_misaligned_struct"])
def test_no_labels_overlap_or_leave_the_picture(name):
    grid = grid_of(compiled(name))
    assert_labels_are_apart(scene_of(grid))
    assert_labels_are_apart(scene_of(grid, columns=2, has_title=True))


def test_long_names_and_many_bitfields_fit():
    long, flags = "aVeryLongNameThatNoCellCanHold" * 3, " ".join(f"uint16_t flag{bit} : 1;" for bit in range(16))
    source = f"struct {long}T {{ half {long}; {flags} }}; cbuffer {long}B {{ {long}T {long}s[90]; half {long}; }};"
    view = dxilkit.layout(source, ["-enable-16bit-types"]).cbuffer()
    assert_labels_are_apart(scene_of(grid_of(view), has_title=True))


def test_every_field_can_be_found_in_the_svg():
    view = compiled("valid/cb_bitfields")
    assert {group.get("data-field") for group in svg_of(view)} - {None} == set(view.fields["path"])


def test_a_name_stays_text():
    name = "<script>$x^$"
    view = shader("float4 a", load(0), edits=[('!"a"', f'!"{name}"'), ('!"Data"', f'!"{name}"')]).cbuffer()
    assert "<script" not in view._repr_html_()
    assert name in [text.text for text in svg_of(view).iter("text")]
    ax = view.plot(Figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert name in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("size", [(5, 4), (14, 9)])
def test_matplotlib_text_scales_with_the_axes(size):
    ax = compiled("valid/cb_struct_nested").plot(Figure(figsize=size, dpi=150).add_subplot(), compact=False)
    ax.figure.draw_without_rendering()
    extents = [text.get_window_extent().shrunk(1, 0.8) for text in ax.texts]
    assert len(extents) > 50
    assert not any(one.fully_overlaps(other) for one, other in combinations(extents, 2))


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("html", b"<!DOCTYPE")])
def test_saving_never_overwrites_unasked(tmp_path, suffix, start):
    view, path = declared("float a"), tmp_path / f"a b.{suffix}"
    view.save(path)
    assert path.read_bytes().startswith(start)
    with pytest.raises(FileExistsError):
        view.save(path)


def test_efficiency_is_a_bar_for_each_of_a_few_buffers():
    table = pd.DataFrame({"name": ["$a$", "b", "b", "c"], "size": [32, 16, 16, 64], "padding": [8, 0, 0, None]})
    ax = plot_efficiency(table, Figure().add_subplot())
    assert [bar.get_width() for bar in ax.containers[0]] == [0.75, 1]
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$a\$", "b \u00d72"]
    assert "1 buffer without reflection" in ax.get_title("left")


def test_efficiency_of_a_scan_shows_every_layout_and_names_the_worst():
    sizes = range(64, 5064)
    table = pd.DataFrame({"path": [f"out/{n}.dxil" for n in sizes], "name": "B", "size": sizes})
    ax = plot_efficiency(table.assign(padding=table["size"] - 60), Figure().add_subplot())
    assert len(ax.collections[0].get_offsets()) + len(ax.lines) == 5000
    assert ax.get_legend().get_texts()[0].get_text() == "B (5063.dxil): 5,003 B"


def test_efficiency_of_nothing():
    assert "No buffer" in dxilkit.layout("").plot_efficiency(Figure().add_subplot()).get_title("left")


def test_choosing_a_buffer_lists_the_names():
    two = dxilkit.layout("cbuffer A { float a; }; cbuffer B { float b; };")
    assert two.cbuffer("B").fields["path"].tolist() == ["b"]
    for name in (None, "C"):
        with pytest.raises(dxilkit.DxilError, match="'A', 'B'"):
            two.cbuffer(name)
    with pytest.raises(dxilkit.DxilError, match="no constant buffer"):
        dxilkit.sample("blur").cbuffer()


def test_repacking_gives_another_view():
    view = declared("float a; float4 b; float3 c")
    repacked = view.repack()
    assert (view.size, repacked.size, repacked.to_dtype().itemsize) == (44, 32, 32)
    assert "cbuffer B" in repr(repacked) and "repacked" in repacked._repr_html_()


ENGINE = "; ".join(
    [
        *(f"float4x4 matrix{n}" for n in range(6)),
        *(f"float3 vector{n}; float2 pair{n}" for n in range(10)),
        "float3x3 normal; float after; Big big[4]; float weights[9]; float last",
    ]
)


def drawn_texts(ax):
    ax.figure.draw_without_rendering()
    return {text.get_text(): text.get_fontsize() for text in ax.texts}


def test_a_large_buffer_is_legible_on_a_slide():
    ax = declared(ENGINE).plot()
    texts, (width, height) = drawn_texts(ax), ax.figure.get_size_inches()
    pyplot.close(ax.figure)
    assert width <= 13.34 and height <= 7.51
    assert min(texts[name] for name in ("matrix5", "vector9", "after", "big", "last")) >= 7.5
    assert {"c0\u20133", "c44\u201346", "Big[4], 36 B padding"} <= texts.keys()


@pytest.mark.parametrize("size", [(13, 5), (6, 11)])
def test_a_plot_fills_axes_of_any_shape(size):
    ax = declared(ENGINE).plot(Figure(figsize=size).add_axes((0, 0, 1, 1)))
    assert drawn_texts(ax)["vector9"] >= 7
    extents = [text.get_window_extent().shrunk(1, 0.8) for text in ax.texts]
    assert not any(one.fully_overlaps(other) for one, other in combinations(extents, 2))


@pytest.mark.parametrize("compact", [False, True])
def test_a_plot_of_some_rows_says_that_it_leaves_out_the_rest(compact):
    view = declared(ENGINE)
    texts = drawn_texts(view.plot(Figure(figsize=(9, 6)).add_subplot(), compact=compact, rows=range(20, 26)))
    assert {"matrix5", "vector0", "pair0", "not drawn"} <= texts.keys()
    assert not {"matrix4", "vector1"} & texts.keys()
    with pytest.raises(ValueError, match="rows must be"):
        view.plot(Figure().add_subplot(), rows=range(900, 901))


def test_the_compact_form_hides_no_member_that_sits_in_an_array():
    view = declared("float a[9] : packoffset(c0); float inside : packoffset(c4.y)")
    assert "inside" in drawn_texts(view.plot(Figure(figsize=(9, 6)).add_subplot(), compact=True))


def test_an_element_has_no_registers_and_folds_arrays_that_start_inside_a_row():
    view = dxilkit.layout("struct S { float a; float2 b[41]; float c; }; StructuredBuffer<S> s;").buffer()
    texts = [text.text for text in svg_of(view).iter("text")]
    assert {"a", "b[0]", "b[1] \u2026 b[39]", "b[40]", "c"} <= set(texts)
    assert "c0" not in texts


def test_written_components_are_marked():
    svg = svg_of(dxilkit.sample("meshlet_cull").buffer("Survivors"))
    assert svg.findall("g[@data-field='meshlet']/path[@class='cb-written']")
    assert not svg_of(dxilkit.sample("meshlet").buffer("Survivors")).findall("g/path[@class='cb-written']")
