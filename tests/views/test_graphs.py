import itertools
import os
import sys
from xml.etree import ElementTree

import pytest

import dxilkit
from dxilkit.views.graphs import layout as graph_layout
from dxilkit.views.graphs.blocks import BlockGraph, Style
from tests.support import corpus
from tests.support.ir_samples import HOSTILE, NESTED_LOOPS, chain, hostile_names, with_functions

SVG = "{http://www.w3.org/2000/svg}"


def block_graph(text, **style):
    code = dxilkit.parse(text)._content.shown_code
    return BlockGraph(code, code.functions["f"], Style(**style))


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def overlap(a, b):
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height


def test_picture_has_instructions_labels_and_loops():
    shown = texts(dxilkit.parse(NESTED_LOOPS).cfg("f").to_svg())
    wanted = {"br label %outer", "false", "true (back)", "case 1, 2 (back)", "default", "loop %inner", "unreachable"}
    assert wanted <= set(shown)


def test_a_loop_frames_just_its_blocks_and_arrows_end_at_their_targets():
    graph = block_graph(NESTED_LOOPS).whole()
    geometry = graph_layout.lay_out(graph)
    assert geometry.note == ""
    inside = {
        loop: [key for key, box in geometry.nodes.items() if overlap(box, frame)]
        for loop, frame in geometry.groups.items()
    }
    assert inside == {1: [1, 2, 3], 2: [2]}
    for position, link in enumerate(graph.links):
        x, y = geometry.routes[position].tip
        assert overlap(graph_layout.Box(x - 3, y - 3, 6, 6), geometry.nodes[link.target]), link


def test_irreducible_edge_is_named():
    view = dxilkit.load(corpus.path("rules/FlowReducible-a")).cfg()
    assert "irreducible" in repr(view)
    assert any("irreducible" in text for text in texts(view.to_svg()))


def test_folding_opens_only_the_loops_around_the_focus():
    def kinds(focus):
        nodes = block_graph(NESTED_LOOPS, folds_loops=True, focus=focus).whole().nodes
        return {key: node.kind == "folded" for key, node in nodes.items()}

    assert kinds(0) == {0: False, 1: True, 4: False, 5: False}
    assert kinds(1) == {0: False, 1: False, 2: True, 3: False, 4: False, 5: False}


def test_dominator_tree():
    links = block_graph(NESTED_LOOPS, is_dominator_tree=True).whole().links
    assert [(link.source, link.target) for link in links] == [(0, 1), (1, 2), (2, 3), (3, 4)]


def test_a_huge_function_is_drawn_around_the_focus_but_saved_whole():
    graph, left_out = block_graph(chain(1000), focus=500).bounded()
    assert 500 in graph.nodes and len(graph.nodes) < 100
    assert "1,001 blocks nearest %b500" in left_out
    view = dxilkit.parse(chain(1000)).cfg("f")
    assert len(view._repr_html_()) < 100_000
    assert len(repr(view).splitlines()) < 70
    assert view.to_dot().count(" -> ") == 1999


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_names_stay_text(name):
    pygraphviz = pytest.importorskip("pygraphviz")
    shader = dxilkit.parse(hostile_names())
    for view in (shader.cfg(name), shader.listing(name)):
        assert "<script" not in view._repr_html_() and "<img" not in view._repr_html_()
    view = shader.call_graph()
    shown = name.replace("\n", " ")
    assert shown in texts(view.to_svg())
    reread = pygraphviz.AGraph(string=view.to_dot())
    assert len(reread.nodes()) == len(HOSTILE) + 1
    assert any(text.startswith(shown) for text in texts(reread.draw(format="svg", prog="dot")))


def test_save(tmp_path):
    view, target = dxilkit.sample("mandelbrot").cfg(), tmp_path / "a b.svg"
    view.save(tmp_path / "a.dot")
    assert (tmp_path / "a.dot").read_text(encoding="utf-8").startswith("digraph")
    target.write_text("mine")
    with pytest.raises(FileExistsError):
        view.save(target)
    assert target.read_text() == "mine"
    view.save(target, overwrite=True)
    assert "loop %17" in texts(target.read_bytes())
    with pytest.raises(ValueError, match=r"\.svg, \.dot or \.gv"):
        view.save(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (None, "not installed"),
        ("raise SystemExit(1)", "could not lay"),
        ("import time; time.sleep(60)", "took more than"),
    ],
)
def test_without_graphviz_the_blocks_stand_in_one_column(monkeypatch, program, reason):
    monkeypatch.setattr(graph_layout, "_commands", lambda: ((sys.executable, "-c", program),) if program else ())
    graph, _ = block_graph(chain(400), focus=200).bounded()
    geometry = graph_layout.lay_out(graph, time_limit=0.2 if reason == "took more than" else 60)
    assert reason in geometry.note
    assert geometry.nodes.keys() == graph.nodes.keys() and len(geometry.routes) == len(graph.links)
    assert not any(overlap(a, b) for a, b in itertools.combinations(geometry.nodes.values(), 2))


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for dot is a shell script")
def test_system_dot_is_tried_first_and_a_broken_one_is_passed_over(monkeypatch, tmp_path):
    pytest.importorskip("pygraphviz")
    (tmp_path / "dot").write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\nexit 1\n")
    (tmp_path / "dot").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert graph_layout.lay_out(block_graph(NESTED_LOOPS).whole()).note == ""
    assert (tmp_path / "ran").exists()


def test_functions_are_found_by_symbol_or_display_name():
    overloads = [f'define void @"\\01?twice@@YAX{code}@Z"() {{\n  ret void\n}}' for code in "HM"]
    shader = dxilkit.parse(
        with_functions("\n".join([*overloads, 'define void @"\\01?once@@YAXXZ"() {\n  ret void\n}']))
    )
    assert "of main:" in repr(shader.cfg())
    assert "of once:" in repr(shader.cfg("once"))
    assert "of twice:" in repr(shader.cfg("\x01?twice@@YAXH@Z"))
    for name, problem in {"twice": "2 functions", "onse": "Try once", "dx.op.createHandle": "only declared"}.items():
        with pytest.raises(dxilkit.DxilError, match=problem):
            shader.cfg(name)


def test_call_graph_marks_recursion_and_leaves_out_operations():
    view = dxilkit.parse(hostile_names()).call_graph()
    assert texts(view.to_svg()).count("recursive") == 1
    assert "dx.op" not in view.to_dot()


def test_call_graph_of_a_long_chain_is_bounded():
    calls = [f"define void @f{at}() {{\n  call void @f{(at + 1) % 500}()\n  ret void\n}}" for at in range(500)]
    assert "25 of 501 functions" in dxilkit.parse(with_functions("\n".join(calls))).call_graph()._repr_html_()
