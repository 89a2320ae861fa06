"""Which texels a sample takes, and with what weights. Coordinates and weights are 32-bit floats."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from dxilkit.execution.resources import FACES, Texture
from dxilkit.execution.sampler import Sampler, address_mode
from dxilkit.execution.values import Array

_ONE = np.ones(1, np.float32)
# Coordinates go no further, so that they fit an integer whatever the shader computed.
_FARTHEST = np.float32(2**30)
# Hardware snaps coordinates to a fixed point. This too keeps one that rounding left just short on its texel's edge.
_NUDGE = np.float32(1 + 2**-22)
# For each face of a cube, the directions of its u, its v and its centre.
_FACE_AXES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float32,
).transpose(1, 2, 0)


class Tap(NamedTuple):
    """A texel for each lane. On the border its index is the texture's `nowhere`."""

    indices: Array
    weight: Array


class Footprint:
    """Where each lane samples: a slice, and coordinates that run from 0 to 1 across it."""

    def __init__(self, texture: Texture, sampler: Sampler, coordinates: Sequence[Array], offsets: Sequence[Array]):
        self._texture, self._sampler, self._offsets = texture, sampler, offsets
        self._is_cube = texture.kind.is_cube
        self.axes = 3 if self._is_cube else texture.dimensions.spatial
        self._slice = np.zeros(1, np.int64)
        if "layers" in texture.dimensions.outer:
            self._slice = np.rint(np.fmin(np.fmax(coordinates[self.axes], 0), texture.layers - 1)).astype(np.int64)
        self._place = list(coordinates[: self.axes])
        if self._is_cube:
            self._direction = self._place
            self._face, self._place = _on_cube(self._direction)

    def level_of_detail(self, along_x: Sequence[Array], along_y: Sequence[Array]) -> Array:
        """From the derivatives of the coordinates, before any clamp."""
        lengths = []
        for derivatives in (along_x, along_y):
            steps = self._on_face(derivatives[:3]) if self._is_cube else derivatives[: self.axes]
            sizes = self._texture.extents[:, :1].astype(np.float32)
            lengths.append(sum(np.square(step * size) for step, size in zip(steps, sizes, strict=False)))
        return np.log2(np.maximum(lengths[0], lengths[1])) / 2

    def clamped(self, level: Array) -> Array:
        return np.fmin(np.fmax(level, 0), self._texture.mips - 1)

    def taps(self, level: Array) -> list[Tap]:
        level = self.clamped(level) if self._texture.mips > 1 else np.zeros(1, np.float32)
        is_linear = self._sampler.filter == "linear"
        if (self._sampler.mip_filter or self._sampler.filter) == "point":
            return self.taps_in(np.floor(level + 0.5).astype(np.int64), is_linear)
        lower = np.floor(level)
        share, mip = level - lower, lower.astype(np.int64)
        if not share.any():
            return self.taps_in(mip, is_linear)
        mips = (mip, 1 - share), (np.minimum(mip + 1, self._texture.mips - 1), share)
        return [Tap(at, weight * part) for mip, part in mips for at, weight in self.taps_in(mip, is_linear)]

    def taps_in(self, mip: Array, is_linear: bool, *, is_exact: bool = True) -> list[Tap]:
        """The nearest texel, or the 2, 4 or 8 around the place, with u changing fastest."""
        if mip.size > 1 and (mip == mip[0]).all():
            mip = mip[:1]
        sizes = self._texture.extents.take(mip, axis=1)
        choices = [self._along(axis, sizes[axis], is_linear, is_exact) for axis in range(len(self._place))]
        corners = [corner[::-1] for corner in product(*reversed(choices))]
        weights = [np.prod(np.broadcast_arrays(*(w for _, w in corner)), axis=0) for corner in corners]
        places = [[texels for texels, _ in corner] for corner in corners]
        if self._is_cube:
            return self._across_edges(mip, sizes[0], places, weights)
        return [Tap(self._index(mip, place), weight) for place, weight in zip(places, weights, strict=True)]

    def _along(self, axis: int, size: Array, is_linear: bool, is_exact: bool) -> list[tuple[Array, Array]]:
        position = self._place[axis] * size.astype(np.float32)
        if not np.abs(position).max() < _FARTHEST:
            position = np.clip(np.nan_to_num(position), -_FARTHEST, _FARTHEST)
        position = position if is_linear and is_exact else position * _NUDGE
        position = position - 0.5 if is_linear else position
        whole = np.floor(position)
        first = whole.astype(np.int64)
        share = position - whole
        if self._is_cube:
            return [(first, 1 - share), (first + 1, share)] if is_linear else [(np.clip(first, 0, size - 1), _ONE)]
        if axis < len(self._offsets):
            first = first + self._offsets[axis]
        mode = address_mode(self._sampler, axis)
        texels = [(first, 1 - share), (first + 1, share)] if is_linear else [(first, _ONE)]
        return [(_addressed(texel, size, mode), weight) for texel, weight in texels]

    def _index(self, mip: Array, place: list[Array]) -> Array:
        indices = self._texture.index(mip, self._slice, place)
        for axis, texels in enumerate(place):
            if address_mode(self._sampler, axis) == "border":
                indices = np.where(texels < 0, self._texture.nowhere, indices)
        return indices

    def _across_edges(self, mip: Array, size: Array, places: list[list[Array]], weights: list[Array]) -> list[Tap]:
        """A texel beyond a face is on its neighbour. Beyond a corner is none, and the other three share its weight."""
        indices, is_corner = [], []
        for x, y in places:
            face, x, y, sizes = np.broadcast_arrays(self._face, x, y, size)
            off_x, off_y = (x < 0) | (x >= sizes), (y < 0) | (y >= sizes)
            off = np.flatnonzero(off_x | off_y)
            if len(off):
                face, x, y = face.copy(), x.copy(), y.copy()
                u, v = ((2 * texel[off] + 1) / sizes[off] - 1 for texel in (x, y))
                along_u, along_v, centre = _FACE_AXES[:, :, face[off]]
                face[off], place = _on_cube(list(along_u * u + along_v * v + centre))
                x[off], y[off] = (np.clip(np.floor(each * sizes[off]), 0, sizes[off] - 1) for each in place)
            indices.append(self._texture.index(mip, self._slice * FACES + face, [x, y]))
            is_corner.append(off_x & off_y)
        spare = sum(weight * corner for weight, corner in zip(weights, is_corner, strict=True)) / 3
        shared = [np.where(corner, 0, weight + spare) for weight, corner in zip(weights, is_corner, strict=True)]
        return [Tap(at, weight.astype(np.float32)) for at, weight in zip(indices, shared, strict=True)]

    def _on_face(self, derivatives: Sequence[Array]) -> list[Array]:
        """How u and v change when the direction does."""
        *along, depth = _in_face_axes(self._face, self._direction)
        *changes, depth_change = _in_face_axes(self._face, derivatives)
        return [(change - at * depth_change / depth) / (2 * depth) for at, change in zip(along, changes, strict=True)]


