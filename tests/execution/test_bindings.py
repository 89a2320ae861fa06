"""What a caller can bind, and what is made up for the rest."""

import copy

import numpy as np
import pytest

import dxilkit
from dxilkit import DxilError, LimitError, Sampler
from tests.support.dxc import needs_dxc
from tests.support.executing import compiled, found

TEXTURE = np.zeros((4, 4, 4), np.float32)


def test_a_resource_answers_to_its_name_and_its_slot_and_keeps_its_form():
    given = {"level": np.zeros((2, 3), np.float32), "b0": {"master": 2, "gain": [1, 2, 3, 4, 5, 6]}}
    before = copy.deepcopy(given)
    run = dxilkit.sample("dropped_index_fixed").run(given)
    assert run.resources["level"].tolist() == run.resources["u0"].tolist() == [[2, 4, 6], [8, 10, 12]]
    assert run.resources["u0, space0"] is run.resources["level"]
    assert (list(run.resources), "t0" in run.resources) == (["level", "Mixer"], False)
    np.testing.assert_equal(given, before)
    assert list(run.made_up) == ["groups"]


def test_a_later_change_to_an_input_or_a_result_does_not_reach_a_trace():
    pairs = np.arange(1024, dtype=np.uint32)[::-1].reshape(-1, 2).copy()
    run = dxilkit.sample("bitonic_sort").run({"pairs": pairs}, groups=1)
    before = run.trace(0)
    pairs[:], run.resources["pairs"][:] = 0, 0
    assert run.trace(0).equals(before)


def test_the_padding_of_records_is_kept():
    dtype = np.dtype({"names": ["first"], "formats": ["f4"], "itemsize": 16})
    data = np.arange(28, dtype=np.float32)
    run = dxilkit.sample("dropped_index_fixed").run({"Mixer": data.view(dtype)})
    assert np.frombuffer(run.resources["Mixer"].view("V16").tobytes(), "f4").tolist() == data.tolist()


@needs_dxc
def test_a_dict_fills_matrices_structs_and_bools_and_says_what_it_left_out():
    shader = compiled("""
        struct Light { float3 colour; bool on; };
        cbuffer Scene { float2x3 columns; row_major float2x3 rows; Light lights[2]; min16float low; int spare; };
        RWStructuredBuffer<float> result;
        [numthreads(1, 1, 1)] void main() {
          result[0] = columns[0][2]; result[1] = rows[1][0]; result[2] = lights[1].on * lights[1].colour.y;
          result[3] = lights[0].colour.z; result[4] = low;
        }""")
    matrix = [[1, 2, 3], [4, 5, 6]]
    lights = [{"colour": 7, "on": False}, {"colour": (0, 8, 0), "on": True}]
    run = shader.run({"Scene": {"columns": matrix, "rows": matrix, "lights": lights, "low": 1.5}}, groups=1)
    assert run.resources["result"][:5].tolist() == [3, 4, 8, 7, 1.5]
    assert run.made_up["Scene"] == "the fields spare"


@needs_dxc
@pytest.mark.parametrize("profile", ["cs_6_0", "cs_6_6"])
def test_each_thread_reaches_its_own_element_of_an_array(profile):
    shader = compiled(
        """Buffer<float> tables[3] : register(t2, space1);
        RWBuffer<float> results[] : register(u4);
        [numthreads(4, 1, 1)] void main(uint id : SV_DispatchThreadID) {
          results[NonUniformResourceIndex(id / 2)][id % 2] = tables[NonUniformResourceIndex(id)][0];
        }""",
        profile,
    )
    run = shader.run({"tables[0]": [5.0], "t4,space1": [7.0], "u4": [1.0, 1.0], "results[1]": [1.0, 1.0]}, groups=1)
    assert (run.resources["results[0]"][0], run.resources["u5"].tolist()) == (5, [7, 0])
    assert list(run.made_up) == ["tables[...]"]
    assert run.findings["message"].tolist() == ["tables[3] is outside its array of resources"]


