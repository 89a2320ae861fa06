"""Loads, samples and gathers, with results worked out from the D3D11.3 functional specification."""

import numpy as np
import pytest

from dxilkit import DxilError, Sampler
from tests.support.executing import INF, NAN, ONES, Bound, found, result, run_operation

RAMP = np.array([10, 20, 30, 40], np.float32)
SQUARE = np.array([[1, 2], [3, 4]], np.float32)
# Each mip holds its own number.
MIPS = [np.full((8 >> mip, 8 >> mip), mip, np.float32) for mip in range(4)]
FACES = np.broadcast_to(np.arange(6, dtype=np.float32)[:, None, None], (6, 2, 2))
UINT, UNORM = 0x105, 0x10E
# A quad whose coordinates move two texels of the top mip from one thread to the next.
QUAD = {"coord0": [0, 0.25, 0, 0.25], "coord1": [0, 0, 0.25, 0.25]}


def sampled(name, kind, texture, sampler, **operands):
    """The first channel."""
    return [texel[0] for texel in result(name, srv=Bound(kind, texture), sampler=Bound("Sampler", sampler), **operands)]


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("wrap", [30, 40, 10, 20, 20]),
        ("mirror", [20, 10, 40, 30, 20]),
        ("clamp", [10, 10, 40, 40, 40]),
        ("border", [7, 7, 7, 7, 7]),
        ("mirror_once", [20, 10, 40, 40, 40]),
    ],
)
def test_address_modes(address, expected):
    sampler = Sampler("point", address, border=(7, 0, 0, 0))
    assert sampled("SampleLevel", "Texture1D", RAMP, sampler, coord0=[-0.3, -0.1, 1.1, 1.3, 2.3]) == expected


def test_each_axis_has_its_own_address_mode():
    place = {"coord0": [1.25], "coord1": [1.25]}
    assert sampled("SampleLevel", "Texture2D", SQUARE, Sampler("point", ("wrap", "clamp")), **place) == [3]


def test_linear_filtering_in_one_two_and_three_dimensions():
    assert sampled("SampleLevel", "Texture1D", RAMP[:3], Sampler(), coord0=[0, 0.5, 0.25]) == [20, 20, 12.5]
    assert sampled("SampleLevel", "Texture2D", SQUARE, Sampler(), coord0=[0.375], coord1=[0.5]) == [2.25]
    place = {"coord0": [0.25], "coord1": [0.75], "coord2": [0.375]}
    assert sampled("SampleLevel", "Texture3D", np.stack([SQUARE, SQUARE + 8]), Sampler(), **place) == [5]


def test_a_texel_with_no_weight_does_not_count():
    assert sampled("SampleLevel", "Texture1D", np.array([1, INF], np.float32), Sampler(), coord0=[0.25]) == [1]


def test_coordinates_that_are_not_finite_stay_inside():
    assert set(sampled("SampleLevel", "Texture1D", RAMP, Sampler("point"), coord0=[NAN, INF, -1e30])) <= set(RAMP)


def test_offsets_move_by_texels_and_layers_are_rounded_and_clamped():
    layers, place = np.stack([RAMP, RAMP + 1, RAMP + 2]), {"coord0": [0.1] * 4, "coord1": [-3, 0.6, 1.5, 9]}
    assert sampled("SampleLevel", "Texture1DArray", layers, Sampler("point"), offset0=-1, **place) == [40, 41, 42, 42]


def test_mips_are_blended_or_rounded():
    levels = {"LOD": [-1, 0.25, 1.75, 9, NAN]}
    assert sampled("SampleLevel", "Texture2D", MIPS, Sampler(), **levels) == [0, 0.25, 1.75, 3, 0]
    assert sampled("SampleLevel", "Texture2D", MIPS, Sampler("point"), **levels) == [0, 0, 2, 3, 0]
    assert sampled("SampleLevel", "Texture2D", MIPS, Sampler(mip_filter="point"), **levels) == [0, 0, 2, 3, 0]


