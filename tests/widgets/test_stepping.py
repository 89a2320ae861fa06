import pytest

import dxilkit
from tests.support import corpus


@pytest.fixture
def explorer():
    explorer = dxilkit.sample("raymarch").explore()
    explorer.run = explorer.shader.run(size=(8, 8))
    return explorer


def test_steps_are_the_rows_of_the_trace_and_select_their_instruction(explorer):
    explorer.thread = (3, 5)
    trace, lines = explorer.run.trace((3, 5)), explorer.shader.disassemble().splitlines()
    trace["name"] = trace.text.str.extract(r"^(%\d+) = ")
    for step in (0, 40, len(trace) // 2, len(trace) - 1):
        explorer.step = step
        assert explorer.selection.instruction == trace.instruction[step]
        latest = trace[: step + 1].groupby("name").result.last()
        shown = {lines[int(line)].split()[0]: text for line, text in explorer._step_page["values"].items()}
        assert {name: shown[name] for name in latest.index} == latest.to_dict()
        assert (
            len(explorer._step_page["ahead"]) == trace.instruction.nunique() - trace.instruction[: step + 1].nunique()
        )


def test_the_path_counts_each_round_of_a_loop(explorer):
    explorer.thread = 43
    trace = explorer.run.trace(43)
    (path,) = explorer._thread_page["path"].values()
    assert path["visits"] == {
        str(block): rows.value_counts().max() for block, rows in trace.groupby("block").instruction
    }
    edges = {f"{source} {target}" for source, target in explorer.shader.edges[["source", "target"]].to_numpy()}
    assert max(path["visits"].values()) > 1 and set(path["edges"]) <= edges and path["edges"]


def test_selecting_an_instruction_goes_to_its_step_and_another_thread_stays_there(explorer):
    explorer.thread = 0
    store = explorer.shader.instructions.query("dx_op == 'StoreOutput'").instruction.iloc[0]
    explorer.select(instruction=store)
    for thread in (0, (7, 7)):
        explorer.thread = thread
        assert explorer.run.trace(thread).instruction[explorer.step] == explorer.selection.instruction == store


def test_what_is_not_there_is_refused(explorer):
    with pytest.raises(dxilkit.DxilError, match="no thread to step"):
        explorer.step = 0
    with pytest.raises(dxilkit.DxilError, match="there is no thread"):
        explorer.thread = (8, 0)
    explorer.thread = 1
    with pytest.raises(dxilkit.DxilError, match="there is no step"):
        explorer.step = 10**6
    with pytest.raises(dxilkit.DxilError, match="another Shader"):
        explorer.run = dxilkit.load(corpus.path("valid/demo_triangle_ps")).run(size=(2, 2))
    assert (explorer.thread, explorer.step) == ((1, 0), 0)
    explorer.run = None
    assert (explorer.thread, explorer.step) == (None, None)
    with pytest.raises(dxilkit.DxilError, match="no run"):
        explorer.thread = 0


def test_a_line_of_decompiled_hlsl_stands_for_its_instructions():
    explorer = dxilkit.sample("triangle_ps").explore()
    lines = explorer.shader.decompile().text.splitlines()
    explorer.select(hlsl_line=next(number for number, text in enumerate(lines, 1) if ".Sample(" in text))
    assert "Sample" in set(explorer.selected_instructions.dx_op)
    with pytest.raises(dxilkit.DxilError, match="there is no HLSL line"):
        explorer.select(hlsl_line=len(lines) + 1)


def test_a_texel_leads_to_the_thread_that_wrote_it():
    explorer = dxilkit.sample("mandelbrot").explore()
    explorer.run = explorer.shader.run()
    explorer._pick_pixel(0, 11, 5)
    assert explorer.thread == (11, 5)