def test_the_heaps_of_resources_and_of_samplers_are_apart():
    texture = np.array([[(0, 0, 0, 1), (1, 1, 1, 1)]], np.float32)
    run = dxilkit.sample("bindless_gbuffer").run(
        {"heap[1]": texture, "heap[0]": Sampler("point"), "heap[9]": b"unused"}, size=(4, 1), inputs={"MATERIAL": 0}
    )
    assert run.outputs["SV_Target0"][0, :, 0].tolist() == [0, 0, 1, 1]
    assert run.resources["heap[9]"].tobytes() == b"unused"


def test_a_dispatch_of_no_stated_size_covers_what_is_bound_to_be_written():
    shader = dxilkit.load(dxilkit.sample("mandelbrot").to_bytes())
    assert shader.run({"image": np.zeros((16, 20, 4))}).made_up["groups"] == "(3, 2, 1)"


def test_counters_can_be_set_and_read():
    run = dxilkit.sample("particles").run({"Step": {"aliveCount": 5, "dt": 0}, "previous.counter": 9, "u1.counter": 2})
    assert dict(run.counters) == {"previous": 4, "next": 7}
    assert run.resources["next"]["life"][2:7].tolist() == run.resources["previous"]["life"][8:3:-1].tolist()


def test_made_up_inputs_are_the_same_each_time_and_all_listed():
    shader = dxilkit.load(dxilkit.sample("pbr").to_bytes())
    first, second = (shader.run(size=(8, 8)) for _ in range(2))
    np.testing.assert_array_equal(first.outputs["SV_Target"], second.outputs["SV_Target"])
    assert set(first.made_up) == {*shader.resources["name"], "WORLDPOS0", "NORMAL0", "TANGENT0", "TEXCOORD0"}
    assert found(first) == []


def test_made_up_matrices_change_nothing_and_a_resolution_is_the_images():
    positions = np.arange(6, dtype=np.float32).reshape(2, 3)
    outputs = dxilkit.sample("triangle_vs").run(inputs={"position": positions}).outputs
    assert outputs["SV_Position"].tolist() == [[0, 1, 2, 1], [3, 4, 5, 1]]
    run = dxilkit.load(dxilkit.sample("raymarch").to_bytes()).run(size=(6, 4))
    assert run.resources["Frame"].view("f4")[:2].tolist() == [6, 4]


@needs_dxc
def test_a_static_sampler_comes_from_the_root_signature():
    shader = compiled(
        """Texture1D<float> t; SamplerState s;
        [RootSignature("DescriptorTable(SRV(t0)), StaticSampler(s0, filter = FILTER_MIN_MAG_MIP_POINT,"
                       "addressU = TEXTURE_ADDRESS_BORDER, borderColor = STATIC_BORDER_COLOR_OPAQUE_WHITE)")]
        float main(float u : U) : OUT { return t.SampleLevel(s, u, 0); }""",
        "vs_6_0",
    )
    run = shader.run({"t": [4.0, 6.0]}, vertices=2, inputs={"U": [0.4, 1.2]})
    assert (run.outputs["OUT"].tolist(), run.made_up) == ([[4], [1]], {"s": "the root signature's static sampler"})