@pytest.mark.parametrize(
    ("name", "operands", "level"),
    [
        ("Sample", {}, 1),
        ("Sample", {"clamp": 2.5}, 2.5),
        ("SampleBias", {"bias": 0.5}, 1.5),
        ("SampleGrad", {"ddx0": 0.125, "ddx1": 0.0, "ddy0": [0.3] * 4, "ddy1": [0.4] * 4}, 2),
    ],
)
def test_the_level_of_detail_follows_the_longer_derivative(name, operands, level):
    assert sampled(name, "Texture2D", MIPS, Sampler(), **QUAD, **operands) == pytest.approx([level] * 4)


@pytest.mark.parametrize(("clamped", "level"), [("true", 0), ("false", -2)])
def test_calculating_the_level_of_detail(clamped, level):
    place = {axis: [each / 8 for each in values] for axis, values in QUAD.items()}
    resources = {"handle": Bound("Texture2D", MIPS), "sampler": Bound("Sampler", Sampler())}
    assert result("CalculateLOD", **resources, **place, clamped=clamped) == [level] * 4


@pytest.mark.parametrize(
    ("compare", "expected"),
    [
        ("never", 0), ("less", 0.5), ("equal", 0.25), ("less_equal", 0.75),
        ("greater", 0.25), ("not_equal", 0.75), ("greater_equal", 0.5), ("always", 1),
    ],
)  # fmt: skip
def test_texels_are_compared_and_then_filtered(compare, expected):
    operands = {"coord0": 0.5, "coord1": 0.5, "compareValue": 2.0}
    assert sampled("SampleCmpLevelZero", "Texture2D", SQUARE, Sampler(compare=compare), **operands) == [expected]


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("SampleCmp", {}, 0),
        ("SampleCmpBias", {"bias": 0.25}, 0.25),
        ("SampleCmpLevel", {"lod": 1.5}, 0.5),
        ("SampleCmpGrad", {"ddx0": 0.5}, 1),
    ],
)
def test_comparisons_choose_mips_as_samples_do(name, operands, expected):
    sampler = Sampler(compare="less")
    assert sampled(name, "Texture2D", MIPS, sampler, **QUAD, compareValue=1.5, **operands) == [expected] * 4


def test_a_comparison_needs_a_sampler_that_has_one():
    with pytest.raises(DxilError, match="needs a Sampler with `compare`"):
        sampled("SampleCmpLevelZero", "Texture2D", SQUARE, Sampler())


def test_a_direction_picks_a_face_of_a_cube_and_a_texel_on_it():
    directions = np.concatenate([np.eye(3), -np.eye(3)])[[0, 3, 1, 4, 2, 5]]
    place = {f"coord{axis}": (directions[:, axis] + 0.5 * (directions[:, axis] == 0)).tolist() for axis in range(3)}
    cube = FACES * 10 + SQUARE
    assert sampled("SampleLevel", "TextureCube", cube, Sampler("point"), **place) == [1, 12, 24, 32, 42, 51]
    for cubes in (np.stack([cube, cube + 100]), np.concatenate([cube, cube + 100])):
        assert sampled("SampleLevel", "TextureCubeArray", cubes, Sampler("point"), coord3=1.0, **place)[2] == 124


def test_a_cube_is_filtered_across_its_edges_and_corners():
    place = {"coord0": [1, 1], "coord1": [0, 1], "coord2": [-1, 1]}
    assert sampled("SampleLevel", "TextureCube", FACES, Sampler(), **place) == pytest.approx(
        [(0 + 5) / 2, (0 + 2 + 4) / 3]
    )


def test_a_cubes_derivatives_are_taken_on_its_face():
    cube = [np.stack([level] * 6) for level in MIPS]
    assert sampled("SampleGrad", "TextureCube", cube, Sampler(), coord2=[1, 2], ddx0=1.0) == [2, 1]


def test_gathers_go_anticlockwise_from_the_lower_left():
    texels = np.stack([SQUARE * 0, SQUARE], axis=-1)
    common = {"sampler": Bound("Sampler", Sampler(compare="less")), "coord0": 0.5, "coord1": 0.5}
    green = {"srv": Bound("Texture2D", texels), "channel": 1, **common}
    assert result("TextureGather", offset0=[0, 1, 64], **green) == [[3, 4, 2, 1], [4, 3, 1, 2], [3, 4, 2, 1]]
    assert result("TextureGatherCmp", compareValue=2.5, **green) == [[1, 1, 0, 0]]
    assert result("TextureGatherRaw", "i32", srv=Bound("Texture2D", texels.astype("u2"), UINT), **common) == [
        [3 << 16, 4 << 16, 2 << 16, 1 << 16]
    ]


