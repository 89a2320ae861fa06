"""Inputs that make a sample look like itself, for any size of run. Whatever is not here is made up as usual."""

from collections.abc import Callable

import numpy as np

from dxilkit.execution import made_up
from dxilkit.execution.grid import Grid
from dxilkit.execution.launch import StandIns, Supplied
from dxilkit.execution.sampler import Sampler
from dxilkit.execution.values import Array

SAMPLE_INPUTS: dict[str, StandIns] = {}
_IMAGE = (256, 256)
_Supplier = Callable[[Grid], Supplied]


def _inputs_of(name: str, size: tuple[int, ...] | None = None) -> Callable[[_Supplier], _Supplier]:
    def add(supply: _Supplier) -> _Supplier:
        SAMPLE_INPUTS[name] = StandIns("the sample's own", size, supply)
        return supply

    return add


def _plane(width: int, height: int) -> list[Array]:
    """u and v at the centre of each texel."""
    return list(np.meshgrid(*((np.arange(size, dtype=np.float32) + 0.5) / size for size in (width, height))))


def _channels(*channels: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*channels), axis=-1).astype(np.float32)


def _sunset(width: int, height: int) -> Array:
    """In linear light, with a sun far brighter than white."""
    u, v = _plane(width, height)
    sun = 12 * np.exp(-((np.hypot(u - 0.62, v - 0.5) / 0.07) ** 4))
    sky = _channels(0.05 + 3 * v**3 + sun, 0.1 + v**2 + 0.8 * sun, 0.45 - 0.3 * v + 0.4 * sun)
    is_hill = v > 0.68 + 0.07 * np.sin(7 * u) + 0.03 * np.sin(19 * u)
    return np.where(is_hill[..., None], _channels(0.03, 0.05, 0.03) * (1.3 - v[..., None]), sky)


@_inputs_of("raymarch", _IMAGE)
def _raymarch(grid: Grid) -> Supplied:
    return Supplied({"Frame": {"resolution": grid.extent[:2], "time": 0.4}})


@_inputs_of("julia", _IMAGE)
def _julia(grid: Grid) -> Supplied:
    return Supplied({})


@_inputs_of("shiny_ball", _IMAGE)
def _shiny_ball(grid: Grid) -> Supplied:
    return Supplied({"Scene": {"toLight": (-0.6, -0.64, 0.48), "gloss": 40, "paint": (0.9, 0.3, 0.1)}})


@_inputs_of("mandelbrot", (32, 32))
def _mandelbrot(grid: Grid) -> Supplied:
    width, height, _ = grid.extent
    step = 2.8 / min(width, height)
    return Supplied(
        {"View": {"corner": (-0.7 - step * width / 2, -step * height / 2), "pixelSize": step, "maxSteps": 64}}
    )


@_inputs_of("pbr", _IMAGE)
def _pbr(grid: Grid) -> Supplied:
    """A wall with three rows of three studs: rougher to the right, and of metal in the lower rows."""
    u, v = _plane(256, 256)
    x, y = (u * 3 % 1 - 0.5) / 0.42, (v * 3 % 1 - 0.5) / 0.42
    is_stud, column, row = np.hypot(x, y) < 1, (u * 3).astype(int), (v * 3).astype(int)
    paints = np.array([(0.8, 0.12, 0.1, 1), (1, 0.77, 0.34, 1), (0.92, 0.92, 0.95, 1)], np.float32)
    maps = {
        "baseColourMap": np.where(is_stud[..., None], paints[row], _channels(0.2, 0.22, 0.26, 1)),
        "normalMap": _channels(0.5 + 0.48 * x * is_stud, 0.5 + 0.48 * y * is_stud),
        "metalRoughMap": _channels(is_stud & (row > 0), np.where(is_stud, 0.2 + 0.22 * column, 0.9)),
    }
    _, down = _plane(16, 16)
    heights = np.array([1 - down, 1 - down, np.ones_like(down), np.zeros_like(down), 1 - down, 1 - down])
    probe = _channels(0.08 + 0.5 * heights**2, 0.07 + 0.6 * heights**2, 0.06 + 0.85 * heights**2)
    lights = np.array([(-1.2, 1.4, -1.4, 8, 1, 0.93, 0.8, 14), (1.6, -0.9, -0.6, 2.8, 0.35, 0.55, 1, 4)], np.float32)
    bindings = {name: made_up.mip_chain(texels, 2) for name, texels in {**maps, "probe": probe}.items()}
    frame = {"eye": (0, 0, -3), "lightCount": len(lights), "probeMips": 4}
    return Supplied({**bindings, "lights": lights, "Frame": frame}, {"NORMAL": (0.0, 0.0, -1.0)})


@_inputs_of("tonemap", _IMAGE)
def _tonemap(grid: Grid) -> Supplied:
    u, v = _plane(32, 32)
    glow = np.exp(-((np.hypot(u - 0.62, v - 0.5) / 0.22) ** 2))
    blue, green, red = np.mgrid[:32, :32, :32] / 31
    textures = {
        "scene": _sunset(*grid.extent[:2]),
        "bloom": _channels(3 * glow, 2 * glow, glow),
        "grading": _channels(red**0.95, green, blue**1.1),
    }
    post = {"exposureStops": 0, "bloomAmount": 0.25, "whitePoint": 6}
    return Supplied({**textures, "clampLinear": Sampler(address="clamp"), "Post": post})


