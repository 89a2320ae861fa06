"""Lesson 8."""

import re
import warnings

import dxilkit
from course.checks.exercise import exercise
from course.checks.forms import (
    A_VALUE,
    as_text,
    as_value,
)
from course.checks.shaders import compare_values, errors
from dxilkit import Shader, sample


def _operand(shader: Shader, instruction: int, position: int) -> str:
    return str(shader.operands.query(f"instruction == {instruction} and position == {position}")["value"].item())


def _compare_with_fixed(answer: str, case: str, position: int, advice: str) -> str | None:
    """The right answer is the operand that the correct twin has, where the broken shader has its first finding."""
    broken = sample(f"{case}_broken")
    wanted = _operand(sample(f"{case}_fixed"), broken.validate().findings["instruction"].dropna().iloc[0], position)
    return compare_values(broken, answer, wanted, advice)


@exercise(as_value, A_VALUE)
def lifetime_argument(answer: str) -> str | None:
    return _compare_with_fixed(answer, "lifetime_marker", 1, "Look for a value of type `i8*` that points to the array.")


@exercise(as_text, "the name of a flag")
def stray_flag(answer: str) -> str | None:
    broken, fixed = (
        set(sample(f"literal_swizzle_{twin}").flags.query("is_declared")["flag"].str.lower())
        for twin in ("broken", "fixed")
    )
    if answer.lower() in broken - fixed:
        return None
    reason = "Both shaders declare that one." if answer.lower() in fixed else "The broken shader has no such flag."
    return f"{reason} Compare the two `flags` tables."


@exercise(as_value, A_VALUE)
def dropped_row(answer: str) -> str | None:
    return _compare_with_fixed(answer, "dropped_index", 2, "`gain` starts in row 1, and each element takes a row.")


@exercise(as_text, "the whole text of the module")
def readable_module(answer: str) -> str | None:
    with warnings.catch_warnings(record=True) as faults:
        warnings.simplefilter("always", dxilkit.DxilWarning)
        listing = dxilkit.parse(answer).disassemble()
    if faults:
        return f"Part of it still cannot be read: {errors(dxilkit.validate(answer.encode()))['message'].iloc[-1]}."
    types = dict(re.findall(r"^(%\S+) = type (.*)$", listing, re.MULTILINE))
    buffer = re.fullmatch(r'\{ target\("dx.RawBuffer", (.*), 1, 0\) \}', types.get("%Particles", ""))
    if buffer is None:
        return "It can be read, but `%Particles` has to remain a `dx.RawBuffer`, with the same two numbers."
    if types.get(buffer[1], buffer[1]) != "{ <3 x float>, float }":
        return "It can be read, but the buffer's element has to remain a struct of `<3 x float>` and `float`."
    return None if "define void @main()" in listing else "It can be read, but `@main` has to remain."