def test_a_gather_at_a_texels_centre_starts_with_that_texel_despite_rounding():
    width = 41
    row, centres = np.arange(width, dtype=np.float32)[None], [(x + 0.5) / width for x in range(width)]
    assert sampled("TextureGather", "Texture2D", row, Sampler(), coord0=centres, channel=0) == list(range(width))


def test_a_load_out_of_bounds_gives_zero_and_a_missing_alpha_one():
    place = {"mipLevelOrSampleCount": [0, 0, 0, 1], "coord0": [0, 1, -2, 0], "coord1": [1, 0, 0, 0], "offset0": 1}
    run = run_operation("TextureLoad", srv=Bound("Texture2D", SQUARE), **place)
    assert run.value("%r")[:4].tolist() == [[4, 0, 0, 1], *[[0, 0, 0, 1]] * 3]
    assert found(run) == [("OutOfBounds", 3, 1)]
    assert run.findings["message"][0] == "texel (2, 0) is outside heap[0], which is 2 \u00d7 2"


def test_multisampled_textures():
    texture = np.arange(2 * 4 * 1 * 3, dtype=np.float32).reshape(2, 4, 1, 3)
    srv = Bound("Texture2DMSArray", texture, writable=True)
    assert (
        result("TextureLoad", srv=srv, mipLevelOrSampleCount=2, coord0=1, coord1=0, coord2=1)[0][0]
        == texture[1, 2, 0, 1]
    )
    assert result("GetDimensions", handle=srv) == [[3, 1, 2, 4]]
    assert result("Texture2DMSGetSamplePosition", srv=srv, index=[0, 3, 4]) == [
        [-0.125, -0.375],
        [0.125, 0.375],
        [0, 0],
    ]
    run = run_operation("TextureStoreSample", srv=srv, coord0=2, coord1=0, coord2=1, value0=-1.0, mask=15, sampleIdx=3)
    assert np.argwhere(run.resources["heap[0]"] != texture).tolist() == [[1, 3, 0, 2]]


def test_dimensions_are_those_of_a_mip():
    expected = [[8, 8, 0, 4], [2, 2, 0, 4], [0, 0, 0, 4]]
    assert result("GetDimensions", handle=Bound("Texture2D", MIPS), mipLevel=[0, 2, 4]) == expected
    assert result("GetDimensions", handle=Bound("TextureCubeArray", np.zeros((12, 2, 2))), mipLevel=0) == [[2, 2, 2, 1]]


@pytest.mark.parametrize(
    ("dtype", "detail", "overload", "values", "expected"),
    [
        ("f4", UNORM, "float", [-1, 0.5, 2, NAN], [0, 0.5, 1, 0]),
        ("u1", 0x109, "float", [-1, 0.5, 2, NAN], [0, 128, 255, 0]),
        ("f2", 0x109, "float", [1, 2049, 0, 0], [1, 2048, 0, 0]),
        ("u1", UINT, "i32", [1, 256, ONES, 0], [1, 255, 255, 0]),
        ("i2", 0x104, "i32", [-1, -70000, 70000, 0], [-1, -32768, 32767, 0]),
    ],
)
def test_a_store_converts_to_the_arrays_format(dtype, detail, overload, values, expected):
    srv = Bound("Texture1D", np.ones(4, dtype), detail, writable=True)
    written = run_operation("TextureStore", overload, srv=srv, coord0=[0, 1, 2, 3], value0=values, mask=15).resources[
        "heap[0]"
    ]
    assert (written.dtype, written.tolist()) == (dtype, expected)


def test_bytes_in_a_float_texture_are_unorm():
    assert sampled("SampleLevel", "Texture1D", np.array([255, 51], np.uint8), Sampler(), coord0=[0.5]) == pytest.approx(
        [0.6]
    )
