"""Lesson 11."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

import dxilkit
from course.checks.exercise import compare_sets, exercise
from course.checks.forms import as_number, as_set_of, as_value
from course.checks.shaders import first_error
from dxilkit import sample


@exercise(as_number, "a number")
def total_of_ones(answer: int, wave_size: int) -> str | None:
    bindings = {"values": np.ones(128, np.uint32), "total": np.zeros(1, np.uint32)}
    if answer == sample("wave_total").run(bindings, groups=1, wave_size=wave_size).resources["total"].item():
        return None
    if answer == 128:
        return "That is what the author wanted. How many values does one `WaveActiveSum` add up here?"
    return "Count the threads that pass the `if`. Each of them adds the sum of its own wave."


@exercise(as_set_of(as_value), 'a list of labels, such as `["%0", "%24"]`')
def divergent_branches(answer: Sequence[str]) -> str | None:
    shader = sample("mandelbrot")
    labels = shader.blocks["label"]
    uniformity = shader.values.set_index("result")["uniformity"]
    branches = shader.instructions.query("opcode == 'br'")
    tested = branches["text"].str.extract(r"br i1 (%[\w.]+)", expand=False)
    conditions = dict(zip(labels[branches["block"]], tested, strict=True))
    conditions = {label: value for label, value in conditions.items() if pd.notna(value)}

    def why_not(label: str) -> str:
        if label in conditions:
            return f"branches on `{conditions[label]}`, whose uniformity is `{uniformity[conditions[label]]}`."
        return "has only one way on." if label in set(labels) else "is not the label of a block."

    return compare_sets(
        answer,
        [label for label, value in conditions.items() if uniformity[value] == "varying"],
        if_extra=why_not,
        if_missing="Look up the condition of each `br i1` in `mandelbrot.values`.",
    )


def _with_barrier_before(instruction: int) -> str:
    """The listing of `neighbour_sum`, with its barrier moved."""
    shader = sample("neighbour_sum")
    lines = shader.disassemble().splitlines()
    code = [number for number, line in enumerate(lines) if line.startswith("  ")]
    old = code[shader.instructions.query("dx_op == 'Barrier'")["instruction"].item()]
    barrier, lines[old] = lines[old], ""
    lines.insert(code[instruction], barrier)
    return "\n".join(lines)


@exercise(as_number, "the number of an instruction")
def barrier_place(answer: int) -> str | None:
    count = len(sample("neighbour_sum").instructions)
    if not 0 <= answer < count:
        return f"The instructions are numbered from 0 to {count - 1}."
    text = _with_barrier_before(answer)
    if not (report := dxilkit.validate(text.encode())).ok:
        return first_error(report)
    bindings = {"b0": np.array([40], np.uint32), "t0": np.arange(64, dtype=np.uint32), "u0": np.zeros(64, np.uint32)}
    findings = dxilkit.parse(text).run(bindings, groups=1).findings
    return "A run then finds `{kind}`: {message}.".format_map(findings.iloc[0].to_dict()) if len(findings) else None
