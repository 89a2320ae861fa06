"""Plausible values for what the caller did not bind. Each is seeded by its name, so that runs agree."""

import re
import zlib
from math import prod

import numpy as np

from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.host.dtypes import field_array
from dxilkit.cbuffer.model import Layout, Matrix
from dxilkit.execution.grid import Grid
from dxilkit.execution.resources import DIMENSIONS, FACES
from dxilkit.execution.values import Array, DType
from dxilkit.spec.enums import ComponentType, ResourceKind

IMAGE_SIDE = 128
_SMALL_SIDE, _LARGEST_SIDE = 32, 2048
_OUTER_SIZES = {"layers": 4, "samples": 4, "6 faces": FACES}
_SIZE_WORD = re.compile(r"resolution|viewport|extent|dimensions|dims|size|width|height|res$")
_INVERSE_WORD = re.compile(r"inv|rcp|recip|texel|pixelsize|oneover")
_OPAQUE_WHITE = 0xFFFFFFFF
# No magenta and no cyan, which mark NaN and infinity in a picture.
_BARS = np.array(
    [
        (0.9, 0.9, 0.9), (0.9, 0.75, 0.2), (0.2, 0.6, 0.3), (0.2, 0.35, 0.8),
        (0.8, 0.2, 0.15), (0.5, 0.5, 0.5), (0.9, 0.5, 0.15), (0.1, 0.1, 0.1),
    ],
    np.float32,
)  # fmt: skip


def chance_for(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode("utf-8", "replace")))


def image_size(grid: Grid) -> tuple[int, int]:
    width, height, _ = grid.extent
    return (width, height) if len(grid.shape) > 1 else (max(width, IMAGE_SIDE), IMAGE_SIDE)


def numbers(chance: np.random.Generator, shape: tuple[int, ...], is_float: bool) -> Array:
    """Safe to divide by, to take the root of, and to count a loop with."""
    return chance.uniform(0.25, 1, shape) if is_float else chance.integers(1, 5, shape)


def fill_fields(layout: Layout, data: Array, grid: Grid) -> None:
    """`data` is the bytes of one record, or has a row for each of many."""
    for field in flatten(layout):
        target = field_array(field, data)
        if field.bits is None and target.size:
            target[...] = _field_values(field, target.shape, grid, is_constant=data.ndim == 1)


def _field_values(field: Field, shape: tuple[int, ...], grid: Grid, is_constant: bool) -> Array:
    if isinstance(field.element, Matrix):
        return np.eye(field.element.rows, field.element.columns)
    is_float, name = field.kind.category == "float", field.member.name.lower()
    if is_constant and not field.arrays and _SIZE_WORD.search(name):
        width, height = image_size(grid)
        is_inverse = is_float and _INVERSE_WORD.search(name)
        sizes = np.array([width, height, 1 / width, 1 / height] if is_float else [width, height, 1, 1])
        if shape in ((2,), (4,)) or (not shape and ("width" in name or "height" in name)):
            sizes = 1 / sizes if is_inverse else sizes
            return sizes[: shape[0]] if shape else sizes[int("height" in name)]
    if field.kind.text == "uint" and not shape and name.endswith(("color", "colour", "tint")):
        return np.array(_OPAQUE_WHITE)
    if field.kind.category == "bool":
        return np.ones(shape)
    return numbers(chance_for(field.path), shape, is_float)


def texture_shape(kind: ResourceKind, grid: Grid, is_addressed: bool) -> tuple[int, ...]:
    """One that is read or written by texel covers the threads."""
    dimensions = DIMENSIONS[kind]
    if kind == ResourceKind.TypedBuffer:
        return (element_count(grid, 16),)
    width, height = (min(side, _LARGEST_SIDE) for side in image_size(grid)) if is_addressed else (IMAGE_SIDE,) * 2
    if kind.is_cube or dimensions.spatial == 3:
        width, height = (_SMALL_SIDE,) * 2 if not is_addressed else (min(max(width, height), IMAGE_SIDE),) * 2
    return (*map(_OUTER_SIZES.__getitem__, dimensions.outer), *(_SMALL_SIDE, height, width)[3 - dimensions.spatial :])


def element_count(grid: Grid, stride: int) -> int:
    """One for each thread, within 32 MB."""
    return max(min(max(grid.thread_count, 256), (32 << 20) // stride), 1)


def texel_dtype(element: ComponentType) -> DType:
    if element.is_float:
        return np.dtype(np.float32)
    is_signed = element in (ComponentType.I16, ComponentType.I32, ComponentType.I64)
    return np.dtype(f"{'i' if is_signed else 'u'}{8 if element.bits == 64 else 4}")


def test_card(name: str, shape: tuple[int, ...], spatial: int, channels: int) -> Array:
    """Colour bars over a chequered ramp. The bars start at a place that depends on the name and the slice."""
    height, width = (1, *shape[-spatial:])[-2:]
    u, v = ((np.arange(size, dtype=np.float32) + 0.5) / size for size in (width, height))
    is_light = (np.floor(u * 8) + np.floor(v[:, None] * 8)) % 2
    lower = np.stack(np.broadcast_arrays(u, v[:, None], np.float32(0.4)), -1) * (0.6 + 0.4 * is_light[..., None])
    cards = np.ones((prod(shape) // (height * width), height, width, channels), np.float32)
    for shift, card in enumerate(cards, int(chance_for(name).integers(len(_BARS)))):
        bars = _BARS[((u * len(_BARS)).astype(int) + shift) % len(_BARS)]
        card[..., :3] = np.where(v[:, None, None] <= 0.5, bars, lower)[..., :channels]
    return cards.reshape(*shape, channels)


def mip_chain(top: Array, spatial: int) -> list[Array]:
    levels = [top]
    while max(levels[-1].shape[-1 - spatial : -1]) > 1:
        level = levels[-1]
        for axis in range(-1 - spatial, -1):
            evens = np.arange(level.shape[axis] // 2) * 2
            if len(evens):
                level = (level.take(evens, axis) + level.take(evens + 1, axis)) / 2
        levels.append(level)
    return levels


def attribute(semantic: str, columns: int, u: Array, v: Array) -> tuple[str, Array]:
    """A float input, from coordinates that run from 0 to 1 across the image: what it is, and its value."""
    x, y = 2 * u - 1, 1 - 2 * v
    name = semantic.upper()
    components: tuple[Array | float, ...]
    if "BINORMAL" in name or "BITANGENT" in name:
        about, components = "the y axis", (0, 1, 0, 0)
    elif "NORMAL" in name:
        length = np.sqrt(x * x + y * y + 1)
        about, components = "the normals of a dome", (x / length, y / length, -1 / length, 0)
    elif "TANGENT" in name:
        about, components = "the x axis", (1, 0, 0, 1)
    elif "WEIGHT" in name or "BARYCENTRICS" in name:
        about, components = "equal weights", (1 / columns,) * 4
    elif "POS" in name or "WORLD" in name:
        about, components = "a square from -1 to 1", (x, y, 0.5, 1)
    elif "COLOR" in name:
        about, components = "a gradient", (1 - u / 2, 1 - v / 2, (1 + u) / 2, 1)
    else:
        about, components = "coordinates from 0 to 1", (u, v, 0.5, 1)
    return about, np.array(np.broadcast_arrays(u, *components[:columns])[1:])
