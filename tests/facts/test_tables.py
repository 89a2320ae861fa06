"""Facts as users get them: tables, slices, the summary, the graph and the plot."""

import json

import pytest

import dxilkit
from dxilkit.cli.main import main
from dxilkit.ir.types import I32
from tests.support import corpus, dxc
from tests.support.snippets import call, module
from tests.support.tables import rows


def hazard(name):
    return dxilkit.load(corpus.path(f"hazards/{name}"))


def uniformities(shader):
    return dict(rows(shader.values, "result", "uniformity"))


def test_each_level_has_its_cause():
    shader = dxilkit.parse(
        module(
            f"%id = {call('ThreadId', I32, component=0)}",
            f"%group = {call('GroupId', I32, component=0)}",
            f"%first = {call('WaveReadLaneFirst', I32, value='%id')}",
            f"%lanes = {call('WaveGetLaneCount')}",
            "%of_group = add i32 %group, %lanes",
            "%of_wave = add i32 %of_group, %first",
            "%of_thread = add i32 %of_wave, %id",
            "%column = udiv i32 %id, 8",
            profile="cs_6_0",
        )
    )
    facts = {name: tuple(rest) for name, *rest in rows(shader.values, "result", "uniformity", "cause")}
    assert facts["%n"] == ("constant", None)
    assert facts["%lanes"] == ("dispatch", 4)
    assert [facts[f"%of_{name}"] for name in ("group", "wave", "thread")] == [("group", 2), ("wave", 3), ("varying", 1)]
    assert facts["%column"][0] == "group"
    assert "SV_DispatchThreadID.x" in shader.values["reason"].iloc[-2]


def test_a_counter_varies_only_after_its_divergent_loop():
    shader = dxilkit.parse(
        module(
            f"%id = {call('ThreadId', I32, component=0)}",
            "br label %head",
            "head:",
            "%i = phi i32 [ 0, %0 ], [ %next, %head ]",
            "%steady = mul i32 %n, 2",
            "%next = add i32 %i, 1",
            "%go = icmp ult i32 %next, %id",
            "br i1 %go, label %head, label %exit",
            "exit:",
            "%after = add i32 %i, 1",
            "%invariant = add i32 %steady, 1",
            profile="cs_6_0",
        )
    )
    found = uniformities(shader)
    assert [found[name] for name in ("%i", "%after", "%invariant")] == ["dispatch", "varying", "constant"]
    assert rows(shader.loops, "trip_count", "is_divergent") == [(None, True)]


def test_each_call_has_the_uniformity_of_its_own_arguments():
    shader = dxilkit.parse(
        module(
            f"%id = {call('ThreadId', I32, component=0)}",
            f"%group = {call('GroupId', I32, component=0)}",
            "%a = call i32 @twice(i32 %id)",
            "%b = call i32 @twice(i32 %group)",
            "%c = call i32 @elsewhere(i32 1)",
            profile="lib_6_3",
            tail="define internal i32 @twice(i32 %x) {\n%y = shl i32 %x, 1\nret i32 %y\n}\ndeclare i32 @elsewhere(i32)",
        )
    )
    found = uniformities(shader)
    assert [found[name] for name in ("%a", "%b", "%c", "%y")] == ["varying", "group", "varying", "varying"]
    assert rows(shader.values.query("result == '%y'"), "cause_function", "cause") == [("main", 1)]


def test_loops_globals_and_costs():
    shader = hazard("shared_no_barrier-ok")
    assert rows(shader.loops, "depth", "blocks", "trip_count", "is_divergent", "samples") == [(1, 3, 7, False, 0)]
    assert rows(shader.globals, "name", "address_space", "storage", "size") == [("best", 3, "groupshared", 512)]
    assert rows(shader.costs, "entry", "groupshared_bytes", "scratch_bytes", "divergent_branches") == [
        ("main", 512, 0, 2)
    ]
    marching = hazard("derivative_divergent-ok")
    assert rows(marching.loops, "trip_count", "max_trip_count", "is_divergent", "samples") == [(None, 32, True, 1)]


def test_line_costs_add_up_to_the_entrys():
    shader = hazard("derivative_divergent-ok")
    lines, counts = shader.line_costs, ["instructions", "samples", "divergent_branches"]
    assert list(lines[counts].sum()) == list(shader.costs[counts].iloc[0])
    assert lines["peak_live"].max() == shader.costs["peak_live"][0] == shader.values["live"].max()
    assert list(lines.query("samples > 0")["source_line"]) == [10, 15]


