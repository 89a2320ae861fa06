"""The floats whose least and greatest value ordinary data reaches: `saturate`, `sin`, parts of unit vectors."""

import math
from typing import NamedTuple

from dxilkit.dxil.operations import operation_name
from dxilkit.facts.float_intervals import DOTS
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.values import ConstantFloat, Value

_FLOAT_ENDS = {"Saturate": (0.0, 1.0), "Sin": (-1.0, 1.0), "Cos": (-1.0, 1.0), "Frc": (0.0, 0.999)}
_JUST_OVER_ONE = 1 + 2**-22


class Ends(NamedTuple):
    low: float
    high: float
    description: str


def reached_ends(value: Instruction) -> Ends | None:
    name = operation_name(value)
    if name in _FLOAT_ENDS:
        return Ends(*_FLOAT_ENDS[name], f"a result of {name}")
    if name in ("FMin", "FMax") and (ends := _clamp_ends(value)):
        return Ends(*ends, "a clamped value")
    if _length_behind(value):
        return Ends(-1.0, 1.0, "a component of a unit vector")
    if name in DOTS:
        half = len(value.operands) // 2 + 1
        first, second = value.operands[1:half], value.operands[half:]
        if first != second and _is_unit(first) and _is_unit(second):
            return Ends(-1.0, _JUST_OVER_ONE, "a dot product of unit vectors")
    return None


def _clamp_ends(outer: Instruction) -> tuple[float, float] | None:
    inner = outer.operands[1]
    if not isinstance(inner, Instruction) or {operation_name(outer), operation_name(inner)} != {"FMin", "FMax"}:
        return None
    ends = sorted(each.value for each in (inner.operands[2], outer.operands[2]) if isinstance(each, ConstantFloat))
    return (ends[0], ends[1]) if len(ends) == 2 and all(map(math.isfinite, ends)) else None


def _is_unit(vector: list[Value]) -> bool:
    numbers = [each.value for each in vector if isinstance(each, ConstantFloat)]
    if len(numbers) == len(vector):
        return math.isclose(math.hypot(*numbers), 1, rel_tol=1e-2)
    lengths = {_length_behind(_without_sign(each)) for each in vector}
    return len(lengths) == 1 and None not in lengths and len(set(vector)) == len(vector)


def _without_sign(value: Value) -> Value:
    if isinstance(value, Instruction) and value.opcode == "fsub":
        zero, negated = value.operands
        return negated if isinstance(zero, ConstantFloat) and zero.value == 0 else value
    return value


def _length_behind(value: Value) -> Value | None:
    """For a component of `normalize(v)`, the instruction that gives `dot(v, v)`."""
    if not isinstance(value, Instruction) or value.opcode not in ("fmul", "fdiv"):
        return None
    left, right = value.operands
    root_name = "Rsqrt" if value.opcode == "fmul" else "Sqrt"
    component, root = (right, left) if value.opcode == "fmul" and operation_name(left) == root_name else (left, right)
    if not isinstance(root, Instruction) or operation_name(root) != root_name:
        return None
    return root.operands[1] if component in _squared_in(root.operands[1]) else None


def _squared_in(total: Value) -> list[Value]:
    """The values of whose squares this is the sum. Older compilers write it out."""
    if isinstance(total, Instruction) and operation_name(total) in DOTS:
        half = len(total.operands) // 2 + 1
        return total.operands[1:half] if total.operands[1:half] == total.operands[half:] else []
    terms, squared = [total], []
    for term in terms:
        if isinstance(term, Instruction) and term.opcode == "fadd" and len(terms) < 7:
            terms += term.operands
        elif isinstance(term, Instruction) and term.opcode == "fmul" and term.operands[0] is term.operands[1]:
            squared.append(term.operands[0])
        else:
            return []
    return squared