@_inputs_of("shadow_pcf", _IMAGE)
def _shadow_pcf(grid: Grid) -> Supplied:
    """The shadow of a cog on a wall."""
    x, y = (2 * each - 1 for each in _plane(64, 64))
    radius = np.hypot(x, y)
    is_cog = (radius > 0.25) & (radius < 0.62 + 0.1 * np.sign(np.cos(8 * np.arctan2(y, x))))
    to_shadow = [(0.5, 0, 0, 0.5), (0, -0.5, 0, 0.5), (0, 0, 1, 0), (0, 0, 0, 1)]
    shadows = {
        "worldToShadow": [to_shadow] * 4,
        "cascadeEnd": (4, 8, 16, 32),
        "toSun": (-0.36, 0.48, -0.8),
        "depthBias": 0.01,
    }
    return Supplied({"Shadows": shadows, "cascades": np.array([np.where(is_cog, 0.2, 1)] * 4, np.float32)})


@_inputs_of("debug_fog", _IMAGE)
def _debug_fog(grid: Grid) -> Supplied:
    """A chequered floor that runs off to the top of the image."""
    u, v = _plane(*grid.extent[:2])
    depth = 2 / (v + 0.08)
    across = (2 * u - 1) * depth
    is_light = (np.floor(across) + np.floor(depth)) % 2
    fog = {"fogColour": (0.75, 0.8, 0.88), "density": 0.12, "eye": (0, 1, 0), "falloff": 0.5}
    colour = _channels(0.1 + 0.3 * is_light, 0.25 + 0.4 * is_light, 0.1)
    return Supplied({"Fog": fog}, {"WORLDPOS": _channels(across, 0, depth), "COLOR": colour})


@_inputs_of("triangle_ps")
def _triangle(grid: Grid) -> Supplied:
    return Supplied({"Material": {"tint": (1, 0.95, 0.85, 1)}})


@_inputs_of("bindless_gbuffer")
def _bindless_gbuffer(grid: Grid) -> Supplied:
    """Two materials side by side. The second has holes."""
    u, v = _plane(64, 64)
    holes = _channels(0.3, 0.7, 0.2, 4 * np.hypot(u * 6 % 1 - 0.5, v * 6 % 1 - 0.5))
    fields = [("tint", "f4", 4), ("texture", "u4"), ("sampler", "u4"), ("roughness", "f4"), ("cutoff", "f4")]
    materials = np.array([((1, 1, 1, 1), 1, 0, 0.4, 0), ((1, 1, 1, 1), 2, 0, 0.8, 1)], fields)
    bindings = {"Draw": {"materialTable": 0}, "heap[0]": materials, "heap[2]": holes}
    return Supplied(bindings, {"MATERIAL": (_plane(*grid.extent[:2])[0] > 0.5).astype(np.uint32)})


@_inputs_of("blur", (2, 128))
def _blur(grid: Grid) -> Supplied:
    return Supplied({})


@_inputs_of("depth_pyramid", (8, 8))
def _depth_pyramid(grid: Grid) -> Supplied:
    width, height, _ = grid.extent
    u, v = _plane(2 * width, 2 * height)
    radius = np.hypot(u - 0.5, v - 0.5)
    depth = np.where(radius < 0.3, 0.1 + 3 * radius**2, 1 - v / 2).astype(np.float32)
    levels = {f"levels[{level}]": np.zeros((height >> level, width >> level), np.float32) for level in (0, 1)}
    size = {"texelSize": (0.5 / width, 0.5 / height)}
    return Supplied({"depth": depth, **levels, "clampPoint": Sampler("point", "clamp"), "Size": size})


@_inputs_of("histogram")
def _histogram(grid: Grid) -> Supplied:
    size = grid.extent[:2]
    stops = {"size": size, "darkestStop": -6, "stopCount": 10}
    return Supplied({"scene": _sunset(*size), "histogram": np.zeros(256, np.uint32), "Range": stops})


@_inputs_of("bitonic_sort", (2,))
def _bitonic_sort(grid: Grid) -> Supplied:
    count = 2 * grid.thread_count
    return Supplied(
        {"pairs": np.stack([made_up.chance_for("keys").permutation(count), np.arange(count)], 1).astype("u4")}
    )


@_inputs_of("prefix_sum")
def _prefix_sum(grid: Grid) -> Supplied:
    return Supplied({"groupTotals": np.zeros(grid.groups[0], np.uint32)})


@_inputs_of("particles")
def _particles(grid: Grid) -> Supplied:
    return Supplied({"Step": {"gravity": (0, -9.8, 0), "dt": 0.3, "aliveCount": grid.thread_count, "bounciness": 0.6}})


@_inputs_of("matmul_half", (2, 2))
def _matmul_half(grid: Grid) -> Supplied:
    (columns, rows, _), inner, chance = grid.extent, 32, made_up.chance_for("matrices")
    a, b = (chance.uniform(-1, 1, shape).astype(np.float16) for shape in ((rows, inner), (inner, columns)))
    product = np.zeros((rows, columns), np.float32)
    return Supplied({"a": a, "b": b, "product": product, "Shape": {"inner": inner, "columns": columns}})


@_inputs_of("dropped_index_fixed", (1,))
@_inputs_of("dropped_index_broken", (1,))
def _dropped_index(grid: Grid) -> Supplied:
    return Supplied({"Mixer": {"master": 0.5, "gain": (1, 2, 3, 4, 5, 6)}, "level": np.zeros(6, np.float32)})
