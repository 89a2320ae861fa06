"""Operations across the lanes of a wave or a quad. Code that has them keeps its waves or quads whole and in order."""

from typing import Any

import numpy as np

from dxilkit.execution.grid import QUAD
from dxilkit.execution.lanes import Lanes
from dxilkit.execution.operations.registry import across_quad, across_wave, chosen, stateful
from dxilkit.execution.values import NONE, Array, DType, signed, spread, uniform, unsigned
from dxilkit.ir.instructions import Call

_BALLOT_BYTES = 16
_CORNERS = np.arange(QUAD)


def _by_wave(lanes: Lanes, value: Array) -> Array:
    """The last two axes are the wave, and the lane within it."""
    return spread(value, lanes.width).reshape(*value.shape[:-1], -1, lanes.threads.grid.wave_size)


def _by_lane(value: Array) -> Array:
    return value.reshape(*value.shape[:-2], -1)


def _to_every_lane(lanes: Lanes, by_wave: Array) -> Array:
    return np.repeat(by_wave, lanes.threads.grid.wave_size, axis=-1)


def _voters(lanes: Lanes) -> Array:
    """Helpers take no part unless only they are left, since they would never leave a loop that waits for a turn."""
    running = _by_wave(lanes, lanes.mask)
    if lanes.batch.is_helper is NONE or lanes.shared.plan.waves_include_helpers:
        return running
    real = _by_wave(lanes, lanes.without_helpers(lanes.mask))
    return np.where(real.any(axis=-1, keepdims=True), real, running)


def _identity(operator: np.ufunc, dtype: DType) -> Any:
    if operator in (np.fmin, np.fmax) and dtype.kind == "f":
        return dtype.type(np.nan)
    if operator in (np.fmin, np.fmax) and dtype.kind != "b":
        return dtype.type(np.iinfo(dtype).max if operator is np.fmin else np.iinfo(dtype).min)
    if operator in (np.bitwise_and, np.fmin):
        return ~dtype.type(0)
    return dtype.type(operator is np.multiply)


def _votes(lanes: Lanes, operator: np.ufunc, value: Array) -> Array:
    return np.where(_voters(lanes), _by_wave(lanes, value), _identity(operator, value.dtype))


def _reduce(lanes: Lanes, operator: np.ufunc, value: Array) -> Array:
    return _to_every_lane(lanes, operator.reduce(_votes(lanes, operator, value), axis=-1, dtype=value.dtype))


def _prefix(lanes: Lanes, operator: np.ufunc, value: Array) -> Array:
    shifted = np.roll(_votes(lanes, operator, value), 1, axis=-1)
    shifted[..., 0] = _identity(operator, value.dtype)
    return _by_lane(operator.accumulate(shifted, axis=-1, dtype=value.dtype))


