"""Whether an entry point can run all that it does, and all that the functions it calls do."""

from collections.abc import Iterator

from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.flags_needs import Cause, FunctionNeeds
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.operations import operation_of
from dxilkit.ir.module import Function
from dxilkit.spec.enums import NodeLaunchType, ShaderKind
from dxilkit.spec.flags import ShaderFlag
from dxilkit.spec.shader_models import THREAD_GROUP_STAGES, version_text
from dxilkit.validation.context import Context
from dxilkit.validation.declared import all_entries, entries
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.subjects import definitions

OPERATION = rule(
    "Sm.IncompatibleOperation",
    summary="An entry point's own code uses only what its stage, model and thread group allow.",
    why="An operation can be legal in the module and still have no meaning in one of its entry points.",
    fix="The other Sm.Incompatible finding at this place says what is missing.",
    since=(1, 8),
)
CALL_IN_ENTRY = rule(
    "Sm.IncompatibleCallInEntry",
    summary="The functions that an entry point calls use only what its stage, model and thread group allow.",
    why="A called function runs as part of its caller, so the caller's limits are its limits too.",
    fix="Call a variant of the function that does without the feature, or change the entry point.",
    since=(1, 8),
    applies=lambda ctx: len(ctx.shared(definitions)) > 1,
)
STAGE = rule(
    "Sm.IncompatibleStage",
    summary="Everything that an entry point reaches is available in its stage.",
    why="Many operations read state, such as a ray or a pixel quad, that only some stages have.",
    fix="Move the operation to a stage that has it, or keep this entry point from calling it.",
    since=(1, 8),
)
SHADER_MODEL = rule(
    "Sm.IncompatibleShaderModel",
    summary="Everything that an entry point reaches is available in the module's shader model.",
    why="A driver that supports only the declared model would meet a feature that it does not have.",
    fix="Compile for the higher shader model, or do without the feature.",
    since=(1, 8),
)
DERIVATIVE_LAUNCH = rule(
    "Sm.IncompatibleDerivLaunch",
    summary="A thread launch node takes no derivatives.",
    why="A derivative compares four neighbouring threads, and such a node's threads have no neighbours.",
    fix="Use SampleLevel or SampleGrad, or make the node a broadcasting one.",
    since=(1, 8),
    applies=entries(ShaderKind.Node),
)
THREAD_GROUP_SHAPE = rule(
    "Sm.IncompatibleThreadGroupDim",
    summary="A thread group that takes derivatives divides into quads.",
    why="A derivative compares four threads: four in a row in a 1D group, and 2 by 2 in any other.",
    fix="Make X a multiple of 4 in a 1D group, or X and Y both even. Or use SampleLevel or SampleGrad.",
    since=(1, 8),
    applies=entries(*THREAD_GROUP_STAGES),
)
DERIVATIVE_MODEL = rule(
    "Sm.IncompatibleDerivInComputeShaderModel",
    summary="Compute, mesh and amplification shaders take derivatives only from shader model 6.6.",
    why="Earlier models do not say which threads of a group form a quad.",
    fix="Compile for shader model 6.6 or later, or use SampleLevel or SampleGrad.",
    since=(1, 8),
    applies=entries(ShaderKind.Compute, ShaderKind.Mesh, ShaderKind.Amplification),
)
REQUIRES_GROUP = rule(
    "Sm.IncompatibleRequiresGroup",
    summary="Only an entry point with a thread group uses group barriers or groupshared memory.",
    why="Other stages and thread launch nodes have no group to wait for or to share with.",
    fix="Remove the barrier's group scope or the groupshared access, or use a stage that has a thread group.",
    since=(1, 8),
)

_CONFLICTS = (STAGE, SHADER_MODEL, DERIVATIVE_LAUNCH, THREAD_GROUP_SHAPE, DERIVATIVE_MODEL, REQUIRES_GROUP)
_Conflict = tuple[Rule, Cause, str]
_OLD_STAGE_TABLE = (
    "The shader itself is sound: shader model 6.6 allows this. But DXC judges a module made for a validator before 1.8 "
    "by that version's table of stages, which left it out. Compile it again for validator 1.8 or later."
)


