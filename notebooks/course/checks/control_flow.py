"""Lesson 3."""

from collections.abc import Sequence

import pandas as pd

from course.checks.exercise import compare_sets, exercise
from course.checks.forms import A_VALUE, as_number, as_set_of, as_value
from course.checks.shaders import compare_values
from dxilkit import sample


@exercise(as_number, "a number of instructions")
def cost_outside(answer: int) -> str | None:
    shader = sample("if_branch")
    sizes, exits = shader.blocks["instructions"], shader.edges.query("source == 0").set_index("label")["target"]
    if answer == sizes[0] + sizes[exits["false"]]:
        return None
    if answer == sizes.sum():
        return "That is every block. This pixel takes the `false` edge."
    return "Follow the `false` edge from the entry, and count the `br`, the phi and the `ret` too."


@exercise(as_value, A_VALUE)
def steps_phi(answer: str) -> str | None:
    shader = sample("mandelbrot")
    wanted = shader.instructions.query("opcode == 'phi' and type == 'i32'")["result"].item()
    return compare_values(shader, answer, wanted, "`steps` is an integer that starts at 0 and grows by 1 each trip.")


@exercise(as_set_of(as_value), 'a list of labels, such as `["%0", "%24"]`')
def dominators(answer: Sequence[str], label: str) -> str | None:
    blocks = sample("mandelbrot").blocks
    above = dict(zip(blocks["label"], blocks["immediate_dominator"].map(blocks["label"]), strict=True))
    chain = [label]
    while pd.notna(above[chain[-1]]):
        chain.append(above[chain[-1]])
    avoidable = f"does not dominate it: some path from the entry reaches `{label}` without passing there."
    return compare_sets(
        [label, *answer],
        chain,
        if_extra=lambda block: avoidable if block in above else "is not the label of a block.",
        if_missing="Cover a block with your finger. Can you still get there from the entry?",
    )


@exercise(as_number, "a line number")
def vanished_division(answer: int) -> str | None:
    before, after = (
        set(sample(name).instructions.query("opcode == 'fdiv'")["source_line"]) for name in ("loop_od", "loop_o3")
    )
    if answer in before - after:
        return None
    reason = "still has its `fdiv` at -O3" if answer in after else "has no `fdiv` even at -Od"
    return f"Line {answer} {reason}. Compare `source_line` of the `fdiv` rows in the two `instructions` tables."
