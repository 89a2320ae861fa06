"""Values whose known range leaves an array, or the domain of a function."""

import math
from typing import TYPE_CHECKING

from dxilkit.common.phrases import listed
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.types import I1, FloatType
from dxilkit.ir.values import Constant, Value
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Example, check, rule
from dxilkit.validation.rules.code.common import by_function, name_of
from dxilkit.validation.rules.hazards.wording import named, variable_name
from dxilkit.validation.subjects import operations

if TYPE_CHECKING:
    from dxilkit.facts.extremes import Witness

INDEX_OUT_OF_RANGE = rule(
    "Advice.IndexOutOfRange",
    summary="The known range of an index should stay within its local, static or groupshared array.",
    why="Such arrays have no bounds check. A load gives anything, and a store may change any variable of its kind.",
    fix="Enlarge the array, or clamp or guard the index. Compare the array's length with `numthreads` and loop bounds.",
    example=Example(
        "cs_6_0",
        "RWBuffer<float> data;\ngroupshared float row[64];",
        """[numthreads(64, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    row[lane] = data[lane];
    GroupMemoryBarrierWithGroupSync();
    data[lane] = row[lane + 1];
}""",
        """[numthreads(64, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    row[lane] = data[lane];
    GroupMemoryBarrierWithGroupSync();
    data[lane] = row[min(lane + 1, 63)];
}""",
    ),
)
POSSIBLE_NAN = rule(
    "Advice.PossibleNaN",
    summary="An argument's known range should stay in the domain of `sqrt`, `rsqrt`, `log`, `pow`, `asin` or `acos`.",
    why="The result is NaN, which spreads through all that is computed from it. `pow(x, y)` is `exp2(y * log2(x))`.",
    fix="Use `saturate`, `max`, `abs` or `clamp` on the argument. Rounding takes a dot product of unit vectors past 1.",
    example=Example(
        "ps_6_0",
        "",
        """float4 main(float3 normal : NORMAL, float3 view : VIEW) : SV_Target {
    return pow(dot(normalize(normal), normalize(view)), 5.5);
}""",
        """float4 main(float3 normal : NORMAL, float3 view : VIEW) : SV_Target {
    return pow(saturate(dot(normalize(normal), normalize(view))), 5.5);
}""",
    ),
)
_MOST_TERMS = 8
_DOMAINS = {**dict.fromkeys(("Sqrt", "Rsqrt", "Log"), (0, math.inf)), **dict.fromkeys(("Asin", "Acos"), (-1, 1))}


def _dynamic_addresses(ctx: Context) -> list[tuple[Function, list[Instruction]]]:
    addresses = ctx.index.by_opcode.get("getelementptr", ())
    return list(by_function(each for each in addresses if _is_dynamic(each)).items())


def _is_dynamic(address: Instruction) -> bool:
    return not all(isinstance(index, Constant) for index in address.operands[2:])


@check(INDEX_OUT_OF_RANGE, over=_dynamic_addresses)
def index_stays_in_its_array(ctx: Context, subject: tuple[Function, list[Instruction]]) -> None:
    from dxilkit.facts.overruns import overruns

    reported = set()
    for found in overruns(ctx.code, *subject):
        # DXC splits an array of vectors into one for each component, or multiplies the index.
        if (key := (found.root, found.access.block, found.access.opcode)) in reported:
            continue
        reported.add(key)
        when = _inputs_text(ctx, found.witness) if found.witness else f"in thread {found.thread} of the group"
        array = f"{variable_name(ctx, found.root)} has {found.length:,} elements"
        ctx.report(
            INDEX_OUT_OF_RANGE,
            f"{array}, and the index {named(ctx, found.value)} is {found.number:,} {when}",
            at=found.access,
        )


@check(POSSIBLE_NAN, over=operations(*_DOMAINS))
def argument_stays_in_the_domain(ctx: Context, call: Call) -> None:
    argument = call.operands[1]
    if not isinstance(argument, Instruction) or not isinstance(argument.type, FloatType):
        return
    name = name_of(call)
    low, high = _DOMAINS[name]
    if low == 0 and _is_plainly_not_negative(argument):
        return
    from dxilkit.facts.overruns import outside_domain

    if witness := outside_domain(ctx.code, call, low, high):
        subject = "Log (as in `pow`)" if name == "Log" else name
        needs = f"{subject} needs {'at least 0' if low == 0 else 'from -1 to 1'}"
        number = witness.result.high if witness.result.high < low else witness.result.low
        is_input = [each for each, _, _ in witness.inputs] == [argument]
        when = f": it is {witness.inputs[0][1].description}" if is_input else f" {_inputs_text(ctx, witness)}"
        ctx.report(POSSIBLE_NAN, f"{needs}, and {named(ctx, argument)} can be {number:.8g}{when}", at=call)


def _is_plainly_not_negative(value: Instruction) -> bool:
    """As the arguments of `length`, `normalize` and most uses of `pow` are."""
    terms: list[Value] = [value]
    for term in terms:
        if not isinstance(term, Instruction):
            return False
        if term.opcode == "fadd" and len(terms) < _MOST_TERMS:
            terms += term.operands
        elif name_of(term) not in ("Saturate", "FAbs") and not _is_square(term):
            return False
    return True


def _is_square(value: Instruction) -> bool:
    factors = value.operands if value.opcode == "fmul" else value.operands[1:]
    half = len(factors) // 2
    return (value.opcode == "fmul" or name_of(value).startswith("Dot")) and factors[:half] == factors[half:]


def _inputs_text(ctx: Context, witness: "Witness") -> str:
    if not witness.inputs:
        return "at best, since its whole range lies outside"
    words = []
    for value, found, end in witness.inputs:
        number = str(bool(end.low)).lower() if value.type is I1 else f"{end.low:.8g}"
        words.append(f"{named(ctx, value)}{f', {found.description},' if found.description else ''} is {number}")
    return f"when {listed(words)}"
