"""What a run shows, and two runs compared."""

import io

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import dxilkit
from dxilkit import DxilError
from dxilkit.execution import job
from dxilkit.sample_data.inputs import SAMPLE_INPUTS
from dxilkit.views.run.pictures import INFINITY_COLOUR, NAN_COLOUR, Picture
from tests.support import corpus
from tests.support.dxc import needs_dxc
from tests.support.executing import INF, NAN, compiled

FAULTS_ON_PURPOSE = {"shiny_ball": {"NaN"}, "neighbour_sum": {"DivergentBarrier"}}


def edited(name, *replacements):
    text = dxilkit.sample(name).disassemble()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    return dxilkit.parse(text)


@pytest.mark.parametrize("name", SAMPLE_INPUTS)
def test_a_samples_own_inputs_fit_it(name):
    shader = dxilkit.sample(name)
    run = shader.run(**({"size": (24, 16)} if shader.stage == "ps" else {}))
    assert set(run.findings["kind"]) == FAULTS_ON_PURPOSE.get(name, set())
    assert "made up" in run._repr_html_()


def test_raymarch_shows_a_ball_between_sky_and_floor():
    run = dxilkit.sample("raymarch").run(size=(32, 32))
    image = run.outputs["SV_TARGET0"]
    assert image[0, 0].tolist() == pytest.approx([0.4, 0.6, 0.9, 1])
    assert image[11, 17, 0] == image[11, 17, 2] > 0.4
    assert 'src="data:image/png;base64,' in run._repr_html_()


def test_a_picture_marks_nan_infinity_and_missing_pixels_even_when_it_is_shrunk():
    numbers = np.full((40, 40, 4), 0.5, np.float32)
    numbers[1, 1, 3], numbers[21, 33, 0], numbers[30, 30] = NAN, -INF, NAN
    picture = Picture("colour", numbers, np.arange(1600).reshape(40, 40) >= 1200)
    assert picture.text() == "colour: 40 \u00d7 40 \u00b7 all 0.5, 1 NaN, 1 infinite, 400 discarded"
    pixels = np.asarray(Image.open(io.BytesIO(picture.png(10))))
    assert [tuple(pixels[place]) for place in ((0, 0), (5, 8), (0, 5))] == [
        NAN_COLOUR,
        INFINITY_COLOUR,
        (128, 128, 128),
    ]


def test_a_picture_says_when_it_is_not_to_scale():
    ramp = np.linspace(0, 1, 64, dtype=np.float32).reshape(8, 8, 1)
    assert Picture("depth", ramp * 50).caption.endswith("0 to 50, stretched")
    assert Picture("depth", ramp * 50).pixels()[[0, -1], [0, -1], 0].tolist() == [0, 255]
    assert Picture("colour", np.repeat(ramp * 1.1, 3, axis=2)).caption.endswith("0 to 1.1, clipped")


def test_a_buffer_is_decoded_and_its_rows_with_nan_are_shown():
    particles = np.ones((64, 8), np.float32)
    particles[3, 0] = NAN
    text = repr(dxilkit.sample("particles").run({"previous": particles}, groups=1))
    assert "next: 256 elements \u00b7 counter 64 \u00b7 1 with NaN or infinity" in text
    assert "position" in text
    assert "\n  60       NaN, " in text


def test_the_page_folds_findings_that_are_alike():
    run = dxilkit.sample("skinning").run({"bones": bytes(48)}, vertices=1, inputs={"BLENDINDICES": (1, 1, 1, 1)})
    assert (run.findings["kind"] == "OutOfBounds").sum() == 12
    lines = [line for line in repr(run).splitlines() if line.startswith(("NaN", "OutOfBounds"))]
    assert [line.partition(":")[0] for line in lines] == ["NaN", "OutOfBounds"]
    assert lines[1].endswith("(vertex 0; 11 more instructions like it)")


def test_a_loads_value_is_the_components_that_are_used():
    shader = dxilkit.sample("debug_fog")
    assert shader.run({"Fog": {"density": 2}}, size=(1, 1)).value("%8").tolist() == [[[2]]]


