"""Buffers and textures, made from what the caller gave and turned back into arrays of the same form."""

import contextlib
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from dxilkit.common.phrases import counted
from dxilkit.errors import DxilError
from dxilkit.execution.storage import Storage
from dxilkit.execution.values import Array, DType, compress, unsigned
from dxilkit.spec.enums import ComponentType, ResourceKind

FACES = 6
_UNORM_MAX = 255
_BOUNDS = {
    **dict.fromkeys((ComponentType.UNormF16, ComponentType.UNormF32, ComponentType.UNormF64), (0, 1)),
    **dict.fromkeys((ComponentType.SNormF16, ComponentType.SNormF32, ComponentType.SNormF64), (-1, 1)),
}


class Dimensions(NamedTuple):
    """`outer` names the axes that come before the `spatial` ones in an array of texels."""

    spatial: int
    outer: tuple[str, ...] = ()

    @property
    def axes(self) -> tuple[str, ...]:
        return (*self.outer, *("depth", "h", "w")[3 - self.spatial :])


DIMENSIONS = {
    ResourceKind.TypedBuffer: Dimensions(1),
    ResourceKind.Texture1D: Dimensions(1),
    ResourceKind.Texture1DArray: Dimensions(1, ("layers",)),
    ResourceKind.Texture2D: Dimensions(2),
    ResourceKind.Texture2DArray: Dimensions(2, ("layers",)),
    ResourceKind.Texture2DMS: Dimensions(2, ("samples",)),
    ResourceKind.Texture2DMSArray: Dimensions(2, ("layers", "samples")),
    ResourceKind.Texture3D: Dimensions(3),
    ResourceKind.TextureCube: Dimensions(2, ("6 faces",)),
    ResourceKind.TextureCubeArray: Dimensions(2, ("layers", "6 faces")),
}


def as_array(value: object) -> Array:
    """Python's own numbers become 32-bit ones, and anything with a buffer becomes its bytes."""
    array = np.asarray(value) if isinstance(value, np.ndarray | np.generic) else _from_python(value)
    if array.dtype.hasobject or array.dtype.kind in "USMmc":
        raise DxilError(f"expected bytes or an array of numbers, not {type(value).__name__} of {array.dtype}")
    return array


def _from_python(value: Any) -> Array:
    with contextlib.suppress(TypeError):
        return np.frombuffer(memoryview(value).tobytes(), np.uint8)
    try:
        array = np.asarray(value)
    except ValueError:
        raise DxilError("expected an array, but the items of this list differ in shape") from None
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    return array.astype(np.int32 if (array < 0).any() else np.uint32) if array.dtype.kind in "iub" else array


class Resource:
    """What a shader can load from."""

    @property
    def size(self) -> int:
        """In bytes."""
        raise NotImplementedError

    def contents(self) -> Array | list[Array]:
        """In the form that it was given in."""
        raise NotImplementedError


class Buffer(Resource):
    """A cbuffer, or a structured or byte-address buffer."""

    def __init__(self, given: Array) -> None:
        self.storage = Storage(given.nbytes)
        # Unlike a copy, a view keeps the bytes between the fields of a record.
        self.storage.bytes[:] = (
            np.ascontiguousarray(given.view(f"V{max(given.itemsize, 1)}")).reshape(-1).view(np.uint8)
        )
        self.counter = 0
        self._dtype, self._shape = given.dtype, given.shape

    @property
    def size(self) -> int:
        return self.storage.size

    def contents(self) -> Array:
        return self.storage.bytes.copy().view(self._dtype).reshape(self._shape)


