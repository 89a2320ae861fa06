"""Operations across lanes, against the same written for one wave at a time."""

import math
import operator
from functools import reduce

import numpy as np
import pytest

from dxilkit.ir import types
from dxilkit.spec.operations import operations_by_name
from tests.support.executing import NAN, ONES, result, run_lines, run_operation, value_of
from tests.support.snippets import call


def integer_call(name, **operands):
    return call(name, *[types.I32] * len(operations_by_name()[name].overloads), **operands)


def ballot(lanes):
    bits = sum(1 << lane for lane in lanes)
    return [bits >> shift & ONES for shift in (0, 32, 64, 96)]


def before(wave, lane):
    return [value for other, value in wave.items() if other < lane]


# Each takes the values of a wave's active lanes, by lane, and the lane that asks.
REFERENCES = [
    ("WaveGetLaneIndex", {}, lambda wave, lane: lane),
    ("WaveIsFirstLane", {}, lambda wave, lane: lane == min(wave)),
    ("WaveAnyTrue", {"cond": "%odd"}, lambda wave, lane: any(value % 2 for value in wave.values())),
    ("WaveAllTrue", {"cond": "%odd"}, lambda wave, lane: all(value % 2 for value in wave.values())),
    ("WaveActiveAllEqual", {"value": "%x"}, lambda wave, lane: len(set(wave.values())) == 1),
    ("WaveActiveBallot", {"cond": "%odd"}, lambda wave, lane: ballot(each for each in wave if wave[each] % 2)),
    ("WaveReadLaneFirst", {"value": "%x"}, lambda wave, lane: wave[min(wave)]),
    ("WaveActiveOp", {"value": "%x", "op": 0, "sop": 0}, lambda wave, lane: sum(wave.values())),
    ("WaveActiveOp", {"value": "%x", "op": 1, "sop": 0}, lambda wave, lane: math.prod(wave.values())),
    ("WaveActiveOp", {"value": "%x", "op": 2, "sop": 0}, lambda wave, lane: min(wave.values())),
    ("WaveActiveOp", {"value": "%x", "op": 3, "sop": 1}, lambda wave, lane: max(v & ONES for v in wave.values())),
    ("WaveActiveBit", {"value": "%x", "op": 0}, lambda wave, lane: reduce(operator.and_, wave.values())),
    ("WaveActiveBit", {"value": "%x", "op": 1}, lambda wave, lane: reduce(operator.or_, wave.values())),
    ("WaveActiveBit", {"value": "%x", "op": 2}, lambda wave, lane: reduce(operator.xor, wave.values())),
    ("WavePrefixOp", {"value": "%x", "op": 0, "sop": 0}, lambda wave, lane: sum(before(wave, lane))),
    ("WavePrefixOp", {"value": "%x", "op": 1, "sop": 0}, lambda wave, lane: math.prod(before(wave, lane))),
    ("WaveAllBitCount", {"value": "%odd"}, lambda wave, lane: sum(value % 2 for value in wave.values())),
    ("WavePrefixBitCount", {"value": "%odd"}, lambda wave, lane: sum(value % 2 for value in before(wave, lane))),
    ("WaveMatch", {"value": "%x"}, lambda wave, lane: ballot(each for each in wave if wave[each] == wave[lane])),
    (
        "WaveMultiPrefixOp",
        {"value": "%x", "mask0": 0x33333333, "mask1": -1, "op": 0, "sop": 0},
        lambda wave, lane: sum(wave[each] for each in wave if each < lane and (each % 4 < 2 or each >= 32)),
    ),
    (
        "WaveMultiPrefixBitCount",
        {"value": "%odd", "mask0": 0x33333333, "mask1": -1},
        lambda wave, lane: sum(wave[each] % 2 for each in wave if each < lane and (each % 4 < 2 or each >= 32)),
    ),
]


@pytest.mark.parametrize("size", [4, 8, 32, 64, 128])
def test_only_the_active_lanes_of_a_wave_take_part(size):
    chance = np.random.default_rng(size)
    values, is_active = chance.choice([-3, -1, 1, 2, 5], 64).tolist(), (chance.random(64) < 0.6).tolist()
    calls = [f"%r{n} = {integer_call(name, **operands)}" for n, (name, operands, _) in enumerate(REFERENCES)]
    run = run_lines(
        "br i1 %on, label %active, label %unused\nactive:\n%odd = trunc i32 %x to i1",
        *calls,
        x=("i32", values),
        on=("i1", is_active),
        wave_size=size,
    )
    active = [thread for thread in range(64) if is_active[thread]]
    waves = [{each % size: values[each] for each in active if each // size == thread // size} for thread in active]
    for number, (name, operands, reference) in enumerate(REFERENCES):
        expected = np.array(
            [reference(wave, thread % size) for wave, thread in zip(waves, active, strict=True)], object
        )
        assert (value_of(run, f"%r{number}").astype(object) & ONES).tolist() == (expected & ONES).tolist(), (
            name,
            operands,
        )


def test_lanes_read_one_another_within_their_own_wave():
    assert result("WaveReadLaneAt", "i32", value=list(range(10, 18)), lane=[3, 2, 1, 0, 0, 0, 3, 3]) == [
        13,
        12,
        11,
        10,
        14,
        14,
        17,
        17,
    ]
    assert result("WaveGetLaneCount", wave_size=16) == [16]


def test_a_waves_least_float_is_not_nan():
    assert result("WaveActiveOp", value=[NAN, 3, 2], op=2, sop=0) == [2, 2, 2]


QUAD = [1, 2, 4, 8]


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("QuadOp", {"op": 0}, [2, 1, 8, 4]),
        ("QuadOp", {"op": 1}, [4, 8, 1, 2]),
        ("QuadOp", {"op": 2}, [8, 4, 2, 1]),
        ("QuadReadLaneAt", {"quadLane": 2}, [4] * 4),
        ("DerivCoarseX", {}, [1] * 4),
        ("DerivCoarseY", {}, [3] * 4),
        ("DerivFineX", {}, [1, 1, 4, 4]),
        ("DerivFineY", {}, [3, 6, 3, 6]),
    ],
)
def test_quads(name, operands, expected):
    doubled = [2 * each for each in expected]
    assert result(name, value=QUAD + [2 * each for each in QUAD], wave_size=8, **operands) == expected + doubled


def test_quad_votes():
    votes = [1, 1, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0]
    assert value_of(run_operation("QuadVote", "i1", cond=votes, op=0)).tolist() == [True] * 8 + [False] * 4
    assert value_of(run_operation("QuadVote", "i1", cond=votes, op=1)).tolist() == [True] * 4 + [False] * 8