def test_names_from_a_shader_stay_text():
    shader = edited("triangle_ps", ('!"TEXCOORD"', '!"<b>$x$"'))
    html = shader.run(size=(2, 2))._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_a_trace_has_operands_results_variables_and_lines():
    run = dxilkit.sample("debug_fog").run(size=(2, 2), inputs={"WORLDPOS": (1.0, 0.0, 3.0)})
    trace = run.trace((1, 1))
    thickness = trace[trace["variable"] == "thickness"].iloc[0]
    assert (thickness["operands"], thickness["result"], thickness["source_line"]) == (
        "%9 = 0.12, %Exp1 = 1.0",
        "0.12",
        12,
    )
    assert thickness["source"].startswith("float thickness")
    assert trace["text"].iloc[-1] == "ret void"
    assert "// 12: float thickness" in repr(trace)
    assert "Trace of pixel (1, 1)" in trace._repr_html_()
    assert run.value("world.z").tolist() == [[3, 3], [3, 3]]


@pytest.mark.parametrize(("name", "thread"), [("mandelbrot", (13, 9)), ("particles", 200), ("prefix_sum", 700)])
def test_a_trace_agrees_with_the_values_of_the_whole_run(name, thread, monkeypatch):
    monkeypatch.setattr(job, "BATCH_LANES", 128)
    shader = dxilkit.sample(name)
    run = shader.run(groups=(4, 3) if name == "mandelbrot" else 4)
    is_number = shader.instructions["type"].isin(["float", "double", "i32"])
    trace = run.trace(thread)
    steps = trace[trace["instruction"].map(is_number)]
    for instruction in steps["instruction"].unique()[-3:]:
        value, own = run.value(int(instruction)), steps[steps["instruction"] == instruction]
        place = thread[::-1] if isinstance(thread, tuple) else thread
        assert (str(value[place]), value.counts[place]) == (own["result"].iloc[-1], len(own))


def test_a_value_in_a_loop_is_the_last_or_the_one_asked_for():
    shader = dxilkit.sample("mandelbrot")
    run = shader.run(groups=(2, 2))
    steps = shader.instructions.query("opcode == 'add' and type == 'i32'")["result"].iloc[0]
    last, third = run.value(steps), run.value(steps, occurrence=2)
    assert (last == last.counts).all()
    assert (third == np.where(last >= 3, 3, 0)).all()
    assert "without a value" in third._repr_html_()
    assert type(last + 1) is type(last[:2]) is np.ndarray


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda run: run.value("%999"), "has no value '%999'"),
        (lambda run: run.value("world"), "Try world.x, world.y, world.z"),
        (lambda run: run.value(0), "not made of numbers"),
        (lambda run: run.value(999), "there is no instruction 999"),
        (lambda run: run.trace((2, 0)), r"no thread \(2, 0\): the last is \(1, 1\)"),
        (lambda run: run.trace(4), "numbered 0 to 3"),
        (lambda run: run.outputs["COLOR"], "It has SV_Target0"),
        (lambda run: run.cfg(by="heat"), "Try threads"),
    ],
)
def test_asking_for_what_is_not_there(ask, message):
    with pytest.raises(DxilError, match=message):
        ask(dxilkit.sample("debug_fog").run(size=(2, 2)))


def test_blocks_count_threads_and_the_share_of_their_waves():
    distance = np.full((2, 8, 1), 9.0)
    distance[0, :3] = 0
    run = dxilkit.sample("if_branch").run({"Light": {"radius": 1}}, inputs={"DISTANCE": distance}, wave_size=8)
    assert run.blocks[["threads", "waves", "wave_share"]].to_numpy().tolist() == [[16, 2, 1], [3, 1, 3 / 8], [16, 2, 1]]
    assert "38 % of a wave" in repr(run.cfg(by="wave_share"))


