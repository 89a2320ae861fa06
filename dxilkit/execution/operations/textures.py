"""Loads and stores of single texels."""

from collections.abc import Sequence

import numpy as np

from dxilkit.dxil.operations import operand
from dxilkit.execution.grid import by
from dxilkit.execution.lanes import Lanes, Written
from dxilkit.execution.operations.handles import Target, for_writing, reading, targets, with_status
from dxilkit.execution.operations.registry import stateful
from dxilkit.execution.resources import Texture
from dxilkit.execution.values import ALL, Array, Data, at, both, dtype_of, signed, uniform
from dxilkit.ir.instructions import Call

_ZERO = uniform(0)
# Direct3D's standard patterns, in sixteenths of a pixel from its centre.
_SAMPLE_POSITIONS = {
    2: [(4, 4), (-4, -4)],
    4: [(-2, -6), (6, -2), (-6, 2), (2, 6)],
    8: [(1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7)],
    16: [
        (1, 1), (-1, -3), (-3, 2), (4, -1), (-5, -2), (2, 5), (5, 3), (3, -5),
        (-2, 6), (0, -7), (-4, -6), (-6, 4), (-8, 0), (7, -4), (6, 7), (-7, -8),
    ],
}  # fmt: skip


def locate(
    lanes: Lanes, call: Call, target: Target[Texture], place: Sequence[Array], level: Array
) -> tuple[Array, Array]:
    """The texels' indices, and which are in bounds. `place` ends with the layer, and `level` is a mip or a sample."""
    texture = target.bound
    spatial, has_layers = texture.dimensions.spatial, "layers" in texture.dimensions.outer
    place = [*place, _ZERO, _ZERO][: spatial + has_layers]
    mip, sample = (_ZERO, level) if texture.kind.is_multisampled else (level, _ZERO)
    is_inside = both(mip < texture.mips, sample < texture.samples)
    mip = np.minimum(mip, texture.mips - 1)
    sizes = [*texture.extents[:spatial].take(mip, axis=1).astype(np.uint32), uniform(texture.layers)]
    for coordinate, size in zip(place, sizes, strict=False):
        is_inside = both(is_inside, coordinate < size)
    slice_ = (place[spatial] if has_layers else _ZERO).astype(np.int64) * texture.samples + sample
    indices = texture.index(mip, slice_, place[:spatial])
    if is_inside.all():
        return indices, ALL

    def describe(lane: int) -> str:
        where = ", ".join(str(at(signed(coordinate), lane)) for coordinate in place)
        extent = by(at(size, lane) for size in sizes[: len(place)])
        levels, word = (texture.samples, "sample") if texture.kind.is_multisampled else (texture.mips, "mip")
        if at(level, lane) >= levels:
            return f"{word} {at(signed(level), lane)} is outside {target.label}, which has {levels}"
        if len(place) == 1:
            return f"element {where} is outside {target.label}, which has {extent}"
        return f"texel ({where}) is outside {target.label}, which is {extent}"

    lanes.report("OutOfBounds", call, both(target.mask, ~is_inside), describe)
    return np.where(is_inside, indices, texture.nowhere), is_inside


def load_texels(lanes: Lanes, call: Call, target: Target[Texture], place: Sequence[Array], level: Array) -> Data:
    indices, _ = locate(lanes, call, target, place, level)
    dtype = dtype_of(call.type.children[0])
    used = (member for member in lanes.shared.plan.used_members(call) if member < 4)
    return with_status(call, {channel: target.bound.read(channel, indices, dtype) for channel in used})


def store_texels(
    lanes: Lanes, call: Call, target: Target[Texture], place: Sequence[Array], level: Array, values: dict[int, Array]
) -> None:
    indices, is_inside = locate(lanes, call, target, place, level)
    mask = both(for_writing(lanes, target), is_inside)
    for channel, value in values.items():
        if channel < target.bound.channels:
            lanes.note_written(Written(operand(call, f"value{channel}"), value, mask, target.label, indices))
            target.bound.write(channel, indices, value, mask)


def masked(values: Sequence[Array], mask: Array) -> dict[int, Array]:
    """The components that a store's mask selects."""
    return {component: value for component, value in enumerate(values) if int(mask[0]) >> component & 1}


@stateful("TextureLoad")
def load(lanes: Lanes, call: Call, handle: Array, level: Array, *place_and_offsets: Array) -> Data:
    pairs = zip(place_and_offsets[:3], place_and_offsets[3:], strict=True)
    place = [coordinate + offset if offset.any() else coordinate for coordinate, offset in pairs]
    return reading(lanes, call, handle, Texture, lambda target: load_texels(lanes, call, target, place, level))


@stateful("TextureStore", "TextureStoreSample")
def store(lanes: Lanes, call: Call, handle: Array, x: Array, y: Array, z: Array, *rest: Array) -> None:
    values, mask, sample = rest[:4], rest[4], rest[5] if len(rest) > 5 else _ZERO
    for target in targets(lanes, call, handle, Texture, lanes.mask):
        store_texels(lanes, call, target, (x, y, z), sample, masked(values, mask))


def dimensions(texture: Texture, mip: Array) -> tuple[Array, ...]:
    """The size of a mip, its layers, and last the count of mips or samples. A mip that is not there has no size."""
    mip = _ZERO if texture.kind.is_multisampled else mip
    sizes = list(texture.extents[: texture.dimensions.spatial].take(mip, axis=1, mode="clip"))
    if "layers" in texture.dimensions.outer:
        sizes.append(uniform(texture.layers))
    found = [np.where(mip < texture.mips, size, 0).astype(np.uint32) for size in sizes]
    return *[*found, _ZERO, _ZERO][:3], uniform(texture.samples if texture.kind.is_multisampled else texture.mips)


@stateful("Texture2DMSGetSamplePosition")
def sample_position(lanes: Lanes, call: Call, handle: Array, sample: Array) -> Data:
    def read(target: Target[Texture]) -> Data:
        positions = np.array([*_SAMPLE_POSITIONS.get(target.bound.samples, ()), (0, 0)], np.float32) / 16
        return tuple(positions.T.take(sample, axis=1, mode="clip"))

    return reading(lanes, call, handle, Texture, read)
