"""Lesson 6."""

import numpy as np
import pandas as pd

import dxilkit
from course.checks.exercise import exercise
from course.checks.forms import A_LISTING, as_text
from course.checks.shaders import errors, first_error
from dxilkit import sample

_SIZE = 32


def _is_unchanged(text: str) -> bool:
    return text == sample("triangle_ps").disassemble().strip()


@exercise(as_text, A_LISTING)
def breaks_only(answer: str, rule: str) -> str | None:
    if _is_unchanged(answer):
        return "That is the listing as it was. `replace` changes nothing if it does not find its first argument."
    report = dxilkit.validate(answer.encode())
    if report.ok:
        return f'That is changed, but still valid. `dxilkit.explain("{rule}")` says what the rule requires.'
    others = errors(report).query("rule != @rule")
    if others.empty:
        return None
    opening = "That breaks it, but also" if rule in set(errors(report)["rule"]) else "That breaks another rule,"
    return f"{opening} `{others['rule'].iloc[0]}`: {others['message'].iloc[0]}."


def _change_of_picture(text: str) -> str | None:
    """How it differs from the sample's when both run. The inputs have no pattern that could hide a change."""
    chance = np.random.default_rng(6)
    mips = [chance.uniform(-1, 2, (size, size, 4)).astype(np.float32) for size in (16, 8, 4, 2, 1)]
    y, x = np.mgrid[-0.3 : 1 : _SIZE * 1j, -0.3 : 1 : _SIZE * 1j]
    # Past both edges of the texture, and steep enough in places to reach its smaller mips.
    uv = np.stack([x + 3 * x**5 + 0.1 * y, y + 2 * y**5 - 0.2 * x], axis=-1).astype(np.float32)
    bindings = {"t0": mips, "b1": np.array([1.37, 0.71, -0.43, 0.19], np.float32)}
    comparison = dxilkit.diff(sample("triangle_ps"), dxilkit.parse(text))
    runs = comparison.run(bindings, size=(_SIZE, _SIZE), inputs={"TEXCOORD0": uv}, rtol=1e-5, atol=1e-5)
    if runs.same:
        return None
    first = runs.differences.iloc[0]
    return (
        f"`{first['output'] if pd.isna(first['element']) else first['element']}` is {first['b']}, and not {first['a']}"
    )


@exercise(as_text, A_LISTING)
def mended(answer: str) -> str | None:
    report = dxilkit.validate(answer.encode())
    if not report.ok:
        return first_error(report)
    if change := _change_of_picture(answer):
        return f"It is valid, but does not draw what the HLSL says. On a test texture, {change}."
    if not dxilkit.parse(answer).signatures.equals(sample("triangle_ps").signatures):
        return "The code is right, but its inputs or outputs are declared differently. Leave the metadata as it was."
    return None


@exercise(as_text, A_LISTING)
def valid_but_wrong(answer: str) -> str | None:
    if _is_unchanged(answer):
        return "The listing is unchanged. Try another value of the same type somewhere."
    report = dxilkit.validate(answer.encode())
    if not report.ok:
        return f"The validator notices that. {first_error(report)}"
    if _change_of_picture(answer) is None:
        return "The text is different, but run on a test texture it draws the same picture. Change what it computes."
    return None
