"""Ids, inputs, outputs, helper lanes and `discard`."""

import numpy as np
import pytest

import dxilkit
from dxilkit import DxilError
from dxilkit.ir import types
from dxilkit.spec.operations import operations_by_name
from tests.support import snippets
from tests.support.dxc import needs_dxc
from tests.support.executing import compiled, found


@needs_dxc
@pytest.mark.parametrize("wave_code", ["0", "WaveActiveMin(0u * index) + WaveReadLaneFirst(index) % 8"])
def test_ids_in_three_dimensions(wave_code):
    shader = compiled(f"""
        RWTexture3D<uint4> result;
        [numthreads(3, 2, 5)]
        void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 within : SV_GroupThreadID,
                  uint index : SV_GroupIndex) {{
          result[id] = uint4(dot(group, uint3(1, 10, 100)), dot(within, uint3(1, 10, 100)), index, {wave_code});
        }}""")
    run = shader.run({"result": np.ones((10, 6, 6, 4), "u4")}, groups=(2, 3, 2), wave_size=8)
    z, y, x = np.indices((10, 6, 6))
    expected = [
        x // 3 + y // 2 * 10 + z // 5 * 100,
        x % 3 + y % 2 * 10 + z % 5 * 100,
        x % 3 + y % 2 * 3 + z % 5 * 6,
        0 * x,
    ]
    np.testing.assert_array_equal(run.resources["result"], np.stack(expected, -1))
    assert run.trace((4, 3, 7)).equals(run.trace(7 * 36 + 3 * 6 + 4))


@needs_dxc
def test_a_quad_of_a_square_group_is_two_by_two_from_model_6_6():
    shader = compiled(
        """RWTexture2D<float2> result;
        [numthreads(4, 4, 1)] void main(uint2 id : SV_DispatchThreadID) {
          float height = 2.0 * id.x + 30.0 * id.y;
          result[id] = float2(ddx(height), ddy(height));
        }""",
        "cs_6_6",
    )
    assert (shader.run(groups=(2, 2)).resources["result"] == (2, 30)).all()


@needs_dxc
def test_the_shader_decides_the_wave_size_if_it_names_one():
    shader = compiled(
        "RWBuffer<uint> n; [WaveSize(64)] [numthreads(1, 1, 1)] void main() { n[0] = WaveGetLaneCount(); }", "cs_6_6"
    )
    assert shader.run(groups=1).resources["n"][0] == 64
    with pytest.raises(DxilError, match="`wave_size` for this shader is 64, not 32"):
        shader.run(wave_size=32)


@needs_dxc
def test_a_discarded_pixel_helps_with_derivatives_but_writes_nothing_and_does_not_vote():
    shader = compiled(
        """RWByteAddressBuffer count;
        float4 main(float4 p : SV_Position) : SV_Target {
          clip(p.x - 1);
          count.InterlockedAdd(0, 1);
          return float4(ddx_fine(p.x * p.x), WaveActiveCountBits(true), QuadReadAcrossX(float(IsHelperLane())), 1);
        }""",
        "ps_6_6",
    )
    run = shader.run({"count": [0]}, size=(3, 3), wave_size=4)
    assert run.discarded.tolist() == [[True, False, False]] * 3
    assert run.resources["count"].tolist() == [6]
    row = [[0, 0, 0, 0], [2, 2, 1, 1], [6, 2, 1, 1]]
    assert run.outputs["SV_Target"].tolist() == [row, row, [[0, 0, 0, 0], [2, 1, 1, 1], [6, 1, 1, 1]]]
    assert run.trace((0, 0))["is_helper"].iloc[[0, -1]].tolist() == [False, True]


@needs_dxc
def test_loops_end_for_discarded_pixels_and_for_helpers():
    shader = compiled(
        """float main(float4 p : SV_Position) : SV_Target {
          for (float y = p.y; y > 2; y += 1) clip(-y);
          uint turns = 0;
          for (uint x = p.x; WaveReadLaneFirst(x) != x;) turns++;
          return turns + ddx(p.y);
        }""",
        "ps_6_0",
    )
    run = shader.run(size=(3, 4), wave_size=8, max_steps=2000)
    assert run.outputs["SV_Target0"][..., 0].tolist() == [[0, 1, 2]] * 2 + [[0, 0, 0]] * 2


@needs_dxc
def test_inputs_go_on_beyond_the_edge_and_can_be_evaluated_anywhere_in_a_pixel():
    shader = compiled(
        """float4 main(float a : A, nointerpolation float b : B) : SV_Target {
          float same = EvaluateAttributeCentroid(a) + EvaluateAttributeAtSample(a, 0) + GetAttributeAtVertex(b, 1);
          return float4(ddx(a), ddy(a), EvaluateAttributeSnapped(a, int2(4, -8)) - a, same - 2 * a);
        }""",
        "ps_6_1",
    )
    y, x = np.indices((3, 5))
    outputs = shader.run(inputs={"a": (4.0 * x + 20 * y)[..., None], "B0": 7.0}).outputs["sv_target"]
    assert outputs.shape == (3, 5, 4)
    assert (outputs == (4, 20, 1 - 10, 7)).all()


@needs_dxc
def test_rows_of_an_input_can_be_chosen_by_each_thread():
    shader = compiled("int main(int rows[2] : R, uint id : SV_VertexID) : OUT { return rows[id]; }", "vs_6_0")
    run = shader.run(vertices=3, inputs={"R0": [1, 2, 3], "R1": [-4, -5, -6]})
    assert run.outputs["OUT"].tolist() == [[1], [-5], [0]]
    assert found(run) == [("OutOfBounds", 1, 2)]


@pytest.mark.parametrize(
    ("name", "stage", "expected"),
    [
        ("SampleIndex", "ps", 0), ("Coverage", "ps", 1), ("InnerCoverage", "ps", 1), ("ViewID", "vs", 0),
        ("RenderTargetGetSampleCount", "ps", 1), ("RenderTargetGetSamplePosition", "ps", 0),
        ("StartVertexLocation", "vs", 0), ("StartInstanceLocation", "vs", 0),
    ],
)  # fmt: skip
def test_a_run_draws_one_instance_to_one_sample(name, stage, expected):
    call = snippets.call(name, *[types.I32] * len(operations_by_name()[name].overloads)).replace("undef", "0")
    text = snippets.module(f"%r = {call}", profile=f"{stage}_6_8", head="%dx.types.SamplePos = type { float, float }")
    assert (dxilkit.parse(text).run().value("%r") == expected).all()