@check(OPERATION, CALL_IN_ENTRY, *_CONFLICTS, over=all_entries)
def entry_can_run_its_code(ctx: Context, entry: Entry) -> None:
    needs = ctx.requirements.functions
    if entry.function is None or entry.function not in needs:
        return
    unplaced = {broken for broken, _, _ in _conflicts(ctx, entry, needs[entry.function])}
    if not unplaced:
        return
    # A function's needs include its callees', so the first to have a conflict is the one that brings it in.
    for function in _callees_first(ctx, entry.function):
        found = [conflict for conflict in _conflicts(ctx, entry, needs[function]) if conflict[0] in unplaced]
        if found:
            _report(ctx, entry, function, found)
            unplaced.difference_update(broken for broken, _, _ in found)


def _report(ctx: Context, entry: Entry, function: Function, conflicts: list[_Conflict]) -> None:
    is_own, name = function is entry.function, demangle(function.name)
    for broken, cause, problem in conflicts:
        message = f"{cause.text}{'' if is_own else f' in {name!r}'} {problem}"
        hint = _OLD_STAGE_TABLE if broken is STAGE and _is_refused_for_its_age(ctx, entry, cause) else ""
        ctx.report(broken, message, hint=hint, at=cause.instruction or function)
    if is_own:
        cause = conflicts[0][1]
        ctx.report(OPERATION, f"{entry.title} cannot run, because of {cause.text}", at=cause.instruction or function)
    else:
        call = ctx.call_graph.callers[function].get(entry.function or function)
        message = f"{entry.title} {'calls' if call else 'reaches'} '{name}', which it cannot run"
        ctx.report(CALL_IN_ENTRY, message, at=call or entry.function)


def _is_refused_for_its_age(ctx: Context, entry: Entry, cause: Cause) -> bool:
    operation = operation_of(cause.instruction) if cause.instruction else None
    is_old = ctx.program.validator_version < (1, 8) and ctx.program.model_at_least(6, 6)
    return is_old and operation is not None and entry.stage in (operation.stages or ())


def _conflicts(ctx: Context, entry: Entry, needs: FunctionNeeds) -> Iterator[_Conflict]:
    if entry.stage not in needs.stages:
        cause = needs.stage_causes.get(entry.stage, Cause("any code"))
        yield STAGE, cause, f"is not possible in {entry.title}"
    if not ctx.program.model_at_least(*needs.min_model):
        problem = f"needs shader model {version_text(needs.min_model)}, but {entry.title} is in {ctx.program.profile}"
        yield SHADER_MODEL, needs.model_cause or Cause("the code"), problem
    is_lone_thread = entry.kind == ShaderKind.Node and entry.node.launch == NodeLaunchType.Thread
    has_group = entry.kind in THREAD_GROUP_STAGES
    if (group_use := needs.causes.get(ShaderFlag.RequiresGroup)) and (is_lone_thread or not has_group):
        yield REQUIRES_GROUP, group_use, f"needs a thread group, which {entry.title} does not have"
    if not has_group or (derivative := needs.causes.get(ShaderFlag.UsesDerivatives)) is None:
        return
    if is_lone_thread:
        yield DERIVATIVE_LAUNCH, derivative, f"takes derivatives, but {entry.title} has thread launch"
    if entry.kind != ShaderKind.Node and not ctx.program.model_at_least(6, 6):
        yield DERIVATIVE_MODEL, derivative, f"takes derivatives, which {entry.title} cannot do in {ctx.program.profile}"
    x, y, z = entry.thread_group
    if x % 4 if (y, z) == (1, 1) else x % 2 or y % 2:
        yield THREAD_GROUP_SHAPE, derivative, f"takes derivatives, but {entry.title} has numthreads({x}, {y}, {z})"


def _callees_first(ctx: Context, root: Function) -> Iterator[Function]:
    def defined_callees(function: Function) -> Iterator[Function]:
        calls = ctx.call_graph.callees[function]
        return iter(sorted((each for each in calls if not each.is_declaration), key=lambda each: calls[each].index))

    seen = {root}
    path = [(root, defined_callees(root))]
    while path:
        callee = next(path[-1][1], None)
        if callee is None:
            yield path.pop()[0]
        elif callee not in seen:
            seen.add(callee)
            path.append((callee, defined_callees(callee)))
