"""Bitcode.Valid for the attributes of functions and calls."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from dxilkit.bitcode import codes
from dxilkit.common.phrases import counted
from dxilkit.ir import types
from dxilkit.ir.attributes import NO_ATTRIBUTES, AttributeList, AttributeSet
from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Function
from dxilkit.ir.types import IntType, PointerType, Type
from dxilkit.ir.wording import brief, symbol
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.instructions import is_sized
from dxilkit.validation.rules.llvm.validity import VALID, damaged_instructions

_KNOWN = frozenset(codes.ATTRIBUTE_KINDS.values())
_ANYWHERE = frozenset({"readnone", "readonly"})
_FOR_INTEGERS = frozenset({"signext", "zeroext"})
_FOR_POINTERS = _ANYWHERE | {
    "byval", "nest", "noalias", "nocapture", "nonnull", "dereferenceable", "dereferenceable_or_null", "sret",
    "inalloca",
}  # fmt: skip
_FOR_VALUES = _FOR_INTEGERS | _FOR_POINTERS | {"align", "inreg", "returned"}
_NOT_FOR_RESULTS = _ANYWHERE | {"byval", "nest", "sret", "nocapture", "returned", "inalloca"}
_CONFLICTS = [
    set(pair.split("/"))
    for pair in (
        "readnone/readonly", "noinline/alwaysinline", "optnone/optsize", "optnone/minsize", "zeroext/signext",
        "inalloca/readonly", "sret/returned", "byval/inalloca", "byval/sret", "byval/inreg", "byval/nest",
        "inalloca/sret", "inalloca/inreg", "inalloca/nest", "nest/sret", "nest/inreg",
    )
]  # fmt: skip


@check(VALID, over=lambda ctx: ctx.module.functions, needs=Needs.WHOLE_MODULE)
def function_attributes_fit(ctx: Context, function: Function) -> None:
    attributes, signature = function.attributes, function.value_type
    problems = list(_problems(ctx, attributes, signature.returns, signature.parameters))
    if attributes.find("builtin"):
        problems.append("builtin belongs on a call, not on a function")
    if attributes.find("jumptable") and "unnamed_addr" not in function.qualifiers:
        problems.append("jumptable needs unnamed_addr")
    if signature.returns is not types.VOID and "sret" in chain(*map(_keywords, attributes.parameters.values())):
        problems.append("a function with an sret parameter must return void")
    for problem in problems:
        ctx.report(VALID, f"in the attributes of {symbol(function)}, {problem}", at=function)


def _distinct_attributed_calls(ctx: Context) -> list[Call]:
    calls = ctx.index.by_opcode.get("call", ())
    attributed = [call for call in calls if isinstance(call, Call) and call.attributes is not NO_ATTRIBUTES]
    return list({(call.attributes, call.function_type): call for call in reversed(attributed)}.values())


@check(VALID, over=_distinct_attributed_calls, needs=Needs.WHOLE_MODULE)
def call_attributes_fit(ctx: Context, call: Call) -> None:
    if call not in ctx.shared(damaged_instructions):
        for problem in _problems(ctx, call.attributes, call.type, [argument.type for argument in call.operands]):
            ctx.report(VALID, f"in the attributes of this call, {problem}", at=call)


def _keywords(attributes: AttributeSet) -> set[str]:
    return {attribute.name for attribute in attributes if not attribute.is_string} & _KNOWN


# A compiler writes the same few sets in every module.
@lru_cache(64)
def _own_problems(attributes: AttributeSet) -> tuple[str, ...]:
    own = _keywords(attributes)
    return (
        *(f"{name} is for parameters and results, not functions" for name in sorted(own & _FOR_VALUES - _ANYWHERE)),
        *_conflicts(own, "the function"),
        *(["optnone needs noinline"] if "optnone" in own and "noinline" not in own else []),
    )


def _problems(ctx: Context, attributes: AttributeList, result: Type, parameters: Sequence[Type]) -> Iterator[str]:
    yield from _own_problems(attributes.function)
    if attributes.result:
        names = _keywords(attributes.result)
        yield from (f"the result cannot be {name}" for name in sorted(names & _NOT_FOR_RESULTS))
        yield from _value_problems(ctx, names - _NOT_FOR_RESULTS, result, "the result")
    seen: set[str] = set()
    for position, listed in attributes.parameters.items():
        names, owner = _keywords(listed), f"parameter {position}"
        if position >= len(parameters):
            yield f"some are for {owner}, but there are only {counted(len(parameters), 'parameter')}, numbered from 0"
            continue
        yield from _value_problems(ctx, names, parameters[position], owner)
        yield from (
            f"more than one parameter is {name}" for name in sorted(names & seen & {"nest", "returned", "sret"})
        )
        seen |= names
        if "sret" in names and position > 1:
            yield f"{owner} is sret, which only the first or the second may be"
        if "inalloca" in names and position != len(parameters) - 1:
            yield f"{owner} is inalloca, which only the last may be"
        are_pointers = isinstance(result, PointerType) and isinstance(parameters[position], PointerType)
        if "returned" in names and parameters[position] is not result and not are_pointers:
            yield f"{owner} is marked returned, but the result is {brief(result)}"


def _value_problems(ctx: Context, names: set[str], type_: Type, owner: str) -> Iterator[str]:
    yield from (f"{owner} is {name}, which is only for functions" for name in sorted(names - _FOR_VALUES))
    yield from _conflicts(names, owner)
    for group, kind, noun in ((_FOR_INTEGERS, IntType, "integers"), (_FOR_POINTERS, PointerType, "pointers")):
        if not isinstance(type_, kind):
            yield from (f"{owner} is {brief(type_)}, but {name} is only for {noun}" for name in sorted(names & group))
    pointee = type_.pointee if isinstance(type_, PointerType) else None
    if pointee and names & {"byval", "inalloca"} and not is_sized(ctx, pointee):
        yield f"{owner} is passed in memory, but {brief(pointee)} has no size"


def _conflicts(names: set[str], owner: str) -> Iterator[str]:
    return (f"{owner} is both {' and '.join(sorted(pair))}" for pair in _CONFLICTS if pair <= names)
