"""Bitcode.Valid for single instructions: special operands, intrinsics and tail calls. The readers check types."""

import re
from itertools import chain

from dxilkit.ir import type_rules, types
from dxilkit.ir.instructions import Alloca, Call, GetElementPtr, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.type_checks import operand_role
from dxilkit.ir.types import FunctionType, PointerType, SequenceType, StructType, Type
from dxilkit.ir.values import ConstantInt, InlineAsm, Undef, Value
from dxilkit.ir.wording import brief, describe, symbol
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.validity import VALID, damaged_instructions
from dxilkit.validation.subjects import instructions

_BYTES = types.pointer(types.I8)
_ONLY_FOR_INTRINSICS = "metadata, which only an llvm.* intrinsic can take"
_INTRINSIC_TYPES = {
    "llvm.lifetime.start": types.function(types.VOID, (types.I64, _BYTES)),
    "llvm.lifetime.end": types.function(types.VOID, (types.I64, _BYTES)),
    "llvm.dbg.declare": types.function(types.VOID, (types.METADATA,) * 3),
    "llvm.dbg.value": types.function(types.VOID, (types.METADATA, types.I64, types.METADATA, types.METADATA)),
    "llvm.donothing": types.function(types.VOID, ()),
}
# The arguments that must be integer constants, by the start of the intrinsic's name.
_CONSTANT_ARGUMENTS = {
    re.compile(r"llvm\.(lifetime\.(start|end)|invariant\.start)$"): (0,),
    re.compile(r"llvm\.(ctlz\.|cttz\.|invariant\.end$)"): (1,),
    re.compile(r"llvm\.mem(cpy|move|set)\."): (3, 4),
}


def _sized_types(_ctx: Context) -> dict[Type, bool]:
    return {}


def is_sized(ctx: Context, type_: Type) -> bool:
    """A struct that holds itself has no size."""
    known = ctx.shared(_sized_types)
    pending = [(type_, False)]
    while pending:
        current, is_expanded = pending.pop()
        if is_expanded:
            known[current] = all(known[child] for child in current.children)
        elif current in known:
            continue
        elif isinstance(current, SequenceType) or (isinstance(current, StructType) and not current.is_opaque):
            known[current] = False
            pending += [(current, True), *((child, False) for child in current.children)]
        else:
            is_scalar = bool(type_rules.primitive_bits(current)) or isinstance(current, PointerType)
            known[current] = is_scalar or current in (types.INVALID, types.X86_MMX)
    return known[type_]


@check(VALID, over=instructions("alloca", "getelementptr"), needs=Needs.WHOLE_MODULE)
def addressed_type_has_a_size(ctx: Context, instruction: Instruction) -> None:
    assert isinstance(instruction, Alloca | GetElementPtr)
    type_ = instruction.allocated_type if isinstance(instruction, Alloca) else instruction.source_type
    if not is_sized(ctx, type_) and instruction not in ctx.shared(damaged_instructions):
        message = f"{instruction.opcode} needs the size of {brief(type_)}, which has none"
        ctx.report(VALID, message, hint="An opaque struct, or one that holds itself, has no size.", at=instruction)


def is_intrinsic(value: Value) -> bool:
    return isinstance(value, Function) and value.name.startswith("llvm.")


def unusual_operands(ctx: Context) -> list[Value]:
    """Those that are neither instructions nor plain constants, as they are first met. Use through `ctx.shared`."""
    distinct = dict.fromkeys(chain.from_iterable(each.unusual_inputs for each in ctx.inventories.values()))
    return [each for each in distinct if type(each) is not Undef]


def _why_no_value(operand: Value) -> str | None:
    if is_intrinsic(operand) or isinstance(operand, InlineAsm):
        return "an intrinsic or inline assembly, which can only be called"
    if operand.type is types.VOID or isinstance(operand.type, FunctionType):
        return f"of type {brief(operand.type)}, which no value has"
    return _ONLY_FOR_INTRINSICS if operand.type is types.METADATA else None


@check(VALID, over=lambda ctx: [ctx.shared(unusual_operands)], needs=Needs.WHOLE_MODULE)
def operands_are_values(ctx: Context, operands: list[Value]) -> None:
    problems = {each: problem for each in operands if (problem := _why_no_value(each))}
    for inventory in ctx.inventories.values() if problems else ():
        for user in inventory.users_of(filter(problems.__contains__, inventory.unusual_inputs)):
            takes_metadata = isinstance(user, Call) and is_intrinsic(user.callee)
            for operand in user.operands:
                problem = problems.get(operand)
                is_allowed = problem is None or (problem is _ONLY_FOR_INTRINSICS and takes_metadata)
                if not is_allowed and user not in ctx.shared(damaged_instructions):
                    ctx.report(VALID, f"{operand_role(user, user.operands.index(operand))} is {problem}", at=user)


def _called_intrinsics(ctx: Context) -> list[Function]:
    return [callee for callee in ctx.index.by_callee if is_intrinsic(callee)]


def has_its_proper_type(intrinsic: Function) -> bool:
    return _INTRINSIC_TYPES.get(intrinsic.name, intrinsic.value_type) is intrinsic.value_type


@check(VALID, over=_called_intrinsics, needs=Needs.WHOLE_MODULE)
def intrinsic_is_used_as_defined(ctx: Context, intrinsic: Function) -> None:
    if not has_its_proper_type(intrinsic):
        proper = _INTRINSIC_TYPES[intrinsic.name]
        message = f"{symbol(intrinsic)} is declared as {brief(intrinsic.value_type)}, but in LLVM 3.7 it is {proper}"
        ctx.report(VALID, message, hint="Newer LLVM changed this intrinsic; DXIL needs the old form.", at=intrinsic)
        return
    positions = next((found for name, found in _CONSTANT_ARGUMENTS.items() if name.match(intrinsic.name)), ())
    for call in ctx.index.by_callee[intrinsic] if positions else ():
        for position in positions if call not in ctx.shared(damaged_instructions) else ():
            argument = call.operands[position] if position < len(call.operands) else None
            if not isinstance(argument, ConstantInt):
                found = describe(argument) if argument else "missing"
                ctx.report(VALID, f"{operand_role(call, position)} is {found}, not an integer constant", at=call)
            elif position == 3 and argument.value.bit_count() > 1:
                ctx.report(VALID, f"the alignment, {argument.value}, is not a power of two", at=call)


def _must_tail_calls(ctx: Context) -> list[Instruction]:
    return [call for call in ctx.index.by_opcode.get("call", ()) if call.flags and "musttail" in call.flags]


@check(VALID, over=_must_tail_calls, needs=Needs.WHOLE_MODULE)
def must_tail_call_is_last(ctx: Context, call: Instruction) -> None:
    assert isinstance(call, Call)
    caller = call.block.function
    after = caller.instructions[call.index + 1 : call.index + 3]
    result = after.pop(0) if after and after[0].opcode == "bitcast" and after[0].operands == [call] else call

    def shape(signature: FunctionType) -> list[object]:
        parts = [part.address_space if isinstance(part, PointerType) else part for part in signature.children]
        return [*parts, signature.is_variadic]

    if shape(caller.value_type) != shape(call.function_type) or caller.calling_convention != call.calling_convention:
        ctx.report(VALID, "a musttail call must have its caller's signature and calling convention", at=call)
    elif not after or after[0].opcode != "ret" or after[0].operands not in ([], [result]):
        ctx.report(VALID, "a musttail call must be followed by a ret of its result", at=call)
