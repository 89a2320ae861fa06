"""Lesson 7."""

from collections.abc import Sequence
from typing import Any

import dxilkit
from course.checks.exercise import exercise
from course.checks.forms import as_list_of, as_number
from course.checks.shaders import bitcode_start, first_error
from dxilkit import Shader, sample


def _record(shader: Shader, result: str) -> dict[Any, Any]:
    bit = shader.instructions.query(f"result == {result!r}")["bit"].item()
    return shader.records.query(f"bit == {bit}").iloc[0].to_dict()


@exercise(as_number, "a number of bits")
def record_size(answer: int, result: str) -> str | None:
    record = _record(sample("triangle_ps"), result)
    if answer == record["bits"]:
        return None
    if answer % 6 != record["bits"] % 6:
        return "It is 4 bits of abbreviation id, and then whole chunks of 6 bits."
    way = "few" if answer < record["bits"] else "many"
    return f"Too {way} chunks. One chunk holds up to 31, and two up to 1,023. The code and the count are numbers too."


@exercise(as_list_of(as_number, 2), "two numbers, such as `(3, 2)`")
def relative_operands(answer: Sequence[int], result: str) -> str | None:
    wanted = tuple(_record(sample("if_select"), result)["operands"][:2])
    if tuple(answer) == wanted:
        return None
    if tuple(answer) == wanted[::-1]:
        return "Those are the distances. Keep the order of the operands."
    return f"Count back from `{result}`: the value just before it is 1."


@exercise(as_number, "the number of a bit")
def bit_to_flip(answer: int) -> str | None:
    shader = sample("triangle_ps")
    multiply = shader.instructions.query("opcode == 'fmul'").iloc[0]
    record = _record(shader, multiply["result"])
    if not record["bit"] <= answer < record["end_bit"]:
        return f"The record runs from bit {record['bit']} to bit {record['end_bit'] - 1}."
    data = bytearray(shader.to_bytes())
    data[bitcode_start(shader) + answer // 8] ^= 1 << answer % 8
    advice = "In the file a field's lowest bit comes first, so it is the one drawn on the right."
    if not (report := dxilkit.validate(bytes(data))).ok:
        return f"{first_error(report)} {advice}"
    changed = dxilkit.load(bytes(data)).instructions.iloc[multiply["instruction"]]
    return None if changed["opcode"] == "fadd" else f"That gives `{changed['text']}`. {advice}"
