"""Lesson 2."""

import re
from collections.abc import Sequence

from course.checks.exercise import exercise
from course.checks.forms import (
    A_VALUE,
    as_list_of,
    as_number,
    as_text,
    as_value,
)
from course.checks.shaders import compare_values
from dxilkit import sample


@exercise(as_value, A_VALUE)
def texture_alpha(answer: str) -> str | None:
    shader = sample("triangle_ps")
    code = shader.instructions
    texel = code.query("dx_op == 'Sample'")["result"].item()
    wanted = code[code["text"].str.endswith(f" {texel}, 3")]["result"].item()
    return compare_values(shader, answer, wanted, "Look for what takes member 3 out of the result of `Sample`.")


@exercise(as_number, "a number")
def cosine_opcode(answer: int) -> str | None:
    opcodes = sample("mandelbrot").operands.query("name == 'opcode'")
    meaning = dict(zip(opcodes["value"], opcodes["meaning"], strict=True)).get(str(answer))
    if meaning == "Cos":
        return None
    said = f"{answer} is `{meaning}`." if meaning else f"No call in this shader has the opcode {answer}."
    return f"{said} Find the rows of `instructions` whose `dx_op` is `Cos`, and read their first argument."


@exercise(as_text, 'a semantic and a component, such as `"COLOR.x"`')
def loaded_input(answer: str, element: int, column: int) -> str | None:
    wanted = sample("pbr").signatures.query(f"signature == 'input' and element == {element}")["semantic"].item()
    semantic, _, component = answer.partition(".")
    if semantic.upper().removesuffix("0") != wanted.upper():
        return "The first argument is the opcode. The second is the `element` in the table of signatures."
    if component.lower() not in ("xyzw"[column], "rgba"[column]):
        return "That is the semantic. The component is the `i8`, which counts from 0 for x."
    return None


@exercise(as_list_of(as_number, 3), "three numbers, such as `(1, 1, 1)`")
def thread_group(answer: Sequence[int]) -> str | None:
    listing = sample("histogram").disassemble()
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", listing, re.MULTILINE))
    entry = next(node for node in nodes.values() if "@main" in node)
    properties = nodes[entry.split(", ")[-1]].split(", ")
    sizes = nodes[dict(zip(properties[::2], properties[1::2], strict=True))["i32 4"]]
    if sizes == ", ".join(f"i32 {size}" for size in answer):
        return None
    return f"The entry point is `!{{{entry}}}`. Follow its last operand, then the node that comes after `i32 4`."
