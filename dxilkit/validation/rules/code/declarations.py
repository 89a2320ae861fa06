"""External functions and global variables, and the code's use of them."""

from dxilkit.dxil.operations import is_operation_function
from dxilkit.ir import types
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.values import Value
from dxilkit.spec.enums import AddressSpace
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import a_stage, name_of, stage_of, symbol
from dxilkit.validation.rules.code.value_types import TYPE_RULES, TypeProblems, is_lifetime_marker
from dxilkit.validation.subjects import shader_functions

EXTERNAL_FUNCTION = rule(
    "Decl.DxilFnExtern",
    summary="Outside a library, the only functions without a body are the `dx.op` ones.",
    why="Nothing links a finished shader, so no one could supply the body.",
    fix="Define the function, link the library that has it, or replace an LLVM intrinsic with a DXIL operation.",
    applies=lambda ctx: not ctx.program.is_library,
)
UNUSED_FUNCTION = rule(
    "Decl.UsedExternalFunction",
    summary="A function that is declared without a body must be called.",
    why="Drivers and linkers take the declarations as the list of what a module needs.",
    fix="Remove the declaration.",
)
ONLY_CALLED = rule(
    "Decl.FnIsCalled",
    summary="A function without a body may only be called directly.",
    why="DXIL has no function pointers, and an operation has no address.",
    fix="Replace the use of its address with a direct call.",
)
EXTERNAL_VARIABLE = rule(
    "Decl.NotUsedExternal",
    summary="Code may use only static and groupshared variables, and a library's resources.",
    why="No memory stands behind any other global. Data from outside comes through resources.",
    fix="Give the variable internal linkage, or put it in a constant buffer.",
)
UNUSED_VARIABLE = rule(
    "Decl.UsedInternal",
    summary="A static or groupshared variable, or a library's resource, must be used.",
    why="The driver would set aside registers, memory or a binding for nothing.",
    fix="Remove the variable.",
)
ENTRY_PARAMETERS = rule(
    "Flow.FunctionCall",
    summary="An entry point or patch constant function has no parameters, except for ray payloads and attributes.",
    why="Nothing calls it with arguments: its inputs arrive through the signature.",
    fix="Remove the parameters, and read the inputs with LoadInput.",
)

_STAGES_WITH_PARAMETERS = ("anyhit", "closesthit", "miss", "callable")


def _declarations(ctx: Context) -> list[Function]:
    """Without those that are exempt. Debug intrinsics are dropped when a bare module is put in a container."""
    allows_lifetimes = (ctx.program.dxil_version or (1, 0)) >= (1, 6)
    return [
        function
        for function in ctx.module.functions
        if function.is_declaration
        and not (allows_lifetimes and is_lifetime_marker(function))
        and (ctx.is_assembled or not function.name.startswith("llvm.dbg."))
    ]


@check(EXTERNAL_FUNCTION, UNUSED_FUNCTION, ONLY_CALLED, over=_declarations)
def declaration_is_needed(ctx: Context, function: Function) -> None:
    calls, users = ctx.index.by_callee.get(function), ctx.code.uses.holders_of(function)
    if not ctx.program.is_library and not (is_operation_function(function) and function.value_type.parameters):
        hint = "Lifetime markers need shader model 6.6." if is_lifetime_marker(function) else ""
        message = f"{symbol(function)} has no body, and is not a DXIL operation"
        ctx.report(EXTERNAL_FUNCTION, message, hint=hint, at=calls[0] if calls else function)
    elif not calls and not users:
        ctx.report(UNUSED_FUNCTION, f"{symbol(function)} is declared and never called", at=function)
    elif user := next((user for user in users if not isinstance(user, Call)), None):
        what, place = (name_of(user), user) if isinstance(user, Instruction) else ("a constant", function)
        ctx.report(ONLY_CALLED, f"the address of {symbol(function)} is used by {what}", at=place)


def _library_symbols(ctx: Context) -> dict[Value, bool]:
    """Each resource's global, and whether its record holds it in a cast, which counts as a use."""
    resources = ctx.program.resources if ctx.program.is_library else []
    return {each.symbol: each.hlsl_type is not each.symbol.type for each in resources if each.symbol}


@check(EXTERNAL_VARIABLE, UNUSED_VARIABLE, *TYPE_RULES, over=lambda ctx: ctx.module.globals)
def variable_has_a_home(ctx: Context, variable: GlobalVariable) -> None:
    users, symbols = ctx.code.uses.holders_of(variable), ctx.shared(_library_symbols)
    space = variable.type.address_space
    has_memory = space == AddressSpace.GroupShared or (space == AddressSpace.Default and variable.linkage == "internal")
    is_helper_flag = ctx.program.is_library and variable.name == "dx.ishelper" and variable.value_type is types.I32
    if has_memory:
        for broken, message in ctx.shared(TypeProblems).new_in(variable.value_type):
            ctx.report(broken, f"in the type of {symbol(variable)}: {message}", at=variable)
    if has_memory or is_helper_flag or variable in symbols:
        if not users and not symbols.get(variable):
            ctx.report(UNUSED_VARIABLE, f"{symbol(variable)} is never used", at=variable)
    elif user := next((user for user in users if isinstance(user, Instruction)), None):
        message = f"{name_of(user)} uses {symbol(variable)}, a global with {variable.linkage} linkage"
        ctx.report(EXTERNAL_VARIABLE, message + (f" in address space {space}" if space else ""), at=user)


@check(ENTRY_PARAMETERS, over=shader_functions)
def shader_takes_no_arguments(ctx: Context, function: Function) -> None:
    stage = stage_of(ctx, function)
    if function.arguments and stage not in _STAGES_WITH_PARAMETERS:
        message = f"{symbol(function)} is part of {a_stage(stage)}, and has the type `{function.value_type}`"
        ctx.report(ENTRY_PARAMETERS, message, at=function)
