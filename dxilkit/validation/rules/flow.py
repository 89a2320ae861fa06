"""Loops and recursion."""

from dxilkit.analysis.cfg import ControlFlow
from dxilkit.common.phrases import first_few
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model import Program
from dxilkit.ir.instructions import BasicBlock
from dxilkit.ir.module import Function
from dxilkit.validation.context import Context
from dxilkit.validation.dead_cycles import irreducible_dead_blocks
from dxilkit.validation.rule import check, rule
from dxilkit.validation.subjects import definitions, the_program

REDUCIBLE = rule(
    "Flow.Reducible",
    summary="Every loop is entered through one block only.",
    why="A GPU runs threads in lockstep, and must rebuild structured loops to know where they come together again.",
    fix="Give the loop one header, by duplicating the block that is entered from the side or by branching on a flag.",
)
IRREDUCIBLE_UNNOTICED = rule(
    "Advice.IrreducibleLoop",
    summary="A loop has two ways in, in a function that DXC does not test for this.",
    why="DXC keeps the answer for a module's last function only. Drivers need single-entry loops in all of them.",
    fix=REDUCIBLE.fix,
)
DEAD_LOOP = rule(
    "Flow.DeadLoop",
    summary="Every outermost loop has a way out.",
    why="A shader that never ends hangs the GPU until the system resets the device.",
    fix="Add a break or return. If the source has one, the optimizer has proved that its condition is never true.",
)
NO_RECURSION = rule(
    "Flow.NoRecursion",
    summary="No function calls itself, directly or through others.",
    why="Drivers inline every call and give each thread a fixed set of registers: there is no stack.",
    fix="Turn the recursion into a loop, with an array as the stack if one is needed.",
    aliases=("Flow.NoRecusion",),
)

_NAMES_SHOWN = 6


@check(REDUCIBLE, IRREDUCIBLE_UNNOTICED, DEAD_LOOP, over=definitions)
def loops(ctx: Context, function: Function) -> None:
    flow = ctx.control_flow(function)
    if all(target > block for block, targets in enumerate(flow.successors) for target in targets):
        return
    name = demangle(function.name)
    if tangle := _irreducible_cycle(ctx, function, flow):
        block, description = tangle
        # DXC overwrites its answer for each function, so only the last one counts.
        is_noticed = function is ctx.shared(definitions)[-1]
        broken = REDUCIBLE if is_noticed else IRREDUCIBLE_UNNOTICED
        ctx.report(broken, f"in '{name}', {description}", at=block.instructions[-1])
        if is_noticed:
            ctx.leave_unchecked("the control flow is irreducible")
            return
    for header in _endless_headers(flow):
        block = function.blocks[header]
        ctx.report(DEAD_LOOP, f"in '{name}', the loop at block {ctx.printer.block_label(block)} has no exit", at=block)


def _irreducible_cycle(ctx: Context, function: Function, flow: ControlFlow) -> tuple[BasicBlock, str] | None:
    if flow.irreducible_edges:
        source, target = (function.blocks[index] for index in flow.irreducible_edges[0])
        ends = f"{ctx.printer.block_label(target)} and {ctx.printer.block_label(source)}"
        return source, f"the cycle through blocks {ends} can be entered at more than one block"
    if dead := irreducible_dead_blocks(flow):
        block = function.blocks[dead[0]]
        return block, f"the unreachable code around block {ctx.printer.block_label(block)} has cycles that do not nest"
    return None


def _endless_headers(flow: ControlFlow) -> list[int]:
    outermost = ((loop.header, set(loop.blocks())) for loop in flow.loops if loop.parent is None)
    return [header for header, body in outermost if all(body.issuperset(flow.successors[block]) for block in body)]


@check(NO_RECURSION, over=the_program)
def recursion(ctx: Context, program: Program) -> None:
    if not any(function in ctx.index.by_callee for function in ctx.shared(definitions)):
        return
    graph = ctx.call_graph
    reached = set(graph.reachable(*call_roots(program)))
    for cycle in graph.cycles:
        if cycle[0] in reached:
            members = set(cycle)
            call = next(call for callee, call in graph.callees[cycle[0]].items() if callee in members)
            names = first_few([f"'{demangle(function.name)}'" for function in cycle], _NAMES_SHOWN)
            ctx.report(NO_RECURSION, f"{names} {'call each other' if cycle[1:] else 'calls itself'}", at=call)


def call_roots(program: Program) -> list[Function]:
    """Where calls can start: a shader's own functions, or all that a library exports."""
    if program.entry is None:
        return [function for function in program.module.definitions if function.linkage not in ("internal", "private")]
    return [function for function in (program.entry.function, program.entry.hull.patch_constant_function) if function]
