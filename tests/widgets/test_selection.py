import gc
import json
import threading
import weakref

import pytest
import traitlets

import dxilkit
from dxilkit.widgets import pane_graphs
from dxilkit.widgets.selection import Selection
from tests.support import corpus
from tests.support.ir_samples import NESTED_LOOPS


@pytest.fixture
def explorer():
    return dxilkit.sample("triangle_ps").explore()


def results(explorer):
    return list(explorer.selected_instructions.result)


def test_an_instruction_is_completed_from_a_table_row(explorer):
    row = explorer.shader.instructions.query("dx_op == 'Sample'").iloc[0]
    explorer.select(function=row.function, instruction=row.instruction)
    line = explorer.selection.line
    assert explorer.selection == Selection("main", 0, 5, line)
    assert "@dx.op.sample" in explorer.shader.disassemble().splitlines()[line - 1]
    assert json.loads(json.dumps(explorer._marks))["line"] == line - 1


def test_subjects_stand_for_their_instructions(explorer):
    explorer.select(value="%6")
    assert results(explorer) == ["%6", "%7", "%8", "%9", "%10"]
    explorer.select(resource=explorer.shader.resources.query("resource_class == 'Sampler'").name.item())
    assert results(explorer) == ["%2", "%6"]
    explorer.select(field="tint")
    assert explorer.selection.cbuffer == "Material"
    assert results(explorer) == ["%11", "%12", "%13", "%14", "%15"]
    explorer.select(value="@dx.op.loadInput.f32")
    assert results(explorer) == ["%4", "%5"]
    explorer.selection = None
    assert explorer.selected_instructions.empty


def test_a_source_line_agrees_with_the_table():
    explorer = dxilkit.sample("debug_fog").explore()
    explorer.select(source_line=13)
    table = explorer.shader.instructions.query("source_line == 13")
    assert len(table) > 5 and explorer.selected_instructions.equals(table)


def test_a_finding_selects_its_instruction():
    explorer = dxilkit.load(corpus.path("rules/InstrNoUDivByZero-a")).explore()
    explorer.select(finding=explorer.shader.validate().findings.query("rule == 'Instr.NoUDivByZero'").index[0])
    assert list(explorer.selected_instructions.opcode) == ["udiv"]


def test_every_line_can_be_selected_and_selecting_the_result_changes_nothing():
    explorer = dxilkit.parse(NESTED_LOOPS).explore()
    for line, text in enumerate(explorer.shader.disassemble().splitlines(), 1):
        explorer.select(line=line)
        first = explorer.selection
        explorer.selection = None
        explorer.selection = first
        assert explorer.selection == first and first.line == line
        assert (first.instruction is not None) == text.startswith("  ")


@pytest.mark.parametrize(
    "parts",
    [
        {"instruction": 999},
        {"instruction": -1},
        {"block": 1},
        {"line": 0},
        {"function": "nothing"},
        {"value": "%999"},
        {"resource": "nothing"},
        {"field": "nothing"},
        {"cbuffer": "nothing"},
        {"finding": 50},
        {"source_line": 9999},
        {"source_file": "nothing", "source_line": 1},
        {"source_file": "nothing"},
    ],
)
def test_what_is_not_there_is_refused_and_the_selection_stays(explorer, parts):
    explorer.select(instruction=3)
    with pytest.raises(dxilkit.DxilError, match=r"there is no|needs a"):
        explorer.select(**parts)
    assert explorer.selection.instruction == 3 and results(explorer) == ["%4"]


def test_observers_hear_each_change_once_and_a_split_off_view_follows(explorer):
    heard, alone = [], explorer.view("listing")
    explorer.observe(lambda change: heard.append(change.new.instruction), "selection")
    explorer.select(instruction=1)
    explorer.select(instruction=1)
    alone.select(instruction=2)
    assert heard == [1, 2] and alone.views == ("listing",)


def test_views_are_those_with_something_to_show(explorer):
    assert "functions" not in explorer.views and "bitstream" in explorer.views
    assert "bitstream" not in dxilkit.parse(NESTED_LOOPS).explore().views
    with pytest.raises(dxilkit.DxilError, match="nothing for the functions view"):
        explorer.shader.explore("functions")
    with pytest.raises(ValueError, match="the views are"):
        explorer.shader.explore("graph")
    with pytest.raises(traitlets.TraitError):
        explorer.tab = "graph"


def test_a_container_without_code_still_opens():
    data = corpus.container("valid/demo_triangle_ps").replace(b"DXIL", b"SHEX", 2).replace(b"STAT", b"RDEF")
    explorer = dxilkit.load(data.replace(b"DXIL", b"SHEX")).explore()
    assert explorer.views == ("overview", "validation", "container")
    assert explorer.selected_instructions.empty
    with pytest.raises(dxilkit.DxilError):
        explorer.select(instruction=0)


def test_layout_leaves_the_kernels_thread_free(explorer, monkeypatch):
    may_finish, replied, sent = threading.Event(), threading.Event(), []
    monkeypatch.setattr(pane_graphs, "drawn", lambda *_: may_finish.wait(60) and ("<svg/>", ""))
    monkeypatch.setattr(explorer, "send", lambda reply: (sent.append(reply), replied.set()))
    explorer._on_request(None, {"id": "a", "name": "cfg", "arguments": {"number": 0}}, [])
    assert sent == []
    may_finish.set()
    assert replied.wait(60) and sent[0]["answer"]["svg"] == "<svg/>"


def test_bundle_has_a_static_form_and_text(explorer):
    bundle = explorer._repr_mimebundle_()
    assert "Material" in bundle["text/html"] and "ps_6_0" in bundle["text/plain"]


def test_an_explorer_that_was_never_shown_is_freed():
    shader = dxilkit.sample("triangle_ps")
    discarded, shown = weakref.ref(shader.explore()), shader.explore()
    shown._repr_mimebundle_()
    kept = weakref.ref(shown)
    del shown
    gc.collect()
    assert discarded() is None and kept() is not None
    kept().close()
    gc.collect()
    assert kept() is None


def test_a_structured_buffer_s_field_stands_for_its_loads_and_stores():
    explorer = dxilkit.sample("particles").explore()
    written = explorer.shader.buffer_fields.query("is_written").iloc[0]
    explorer.select(buffer=written.buffer, field=written.path)
    assert explorer.selected_instructions.dx_op.str.contains("Store").all() and len(explorer.selected_instructions)
    with pytest.raises(dxilkit.DxilError, match="there is no buffer 'nothing'"):
        explorer.select(buffer="nothing")


def test_any_rows_of_instructions_can_be_kept_bright(explorer):
    rows = explorer.shader.instructions.query("dx_op == 'LoadInput'")
    explorer.spotlight(rows)
    lines = explorer.shader.disassemble().splitlines()
    assert ["loadInput" in lines[line] for line in explorer._spotlight["lines"]] == [True, True]
    with pytest.raises(dxilkit.DxilError, match="there is no instruction"):
        explorer.spotlight(rows.assign(instruction=999))
    with pytest.raises(TypeError, match="columns"):
        explorer.spotlight(explorer.shader.resources)
    explorer.spotlight()
    assert explorer._spotlight == {}