@pytest.mark.parametrize(
    ("name", "bindings", "message"),
    [
        ("pbr", {"normalMop": TEXTURE}, r"no resource 'normalMop'\nIt has normalMap \(t1\), "),
        ("pbr", {"t5": TEXTURE}, "no resource 't5'"),
        ("pbr", {3: TEXTURE}, "named by a string"),
        ("pbr", [TEXTURE], "bindings are a dict"),
        ("pbr", {"t0": TEXTURE, "baseColourMap": TEXTURE}, "t0 is bound twice"),
        ("pbr", {"t0": np.zeros(4)}, r"Texture2D<float4>: expected numbers of shape \(h, w, c\), not \(4,\)"),
        ("pbr", {"t0": np.zeros((0, 4, 4))}, "expected numbers of shape"),
        ("pbr", {"t0": [TEXTURE, TEXTURE]}, r"mip 1 should have the shape \(2, 2, 4\)"),
        ("pbr", {"t0": [TEXTURE[:1, :1]] * 2}, "has at most 1 mip"),
        ("pbr", {"t0": "brick.png"}, "expected bytes or an array of numbers, not str"),
        ("pbr", {"t0": None}, "expected bytes or an array of numbers"),
        ("pbr", {"t0": Sampler()}, "expected an array, not Sampler"),
        ("pbr", {"probe": TEXTURE}, r"\(6 faces, h, w, c\)"),
        ("pbr", {"aniso": TEXTURE}, "expected a dxilkit.Sampler"),
        ("pbr", {"lights": bytes(40)}, "expected a multiple of 32 bytes, not 40"),
        ("pbr", {"lights.counter": 1}, "lights has no counter"),
        ("pbr", {"Frame": bytes(16)}, "expected at least 20 bytes, not 16"),
        ("pbr", {"Frame": {"eyes": 1}}, "no field 'eyes'\nTry eye"),
        ("pbr", {"Frame": {"eye": (1, 2)}}, r"eye is a float3, and takes the shape \(3,\), not \(2,\)"),
        ("pbr", {"Frame": {"eye": "up"}}, "takes numbers, not str"),
        ("pbr", {"Frame": {"lightCount": 1.5}}, "takes whole numbers of 32 bits"),
        ("pbr", {"Frame": {"lightCount": 2**32}}, "takes whole numbers of 32 bits"),
        ("shadow_pcf", {"lessEqual": Sampler()}, "needs `compare`"),
        ("depth_pyramid", {"levels": TEXTURE}, r"It has levels\[0\] \(u0\)"),
        ("depth_pyramid", {"levels[2]": TEXTURE}, "no resource"),
        ("particles", {"next.counter": -1}, "a whole number of 32 bits"),
    ],
)
def test_a_wrong_binding_says_what_was_expected(name, bindings, message):
    with pytest.raises(DxilError, match=message):
        dxilkit.sample(name).run(bindings)


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("triangle_ps", {"groups": 4}, "takes `size`, not `groups`"),
        ("triangle_ps", {"size": 4}, "`size` is two whole numbers from 1 to 16,384"),
        ("triangle_ps", {"size": (4, 0)}, "`size` is two whole numbers"),
        ("triangle_ps", {"wave_size": 12}, "4, 8, 16, 32, 64 or 128, not 12"),
        ("triangle_ps", {"inputs": {"COLOR": 1}}, "no input 'COLOR'\nIt has SV_Position0, TEXCOORD0"),
        ("triangle_ps", {"size": (4, 2), "inputs": {"TEXCOORD": np.zeros((4, 2, 2))}}, r"the shape \(2, 4, 2\)"),
        ("skinning", {"inputs": {"BLENDINDICES": np.zeros((3, 4))}}, "is a uint4, and cannot take float64"),
        ("blur", {"groups": (1.5, 1)}, "up to three whole numbers"),
        ("blur", {"max_steps": 0}, "`max_steps` is a whole number"),
    ],
)
def test_a_wrong_size_or_input_says_what_was_expected(name, keywords, message):
    with pytest.raises(DxilError, match=message):
        dxilkit.sample(name).run(**keywords)


def test_doubles_for_a_buffer_of_floats_are_taken_as_bytes_with_a_warning():
    with pytest.warns(dxilkit.DxilWarning, match="level has no 64-bit field, and was given the bytes of float64"):
        dxilkit.sample("dropped_index_fixed").run({"level": np.zeros(6)})


def test_a_dispatch_past_the_limit_is_refused_at_once():
    with pytest.raises(LimitError, match="threads, and a run allows"):
        dxilkit.sample("blur").run(groups=(65535, 65535, 1))


@pytest.mark.parametrize("state", [{"filter": "cubic"}, {"address": ("wrap", "edge")}, {"compare": "<"}, {"border": 1}])
def test_a_sampler_checks_its_state(state):
    with pytest.raises(DxilError, match=f"a sampler's {next(iter(state))} is"):
        Sampler(**state)


@needs_dxc
def test_a_made_up_input_that_is_a_matrix_is_the_identity():
    shader = compiled("float3 main(float3x3 frame : FRAME) : OUT { return mul(frame, float3(1, 2, 3)); }", "vs_6_0")
    assert shader.run(vertices=1).outputs["OUT"].tolist() == [[1, 2, 3]]
