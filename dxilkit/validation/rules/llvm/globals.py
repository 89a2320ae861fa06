"""Bitcode.Valid for the data layout, global variables, functions and aliases."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dxilkit.ir import types
from dxilkit.ir.module import Alias, Function, GlobalValue, GlobalVariable, Module
from dxilkit.ir.types import ArrayType, FunctionType, PointerType, StructType
from dxilkit.ir.values import (
    ConstantAggregate,
    ConstantExpr,
    InvalidValue,
    Value,
    is_zero,
)
from dxilkit.ir.wording import brief, describe, symbol
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.instructions import is_intrinsic
from dxilkit.validation.rules.llvm.validity import VALID
from dxilkit.validation.subjects import the_module

_CONSTRUCTOR_MEMBERS = (types.I32, types.pointer(types.function(types.VOID, ())), types.pointer(types.I8))
_ALIAS_LINKAGES = ("external", "private", "internal", "weak", "weak_odr", "linkonce", "linkonce_odr")
_REPLACEABLE = ("weak", "linkonce", "common", "extern_weak")
# fastcc, coldcc, ptx_kernel, ptx_device and intel_ocl_bicc.
_WITHOUT_VARARGS = (8, 9, 71, 72, 77)
# Of each part of a data layout, what LLVM looks at; it ignores the rest.
_LAYOUT_PART = re.compile(
    r"[eEs].*|m:[eomwx]|S(?P<stack>\d{1,9})(:.+)?|n0*[1-9]\d*(:0*[1-9]\d*)*"
    r"|(p\d{0,7}:(?P<size>\d{1,9})|[ivf]\d{0,7}|a0*):(?P<abi>\d{1,9})(:(?P<preferred>\d{1,9})(:.+)?)?"
)


@check(VALID, over=the_module, needs=Needs.WHOLE_MODULE)
def data_layout_parses(ctx: Context, module: Module) -> None:
    for part in module.data_layout.split("-") if module.data_layout else ():
        if not _is_layout_part(part):
            hint = "Each part is a letter, then a size and alignments in bits, such as f32:32. Copy DXC's own layout."
            ctx.report(VALID, f"LLVM 3.7 cannot read '{brief(part)}' in the target datalayout", hint=hint)
            return


@lru_cache(64)
def _is_layout_part(part: str) -> bool:
    match = _LAYOUT_PART.fullmatch(part)
    if match is None:
        return False
    bits = {name: int(digits) for name, digits in match.groupdict().items() if digits}
    if any(number % 8 for number in bits.values()) or bits.get("size") == 0:
        return False
    if "abi" not in bits:
        return True
    abi, preferred = bits["abi"], bits.get("preferred") or bits["abi"]
    return (abi.bit_count() == 1 or (not abi and part[0] == "a")) and preferred.bit_count() <= 1 and preferred >= abi


def _globals(ctx: Context) -> list[GlobalValue]:
    return [*ctx.module.globals, *ctx.module.functions, *ctx.module.aliases]


@check(VALID, over=_globals, needs=Needs.WHOLE_MODULE)
def global_is_well_formed(ctx: Context, value: GlobalValue) -> None:
    if isinstance(value, Function):
        problems = [*_linkage_problems(value, value.is_declaration), *_function_problems(value)]
    elif isinstance(value, GlobalVariable):
        problems = [*_linkage_problems(value, value.initializer is None), *_variable_problems(value)]
    else:
        assert isinstance(value, Alias)
        problems = list(_alias_problems(ctx, value))
    for problem in problems:
        ctx.report(VALID, f"{symbol(value)} {problem}", at=value)


def _linkage_problems(value: GlobalValue, is_declaration: bool) -> Iterator[str]:
    linkage, is_variable = value.linkage, isinstance(value, GlobalVariable)
    if is_declaration and linkage not in ("external", "extern_weak"):
        yield f"has {linkage} linkage, so it needs {'an initializer (undef will do)' if is_variable else 'a body'}"
    elif linkage == "appending" and not (is_variable and isinstance(value.value_type, ArrayType)):
        yield "has appending linkage, which only an array can have"
    if value.comdat and (is_declaration or linkage in ("available_externally", "common")):
        yield "is in a comdat, which needs an ordinary definition"
    if value.comdat and value.comdat.name == value.name and linkage == "private":
        yield "names a comdat, so it cannot be private"
    is_importable = linkage == "available_externally" or (is_declaration and linkage == "external")
    if "dllimport" in value.qualifiers and not is_importable:
        yield "is dllimport, but is not an external declaration"


def _function_problems(function: Function) -> Iterator[str]:
    signature = function.value_type
    if function.linkage == "common" and not function.is_declaration:
        yield "has common linkage, which only a variable can have"
    if isinstance(signature.returns, FunctionType):
        yield f"returns {brief(signature.returns)}, which no value can be"
    if signature.is_variadic and function.calling_convention in _WITHOUT_VARARGS:
        yield f"is variadic, which calling convention {function.calling_convention} does not allow"
    if types.METADATA in signature.parameters and not is_intrinsic(function):
        yield "has a metadata parameter, which only an llvm.* intrinsic can have"
    if is_intrinsic(function) and not function.is_declaration:
        yield "has a body, but names that start with llvm. are kept for intrinsics"
    if function.is_declaration and (function.metadata or "personality" in function.extra_operands):
        yield "has no body, so it can have neither metadata nor a personality"


def _variable_problems(variable: GlobalVariable) -> Iterator[str]:
    initializer, type_ = variable.initializer, variable.value_type
    if initializer is not None and initializer.type is not type_ and not isinstance(initializer, InvalidValue):
        yield f"holds {brief(type_)}, but its initializer is {describe(initializer)}"
    elif (
        initializer is not None and variable.linkage == "common" and (variable.is_constant or not is_zero(initializer))
    ):
        yield "has common linkage, so it must start as zero and cannot be constant"
    is_constructors = variable.name in ("llvm.global_ctors", "llvm.global_dtors")
    if not is_constructors and variable.name not in ("llvm.used", "llvm.compiler.used"):
        return
    if initializer is not None and variable.linkage != "appending":
        yield "must have appending linkage"
    if not isinstance(type_, ArrayType):
        return
    element = type_.element
    if is_constructors:
        if not isinstance(element, StructType) or element.members not in (
            _CONSTRUCTOR_MEMBERS,
            _CONSTRUCTOR_MEMBERS[:2],
        ):
            yield f"is an array of {brief(element)}, but must be one of {{ i32, void ()*, i8* }}"
    elif not isinstance(element, PointerType) or not (initializer is None or _lists_named_globals(initializer)):
        yield "must be an array of pointers to named globals"


def _base(value: Value) -> Value:
    while isinstance(value, ConstantExpr):
        value = value.operands[0]
    return value


def _lists_named_globals(initializer: Value) -> bool:
    members = map(_base, initializer.operands) if isinstance(initializer, ConstantAggregate) else [initializer]
    return all(isinstance(member, GlobalValue) and member.name for member in members)


def _circular_aliases(ctx: Context) -> set[Value]:
    """One alias of each cycle."""
    found: set[Value] = set()
    first_reached_from: dict[Value, Alias] = {}
    for start in ctx.module.aliases:
        value: Value = start
        while isinstance(value, Alias) and value not in first_reached_from:
            first_reached_from[value] = start
            value = _base(value.aliasee)
        if first_reached_from.get(value) is start:
            found.add(value)
    return found


def _alias_problems(ctx: Context, alias: Alias) -> Iterator[str]:
    aliasee, target = alias.aliasee, _base(alias.aliasee)
    if alias.linkage not in _ALIAS_LINKAGES:
        yield f"is an alias, which cannot have {alias.linkage} linkage"
    if aliasee.type is not alias.type or not isinstance(aliasee, GlobalValue | ConstantExpr):
        yield f"is an alias of type {brief(alias.type)}, but stands for {describe(aliasee)}"
    elif alias in ctx.shared(_circular_aliases):
        yield "is an alias that leads back to itself"
    elif isinstance(target, Alias) and target.linkage in _REPLACEABLE:
        yield f"is an alias of {symbol(target)}, a {target.linkage} alias that the linker may replace"
    elif (isinstance(target, Function) and target.is_declaration) or (
        isinstance(target, GlobalVariable) and target.initializer is None
    ):
        yield f"is an alias of {symbol(target)}, which is only declared"