class Texture(Resource):
    """A texture or a typed buffer. `texels` has a row for each channel, with every mip in turn and then a zero.

    `extents` has the width, height and depth of each mip. `slices` counts layers, faces and samples together.
    """

    def __init__(self, kind: ResourceKind, levels: Sequence[Array], element: ComponentType, is_list: bool) -> None:
        self.kind = kind
        self.dimensions = DIMENSIONS[kind]
        self._shapes, self._is_list = [level.shape for level in levels], is_list
        self._given_dtype = levels[0].dtype
        self.is_unorm = element.is_float and levels[0].dtype == np.uint8
        self._bounds = _BOUNDS.get(element)
        full = [self._with_channels(level) for level in levels]
        self._check_mips(full)
        dtype = _format_of(levels[0].dtype, element)
        self._is_split = dtype.itemsize == 8
        if self._is_split:
            full, dtype = [np.ascontiguousarray(level, dtype).view(np.uint32) for level in full], np.dtype(np.uint32)
        spatial = self.dimensions.spatial
        self.channels = full[0].shape[-1]
        self.slices = prod(full[0].shape[: -1 - spatial])
        self.samples = full[0].shape[-4] if kind.is_multisampled else 1
        self.extents = np.array([(*level.shape[-2 : -2 - spatial : -1], 1, 1)[:3] for level in full]).T.copy()
        self.starts = np.cumsum([0, *(level.size // self.channels for level in full)])
        self.texels = np.zeros((self.channels, self.starts[-1] + 1), dtype)
        for start, end, level in zip(self.starts, self.starts[1:], full, strict=False):
            self.texels[:, start:end] = level.reshape(-1, self.channels).T

    @property
    def size(self) -> int:
        return self.texels.nbytes

    @property
    def mips(self) -> int:
        return len(self._shapes)

    @property
    def layers(self) -> int:
        return self.slices // (FACES if self.kind.is_cube else self.samples)

    @property
    def nowhere(self) -> int:
        """The index of the zero."""
        return int(self.starts[-1])

    def contents(self) -> Array | list[Array]:
        levels = []
        for start, end, shape in zip(self.starts, self.starts[1:], self._shapes, strict=False):
            level = self.texels[:, start:end].T.copy()
            levels.append((level.view(self._given_dtype) if self._is_split else level).reshape(shape))
        return levels if self._is_list else levels[0]

    def top_mip(self) -> Array:
        """As the shader sees it, with the shape (slices, h, w, c)."""
        width, height, _ = self.extents[:, 0]
        texels = self.texels[:, : self.starts[1]].T
        texels = texels / np.float32(_UNORM_MAX) if self.is_unorm else texels
        texels = np.ascontiguousarray(texels).view(self._given_dtype) if self._is_split else texels
        return texels.reshape(self.slices * self.extents[2, 0], height, width, texels.shape[-1])

    def index(self, mip: Array, slice_: Array, place: Sequence[Array]) -> Array:
        """Of the texels at x, y and z, which must be within the mip."""
        index = slice_
        for axis in reversed(range(len(place))):
            index = index * self.extents[axis].take(mip) + place[axis]
        return index + self.starts.take(mip)

    def read(self, channel: int, indices: Array, dtype: DType) -> Array:
        """A channel that the format lacks is 0, or 1 for alpha."""
        if channel >= self.channels:
            return np.array([channel == 3], dtype)
        values = self.texels[channel].take(indices)
        if self.is_unorm:
            values = values / np.float32(_UNORM_MAX)
        elif values.dtype.kind != "f" and dtype.kind == "f" and values.itemsize == dtype.itemsize:
            # Formats that a shader cannot name, such as bool and double, are declared as integers.
            return values.view(dtype)
        return values.astype(dtype, copy=False)

    def write(self, channel: int, indices: Array, values: Array, mask: Array) -> None:
        if values.dtype.kind == "f" and (self.is_unorm or self._bounds):
            low, high = (0, 1) if self.is_unorm or not self._bounds else self._bounds
            values = np.clip(np.nan_to_num(values), low, high)
            values = np.rint(values * np.float32(_UNORM_MAX)) if self.is_unorm else values
        elif values.dtype.kind != "f" and self.texels.dtype.kind != "f":
            values = _as_integers(values, self.texels.dtype)
        elif values.dtype.kind == "f" and self.texels.dtype.kind != "f":
            values = unsigned(values)
        indices, values = compress(mask, indices, values)
        self.texels[channel][indices] = values

    def read_bits(self, indices: Array, dtype: DType, mask: Array) -> Array:
        """For an atomic, which takes one or two 32-bit channels as an integer."""
        return np.ascontiguousarray(self.texels[: dtype.itemsize // 4].take(indices, axis=1).T).view(dtype)[:, 0]

    def write_bits(self, indices: Array, values: Array, mask: Array) -> None:
        indices, values = compress(mask, indices, values)
        words = values.itemsize // 4
        self.texels[:words, indices] = values.view(self.texels.dtype).reshape(-1, words).T

    def _with_channels(self, level: Array) -> Array:
        rank = len(self.dimensions.axes)
        is_flat_cubes = self.kind == ResourceKind.TextureCubeArray and level.shape[1:2] != (FACES,)
        if is_flat_cubes and level.ndim in (3, 4) and len(level) % FACES == 0:
            level = level.reshape(-1, FACES, *level.shape[1:])
        full = level[..., None] if level.ndim == rank else level
        is_right = full.ndim == rank + 1 and 1 <= full.shape[-1] <= 4 and full.dtype.kind in "fiub"
        if self.kind.is_cube:
            is_right = is_right and full.shape[-4] == FACES and full.shape[-3] == full.shape[-2]
        if not is_right or (not full.size and self.kind != ResourceKind.TypedBuffer):
            axes = ("n",) if self.kind == ResourceKind.TypedBuffer else self.dimensions.axes
            hint = "c is 1 to 4, and may be left out." + (" The faces are square." if self.kind.is_cube else "")
            raise DxilError(f"expected numbers of shape ({', '.join(axes)}, c), not {level.shape}", hint=hint)
        return full

    def _check_mips(self, levels: list[Array]) -> None:
        shape, spatial = levels[0].shape, self.dimensions.spatial
        most = max(*shape[-1 - spatial : -1], 1).bit_length()
        if len(levels) > most:
            raise DxilError(f"a texture of this size has at most {counted(most, 'mip')}, not {len(levels)}")
        for mip, level in enumerate(levels[1:], 1):
            halved = (max(size >> mip, 1) for size in shape[-1 - spatial : -1])
            expected = (*shape[: -1 - spatial], *halved, shape[-1])
            if level.shape != expected:
                raise DxilError(f"mip {mip} should have the shape {expected}, not {level.shape}")


def _format_of(given: DType, element: ComponentType) -> DType:
    """The array's own type where a format has it. Two 32-bit channels hold one of 64 bits."""
    if element.is_float:
        return given if given in (np.float16, np.uint8) else np.dtype(np.float32)
    if element.bits == 64:
        return given if given.itemsize == 8 else np.dtype(np.int64)
    if given.kind == "f":
        raise DxilError(f"expected integers, not {given}")
    is_signed = element in (ComponentType.I16, ComponentType.I32)
    return given if given.kind != "b" and given.itemsize <= 4 else np.dtype(np.int32 if is_signed else np.uint32)


def _as_integers(values: Array, dtype: DType) -> Array:
    """A narrower format takes the nearest number that it has."""
    values = values.view(f"{dtype.kind}{values.itemsize}")
    if dtype.itemsize < values.itemsize:
        return np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values
