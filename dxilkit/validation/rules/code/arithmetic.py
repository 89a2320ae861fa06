"""Arithmetic that has no defined result, or not at its precision."""

import math

from dxilkit.ir import types
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.values import ConstantFloat, int_value
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code.common import name_of
from dxilkit.validation.rules.code.operation_calls import calls_of
from dxilkit.validation.subjects import instructions

_ZERO_WHY = "LLVM gives it no meaning, so a driver may compute anything or drop the code around it."
_ZERO_FIX = "Find the constant that became 0, often a macro or an unrolled loop's counter, and guard the division."
_INFINITY_FIX = "Find the constant that overflowed or was divided by zero, and clamp it."

SIGNED_DIVISION = rule(
    "Instr.NoIDivByZero",
    summary="A signed integer must not be divided by the constant 0.",
    why=_ZERO_WHY,
    fix=_ZERO_FIX,
)
UNSIGNED_DIVISION = rule(
    "Instr.NoUDivByZero",
    summary="An unsigned integer must not be divided by the constant 0.",
    why=_ZERO_WHY,
    fix=_ZERO_FIX,
)
REMAINDER = rule(
    "Advice.RemainderByZero",
    summary="A remainder should not have the constant divisor 0; DXC checks only division.",
    why=_ZERO_WHY,
    fix=_ZERO_FIX,
)
INFINITE_ASIN = rule(
    "Instr.NoIndefiniteAsin",
    summary="The arcsine must not be taken of a constant infinity.",
    why="It is defined only from -1 to 1, and devices differ outside that.",
    fix=_INFINITY_FIX,
)
INFINITE_ACOS = rule(
    "Instr.NoIndefiniteAcos",
    summary="The arccosine must not be taken of a constant infinity.",
    why=INFINITE_ASIN.why,
    fix=_INFINITY_FIX,
)
INFINITE_LOG = rule(
    "Instr.NoIndefiniteLog",
    summary="The logarithm must not be taken of a constant infinity.",
    why="The result is not finite, and fast math lets the driver assume that it is.",
    fix=_INFINITY_FIX,
)
INFINITE_DERIVATIVE = rule(
    "Instr.NoIndefiniteDsxy",
    summary="A derivative must not be taken of a constant infinity.",
    why="A derivative subtracts neighbouring lanes, and infinity minus infinity is not a number.",
    fix=_INFINITY_FIX,
)
OUTSIDE_DOMAIN = rule(
    "Advice.ConstantOutsideDomain",
    summary="A constant should lie within the domain of `asin`, `acos` or `log`; DXC refuses only infinities.",
    why="The result is not a number, and spreads through all that is computed from it.",
    fix="Clamp the constant: from -1 to 1 for `asin` and `acos`, and at least 0 for `log`.",
)
HALF_CLASSIFICATION = rule(
    "Sm.IsSpecialFloat",
    summary="IsNaN, IsInf, IsFinite and IsNormal on 16-bit floats need shader model 6.9.",
    why="Drivers for earlier models were never required to have those overloads.",
    fix="Convert the value to `float` first, or compile for 6.9.",
    since=(1, 9),
)


def _check_divisor(broken: Rule, *opcodes: str) -> None:
    @check(broken, over=instructions(*opcodes))
    def divisor_is_not_zero(ctx: Context, division: Instruction) -> None:
        if int_value(division.operands[1]) == 0:
            ctx.report(broken, f"the divisor of {name_of(division)} is the constant 0", at=division)


def _check_argument(broken: Rule, *names: str, low: float = -math.inf, high: float = math.inf) -> None:
    @check(broken, OUTSIDE_DOMAIN, over=calls_of(*names))
    def argument_is_in_the_domain(ctx: Context, call: Call) -> None:
        argument = call.operands[1]
        if not isinstance(argument, ConstantFloat):
            return
        value = argument.value
        if math.isinf(value) or value < low or value > high:
            message = f"the argument of {name_of(call)} is the constant {value:g}"
            ctx.report(broken if math.isinf(value) else OUTSIDE_DOMAIN, message, at=call)


_check_divisor(SIGNED_DIVISION, "sdiv")
_check_divisor(UNSIGNED_DIVISION, "udiv")
_check_divisor(REMAINDER, "srem", "urem")
_check_argument(INFINITE_ASIN, "Asin", low=-1, high=1)
_check_argument(INFINITE_ACOS, "Acos", low=-1, high=1)
_check_argument(INFINITE_LOG, "Log", low=0)
_check_argument(INFINITE_DERIVATIVE, "DerivCoarseX", "DerivCoarseY", "DerivFineX", "DerivFineY")


@check(HALF_CLASSIFICATION, over=calls_of("IsNaN", "IsInf", "IsFinite", "IsNormal"))
def classified_type_suits_the_model(ctx: Context, call: Call) -> None:
    if types.scalar_of(call.operands[1].type) is types.HALF and not ctx.program.model_at_least(6, 9):
        ctx.report(HALF_CLASSIFICATION, f"{name_of(call)} tests a half in {ctx.program.profile}", at=call)