def test_plots():
    image = dxilkit.sample("triangle_ps").run(size=(6, 4))
    assert image.plot().images[0].get_array().shape == (4, 6, 3)
    assert image.plot("albedo").get_title("left").startswith("albedo")
    (line,) = dxilkit.sample("dropped_index_fixed").run().plot().lines
    assert line.get_ydata().tolist() == [0.5, 1, 1.5, 2, 2.5, 3]
    pyplot.close("all")


def test_two_runs_show_the_first_element_and_thread_that_differ():
    difference = dxilkit.diff(dxilkit.sample("dropped_index_fixed"), dxilkit.sample("dropped_index_broken"))
    runs = difference.run()
    assert not runs.same
    assert runs.differences.to_numpy().tolist() == [["level", 5, "level[1]", 1, "1.0", "0.5"]]
    assert "level[1]" in runs._repr_html_()
    alike = difference.run({"Mixer": {"gain": 3}})
    assert alike.same
    assert "the same on these inputs" in repr(alike)
    assert difference.run(atol=3).same


def test_the_thread_that_differs_is_the_one_that_wrote_the_texel():
    head, _, tail = dxilkit.sample("depth_pyramid").disassemble().rpartition("i32 35")
    runs = dxilkit.diff(dxilkit.sample("depth_pyramid"), dxilkit.parse(f"{head}i32 36{tail}")).run(groups=(1, 1))
    (row,) = runs.differences.itertuples()
    x, y = map(int, row.element.removeprefix("levels[1][").partition("]")[0].split(", "))
    assert row.thread == 2 * y * 8 + 2 * x


def test_pixels_differ_by_value_or_by_being_discarded():
    original = dxilkit.sample("bindless_gbuffer")
    runs = dxilkit.diff(original, edited("bindless_gbuffer", ("fcmp fast olt", "fcmp fast ogt"))).run(size=(8, 8))
    assert runs.differences["output"].tolist() == ["discarded"]
    assert "white where they differ" in runs._repr_html_()
    runs = dxilkit.diff(dxilkit.sample("triangle_ps"), edited("triangle_ps", ("fmul", "fadd"))).run(size=(8, 8))
    assert runs.differences[["element", "count", "thread"]].to_numpy().tolist() == [["SV_Target0.x", 64, 0]]


@pytest.mark.parametrize(
    "name", ["cs_cbuffer_lights", "cs_cluster_atomics", "ps_cascade_shadows", "vs_billboard_expand"]
)
def test_a_build_without_names_gets_the_same_made_up_inputs(name):
    named = dxilkit.load(corpus.path(f"run/{name}"))
    assert dxilkit.diff(named, dxilkit.parse(named.disassemble())).run().same


def test_shaders_of_two_stages_cannot_be_compared_by_running():
    with pytest.raises(DxilError, match="cannot run on the same inputs"):
        dxilkit.diff(dxilkit.sample("triangle_vs"), dxilkit.sample("triangle_ps")).run()


@needs_dxc
def test_a_run_that_discards_every_pixel_is_not_called_clean_or_the_same():
    shader = compiled("uint tint; float4 main() : SV_Target { clip((tint >> 24) - 127.5); return 1; }", "ps_6_0")
    assert not shader.run(size=(2, 2)).discarded.any()
    transparent = {"b0": {"tint": 0}}
    assert "every pixel was discarded" in repr(shader.run(transparent, size=(2, 2)))
    assert "both discard every pixel" in repr(dxilkit.diff(shader, shader).run(transparent, size=(2, 2)))


@needs_dxc
@pytest.mark.parametrize("first", ["tables[4]", "tables[]"])
def test_two_runs_get_the_same_made_up_elements_whatever_the_array_is_called(first):
    hlsl = f"""StructuredBuffer<float> {first} : register(t0); RWStructuredBuffer<float> result;
        [numthreads(4, 1, 1)]
        void main(uint i : SV_GroupIndex) {{ result[i] = tables[NonUniformResourceIndex(i)][i]; }}"""
    runs = dxilkit.diff(compiled(hlsl), compiled(hlsl.replace("tables", "other"))).run(groups=1)
    assert runs.same and runs.b.resources["result"][:4].all()