def _in_face_axes(face: Array, vector: Sequence[Array]) -> list[Array]:
    return [x * vector[0] + y * vector[1] + z * vector[2] for x, y, z in _FACE_AXES.take(face, axis=2)]


def _on_cube(direction: Sequence[Array]) -> tuple[Array, list[Array]]:
    """The face that a direction points at, and u and v on it. On an edge z wins, and then y."""
    x, y, z = direction
    across, up, deep = np.abs(x), np.abs(y), np.abs(z)
    face = np.where((deep >= across) & (deep >= up), 4 + (z < 0), np.where(up >= across, 2 + (y < 0), 0 + (x < 0)))
    u, v, depth = _in_face_axes(face, direction)
    return face, [np.clip((each / depth + 1) / 2, 0, 1) for each in (u, v)]


def _addressed(texels: Array, size: Array, mode: str) -> Array:
    """Within the texture, or -1 for the border."""
    match mode:
        case "wrap":
            return texels % size if (size & (size - 1)).any() else texels & (size - 1)
        case "mirror":
            folded = texels % (2 * size)
            return np.minimum(folded, 2 * size - 1 - folded)
        case "mirror_once":
            return np.minimum(np.maximum(texels, ~texels), size - 1)
        case "border":
            return np.where((texels >= 0) & (texels < size), texels, -1)
    return np.minimum(np.maximum(texels, 0), size - 1)