@dxc.needs_dxc
def test_scratch_counts_local_and_static_arrays_but_no_tables():
    source = """static float kept[16]; static const float table[4] = {1, 3, 7, 9};
        float main(uint i : I, uint j : J) : SV_Target {
            float own[256]; own[i] = 1; own[j] = 2; kept[i] = 5;
            return own[i + j] + kept[j] + table[j]; }"""
    assert dxilkit.load(dxc.compile_hlsl(source, "-T", "ps_6_0")).costs["scratch_bytes"][0] == 1024 + 64


def test_slices_follow_data_memory_and_branches():
    shader = hazard("derivative_divergent-ok")
    assert set(shader.slice(output="sv_target0.W")["resource"].dropna()) == {"Look", "tint", "relief", "wrap"}
    assert list(shader.slice(output="SV_Target.yx")["dx_op"].dropna()).count("StoreOutput") == 2
    affected = shader.slice(field="Look.useTint")
    assert "relief" not in set(affected["resource"].dropna())
    assert list(affected["dx_op"].fillna("")).count("StoreOutput") == 4
    assert shader.slice(resource="t1").equals(shader.slice(resource="tint", forward=True))
    shared = hazard("shared_no_barrier")
    assert "source" in set(shared.slice(resource="target")["resource"].dropna())
    assert "TextureStore" in set(shared.slice(resource="source")["dx_op"].dropna())


def test_forward_and_backward_slices_mirror_each_other():
    shader = hazard("barrier_shared_flag-ok")
    numbers = list(shader.values["instruction"])
    feeds = {(a, b) for b in numbers for a in shader.slice(value=b)["instruction"] if a in numbers}
    assert feeds == {
        (a, b) for a in numbers for b in shader.slice(value=a, forward=True)["instruction"] if b in numbers
    }
    assert len(numbers) < len(feeds) < len(numbers) ** 2 / 2


def test_a_slice_tells_the_parts_of_a_field_apart():
    shader = hazard("undef_value-ok")
    assert "Dot3" in set(shader.slice(field="lamp[2].x")["dx_op"].dropna())
    assert "Dot3" not in set(shader.slice(field="lamp.w")["dx_op"].dropna())


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({}, TypeError, "exactly one"),
        ({"output": "SV_Target", "value": 1}, TypeError, "exactly one"),
        ({"field": 3}, TypeError, "by its name"),
        ({"output": "SV_Target1"}, dxilkit.DxilError, "Try SV_Target"),
        ({"output": "SV_Target.q"}, dxilkit.DxilError, "components are xyzw"),
        ({"field": "useTin"}, dxilkit.DxilError, "Try useTint"),
        ({"resource": "t9"}, dxilkit.DxilError, "no resource 't9'"),
        ({"value": "%nothing"}, dxilkit.DxilError, "no value"),
        ({"value": -1}, dxilkit.DxilError, "no instruction -1"),
    ],
)
def test_a_slice_of_what_is_not_there_is_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        hazard("derivative_divergent-ok").slice(**arguments)


@pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
def test_nothing_is_stated_about_a_damaged_function():
    shader = dxilkit.parse(module("%x = add i32 %n, %missing"))
    assert set(rows(shader.values, "uniformity", "low", "live")) == {(None, None, None)}
    assert rows(shader.costs, "peak_live", "divergent_branches") == [(None, None)]
    for refused in (lambda: shader.slice(value="%x"), shader.plot_live, lambda: shader.cfg(shade="live")):
        with pytest.raises(dxilkit.DxilError, match="damaged"):
            refused()


def test_the_graph_marks_divergence_and_shades_live_values():
    shader = hazard("shared_no_barrier-ok")
    text, html = repr(shader.cfg(shade="live")), shader.cfg(shade="live")._repr_html_()
    assert (text.count("diverges"), text.count("some lanes")) == (2, 2)
    assert f"{shader.costs['peak_live'][0]} live" in text
    assert html.count("dk-under-divergent dk-shaded dk-shade-") == 2
    assert "not registers" in html
    assert "diverges" not in repr(hazard("shared_own_slot-ok").cfg())
    with pytest.raises(ValueError, match="live"):
        shader.cfg(shade="heat")


def test_the_plot_shows_the_live_values():
    shader = hazard("derivative_divergent-ok")
    ax = shader.plot_live()
    assert max(ax.lines[0].get_ydata()) == shader.costs["peak_live"][0]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["in a loop", "sample", "divergent branch"]


def test_the_summary_and_info_have_the_costs_and_say_what_they_are(capsys):
    path = str(corpus.path("hazards/shared_no_barrier"))
    assert "groupshared bytes</span> 1,024" in dxilkit.load(path)._repr_html_()
    main(["info", path])
    assert "not a GPU's cycles" in capsys.readouterr().out
    main(["info", path, "--json"])
    assert json.loads(capsys.readouterr().out)["costs"][0]["groupshared_bytes"] == 1024