def _ballot_words(bits: Array) -> Array:
    """Bools along the last axis, as four words along the first."""
    packed = np.packbits(bits, axis=-1, bitorder="little")
    padded = np.zeros((*packed.shape[:-1], _BALLOT_BYTES), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return np.moveaxis(padded.view(np.uint32), -1, 0)


@stateful("WaveGetLaneIndex")
def lane_index(lanes: Lanes, call: Call) -> Array:
    return lanes.of(lanes.threads.index_in_wave)


@stateful("WaveGetLaneCount")
def lane_count(lanes: Lanes, call: Call) -> Array:
    return uniform(lanes.threads.grid.wave_size)


@across_wave("WaveIsFirstLane")
def is_first_lane(lanes: Lanes, call: Call) -> Array:
    return _to_every_lane(lanes, _voters(lanes).argmax(axis=-1)) == lane_index(lanes, call)


@across_wave("WaveAnyTrue")
def any_true(lanes: Lanes, call: Call, condition: Array) -> Array:
    return _reduce(lanes, np.bitwise_or, condition)


@across_wave("WaveAllTrue")
def all_true(lanes: Lanes, call: Call, condition: Array) -> Array:
    return _reduce(lanes, np.bitwise_and, condition)


@across_wave("WaveActiveAllEqual")
def all_equal(lanes: Lanes, call: Call, value: Array) -> Array:
    return all_true(lanes, call, value == read_first_lane(lanes, call, value))


@across_wave("WaveActiveBallot")
def ballot(lanes: Lanes, call: Call, condition: Array) -> tuple[Array, ...]:
    return tuple(_to_every_lane(lanes, _ballot_words(_votes(lanes, np.bitwise_or, condition))))


@across_wave("WaveReadLaneAt")
def read_lane(lanes: Lanes, call: Call, value: Array, lane: Array) -> Array:
    size = lanes.threads.grid.wave_size
    return spread(value, lanes.width).take((np.arange(lanes.width) & -size) + (lane & (size - 1)), axis=-1)


@across_wave("WaveReadLaneFirst")
def read_first_lane(lanes: Lanes, call: Call, value: Array) -> Array:
    return read_lane(lanes, call, value, _to_every_lane(lanes, _voters(lanes).argmax(axis=-1)))


@across_wave("WaveActiveOp")
def active_arithmetic(lanes: Lanes, call: Call, value: Array, kind: Array, sign: Array) -> Array:
    operator = chosen(kind, np.add, np.multiply, np.fmin, np.fmax)
    if value.dtype.kind == "u":
        return unsigned(_reduce(lanes, operator, chosen(sign, signed, unsigned)(value)))
    return _reduce(lanes, operator, value)


@across_wave("WaveActiveBit")
def active_bits(lanes: Lanes, call: Call, value: Array, kind: Array) -> Array:
    return _reduce(lanes, chosen(kind, np.bitwise_and, np.bitwise_or, np.bitwise_xor), value)


@across_wave("WavePrefixOp")
def prefix_arithmetic(lanes: Lanes, call: Call, value: Array, kind: Array, sign: Array) -> Array:
    return _prefix(lanes, chosen(kind, np.add, np.multiply), value)


@across_wave("WaveAllBitCount")
def count_true(lanes: Lanes, call: Call, condition: Array) -> Array:
    return _reduce(lanes, np.add, condition.astype(np.uint32))


@across_wave("WavePrefixBitCount")
def count_true_before(lanes: Lanes, call: Call, condition: Array) -> Array:
    return _prefix(lanes, np.add, condition.astype(np.uint32))


@across_wave("WaveMatch")
def match(lanes: Lanes, call: Call, value: Array) -> tuple[Array, ...]:
    is_same = _voters(lanes)[:, None, :]
    for component in _by_wave(lanes, unsigned(value).reshape(-1, value.shape[-1])):
        is_same = is_same & (component[:, :, None] == component[:, None, :])
    return tuple(_by_lane(_ballot_words(is_same)))


@across_wave("WaveMultiPrefixOp")
def multi_prefix(lanes: Lanes, call: Call, value: Array, *masks_and_modes: Array) -> Array:
    *masks, kind, _ = masks_and_modes
    operator = chosen(kind, np.add, np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.multiply)
    return _prefix_among(lanes, operator, value, masks)


@across_wave("WaveMultiPrefixBitCount")
def multi_prefix_count(lanes: Lanes, call: Call, condition: Array, *masks: Array) -> Array:
    return _prefix_among(lanes, np.add, condition.astype(np.uint32), list(masks))


def _prefix_among(lanes: Lanes, operator: np.ufunc, value: Array, masks: list[Array]) -> Array:
    votes, words = _votes(lanes, operator, value), [_by_wave(lanes, mask) for mask in masks]
    result = np.full_like(votes, _identity(operator, value.dtype))
    for source in range(lanes.threads.grid.wave_size - 1):
        later = result[..., source + 1 :]
        is_member = words[source // 32][:, source + 1 :] >> (source % 32) & 1
        later[...] = np.where(is_member, operator(later, votes[..., source, None]), later)
    return _by_lane(result)


def _from_corners(lanes: Lanes, value: Array, corners: Array) -> Array:
    """For each corner of a quad, what another corner holds."""
    if value.shape[-1] == 1:
        return value
    return value.take(np.add.outer(np.arange(0, lanes.width, QUAD), corners).ravel(), axis=-1)


@across_quad("QuadReadLaneAt")
def read_corner(lanes: Lanes, call: Call, value: Array, corner: Array) -> Array:
    return spread(value, lanes.width).take((np.arange(lanes.width) & -QUAD) + (corner & 3), axis=-1)


@across_quad("QuadOp")
def read_across(lanes: Lanes, call: Call, value: Array, direction: Array) -> Array:
    return _from_corners(lanes, value, _CORNERS ^ chosen(direction, 1, 2, 3))


@across_quad("QuadVote")
def quad_vote(lanes: Lanes, call: Call, condition: Array, kind: Array) -> Array:
    operator = chosen(kind, np.bitwise_or, np.bitwise_and)
    votes = spread(np.where(lanes.mask, condition, _identity(operator, condition.dtype)), lanes.width)
    return np.repeat(operator.reduce(votes.reshape(-1, QUAD), axis=-1), QUAD)


@across_quad("DerivCoarseX")
def coarse_x(lanes: Lanes, call: Call, value: Array) -> Array:
    return _coarse(value, 1)


@across_quad("DerivCoarseY")
def coarse_y(lanes: Lanes, call: Call, value: Array) -> Array:
    return _coarse(value, 2)


def _coarse(value: Array, corner: int) -> Array:
    """From the top row or the left column."""
    if value.shape[-1] == 1:
        return value - value
    return np.repeat(value[..., corner::QUAD] - value[..., ::QUAD], QUAD, axis=-1)


@across_quad("DerivFineX")
def fine_x(lanes: Lanes, call: Call, value: Array) -> Array:
    return _from_corners(lanes, value, _CORNERS | 1) - _from_corners(lanes, value, _CORNERS & 2)


@across_quad("DerivFineY")
def fine_y(lanes: Lanes, call: Call, value: Array) -> Array:
    return _from_corners(lanes, value, _CORNERS | 2) - _from_corners(lanes, value, _CORNERS & 1)
