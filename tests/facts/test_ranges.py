"""Intervals against every number in them, and trip counts against loops that are run."""

import itertools
import math
import operator
import random

import numpy as np
import pytest

import dxilkit
from dxilkit.facts.float_intervals import FloatInterval, float_result_of, rounded
from dxilkit.facts.intervals import OPERATIONS, result_of, wrapped
from dxilkit.ir.evaluation import integer_function
from dxilkit.ir.types import I32
from tests.support.snippets import call, module
from tests.support.tables import rows

BITS = 5
PREDICATES = ("eq", "ne", *(sign + relation for sign in "us" for relation in ("lt", "le", "gt", "ge")))


def interval_pairs(seed):
    rng = random.Random(seed)
    for _ in range(150):
        starts = rng.randrange(-16, 32), rng.randrange(-4, 8)
        yield [wrapped(start, start + rng.choice((0, 0, 1, 3, 9, 20, 40)), BITS) for start in starts]


def members(interval):
    return {number % 2**BITS for number in range(interval.low, interval.high + 1)} if interval else set()


@pytest.mark.parametrize("name", [name for name in OPERATIONS if integer_function(name, BITS)])
def test_an_integer_result_lies_in_its_interval(name):
    for left, right in interval_pairs(name):
        results = set(itertools.starmap(integer_function(name, BITS), itertools.product(members(left), members(right))))
        assert results - {None} <= members(result_of(name, [left, right], BITS)), (left, right)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_a_guard_keeps_every_number_that_passes_it(predicate):
    for left, right in interval_pairs(predicate):
        passing = {a for a in members(left) if any(integer_function(predicate, BITS)(a, b) for b in members(right))}
        assert passing <= members(left.where(predicate, right)), (left, right)
        assert members(left) | members(right) <= members(left.join(right))


FLOAT_FUNCTIONS = {
    "fadd": (2, operator.add), "fsub": (2, operator.sub), "fmul": (2, operator.mul), "fdiv": (2, operator.truediv),
    "FMin": (2, np.fmin), "FMax": (2, np.fmax), "FAbs": (1, abs), "Saturate": (1, lambda x: np.fmin(np.fmax(x, 0), 1)),
    "Sqrt": (1, np.sqrt), "Rsqrt": (1, lambda x: 1 / np.sqrt(x)), "Exp": (1, np.exp2), "Log": (1, np.log2),
    "Sin": (1, np.sin), "Acos": (1, np.arccos), "Atan": (1, np.arctan), "Round_ne": (1, np.rint),
    "Round_ni": (1, np.floor), "FMad": (3, lambda a, b, c: a * b + c), "Dot2": (4, lambda a, b, c, d: a * c + b * d),
}  # fmt: skip


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("name", FLOAT_FUNCTIONS)
def test_a_float_result_lies_in_its_interval(name, dtype):
    rng, (arity, function), bits = random.Random(name), FLOAT_FUNCTIONS[name], np.finfo(dtype).bits
    largest = float(np.finfo(dtype).max)
    numbers = [dtype(each) for each in (-math.inf, -largest, -3.3, -1, -0.0, 0, 0.1, 1, 2.5, 777, largest, math.inf)]
    for _ in range(200):
        picks = [sorted(rng.choices(numbers, k=3)) for _ in range(arity)]
        given = [rounded(FloatInterval(float(low), float(high), rng.random() < 0.2), bits) for low, _, high in picks]
        values = [rng.choice(pick + [dtype("nan")] * each.may_be_nan) for pick, each in zip(picks, given, strict=True)]
        with np.errstate(all="ignore"):
            result = float(function(*values))
        found = float_result_of(name, given, bits)
        assert found.may_be_nan if math.isnan(result) else found.low <= result <= found.high, (given, values)


def counting_loop(start, step, predicate, bound, *, tests_first):
    test = f"%go = icmp {predicate} i8 {'%i' if tests_first else '%next'}, {bound}"
    head = ["br label %head", "head:", f"%i = phi i8 [ {start}, %0 ], [ %next, %{'body' if tests_first else 'head'} ]"]
    if tests_first:
        rest = [test, "br i1 %go, label %body, label %exit", "body:", f"%next = {step}", "br label %head"]
    else:
        rest = [f"%next = {step}", test, "br i1 %go, label %head, label %exit"]
    return dxilkit.parse(module(*head, *rest, "exit:"))


def test_trip_counts_and_counters_are_those_of_a_run():
    rng, known = random.Random(1), 0
    for _ in range(120):
        opcode, amount = rng.choice([("add", 1), ("add", 3), ("add", 255), ("sub", 2), ("shl", 1), ("lshr", 1)])
        start, bound, predicate = rng.choice((0, 1, 64, 120, 250)), rng.choice((0, 9, 64, 127)), rng.choice(PREDICATES)
        tests_first = rng.random() < 0.5
        step, test = integer_function(opcode, 8), integer_function(predicate, 8)
        seen = [start]
        while len(seen) < 300 and test(seen[-1] if tests_first else step(seen[-1], amount), bound):
            seen.append(step(seen[-1], amount))
        shader = counting_loop(start, f"{opcode} i8 %i, {amount}", predicate, bound, tests_first=tests_first)
        [(trips,)] = rows(shader.loops, "trip_count")
        assert trips in (None, len(seen) - tests_first if len(seen) < 300 else None)
        known += trips is not None
        [(low, high)] = rows(shader.values.query("result == '%i'"), "low", "high")
        signed = [number - 256 * (number > 127) for number in seen]
        assert (-128 if low is None else low) <= min(signed) <= max(signed) <= (127 if high is None else high)
    assert known > 80


def test_ranges_follow_guards_loops_and_calls():
    shader = dxilkit.parse(
        module(
            f"%lane = {call('FlattenedThreadIdInGroup', I32)}",
            "%result = call i32 @twice(i32 %lane)",
            "%small = icmp ult i32 %lane, 8",
            "br i1 %small, label %head, label %exit",
            "head:",
            "%i = phi i32 [ %lane, %0 ], [ %next, %head ]",
            "%guarded = add i32 %lane, 1",
            "%next = add i32 %i, 8",
            "%go = icmp ult i32 %next, 100",
            "br i1 %go, label %head, label %exit",
            "exit:",
            profile="cs_6_0",
            tail="define internal i32 @twice(i32 %x) {\n%y = shl i32 %x, 1\nret i32 %y\n}",
        )
    )
    ranges = {name: ends for name, *ends in rows(shader.values, "result", "low", "high")}
    assert [ranges[name] for name in ("%lane", "%result", "%guarded", "%i")] == [[0, 63], [0, 126], [1, 8], [0, 99]]
