"""How much groupshared memory each entry point uses, and races on it."""

from collections.abc import Sequence
from typing import NamedTuple

from dxilkit.analysis.solver import Analysis
from dxilkit.common.phrases import listed
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.values import Constant, Value, int_value
from dxilkit.spec.enums import AddressSpace
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import a_stage, symbol

_GROUP_STAGES = ("cs", "ms", "as", "node")

SIZE_LIMIT = rule(
    "Sm.MaxTGSMSizeOnEntry",
    summary="An entry point may use 32,768 bytes of groupshared memory, or 28,672 in a mesh shader.",
    why="That is all that every device must have for one thread group.",
    fix="Use smaller tiles or narrower types, reuse one array for several phases, or move data to a UAV.",
    aliases=("Sm.MaxTGSMSize", "Sm.MaxMSSMSize"),
    applies=lambda ctx: any(entry.stage in _GROUP_STAGES for entry in ctx.program.entries),
)
EXPLICIT_LIMIT = rule(
    "Sm.ExplicitTGSMSizeOnEntry",
    summary="An entry point must stay within the groupshared limit that it declares.",
    why="The runtime compares the declared limit, not the real use, with what the device has.",
    fix="Raise `GroupSharedLimit`, or use less.",
    since=(1, 9),
    applies=lambda ctx: any(entry.group_shared_limit is not None for entry in ctx.program.entries),
)
UNSUPPORTED = rule(
    "Sm.TGSMUnsupported",
    summary="Only compute, mesh, amplification and node shaders may use groupshared memory.",
    why="Other stages do not run in thread groups.",
    fix="Make the variable `static`, or share data through wave operations or a UAV.",
    since=(1, 6),
)
RACE = rule(
    "Instr.TGSMRaceCond",
    summary="Threads must not all store their own values to one groupshared address. See Advice.GroupsharedRace.",
    why="Which thread's value remains is left to chance.",
    fix="Store from one thread, give each thread its own element, or use an atomic.",
    unreachable="DXC takes every value to be the same in all threads, so it never reports this.",
)
RACE_ADVICE = rule(
    "Advice.GroupsharedRace",
    summary="Threads should not all store their own values to one groupshared address; DXC does not notice.",
    why=RACE.why,
    fix=RACE.fix,
)

# These give different results for different inputs, nearly always. Division, masks and comparisons often do not.
_KEEPS_DIFFERENCES = frozenset(
    ("add", "sub", "mul", "xor", "shl", "fadd", "fsub", "fmul", "zext", "sext", "uitofp", "sitofp", "bitcast")
)
_LOADS = ("BufferLoad", "RawBufferLoad", "TextureLoad")


class User(NamedTuple):
    """An entry point, or a patch constant function, which has no `entry`."""

    function: Function
    entry: Entry | None
    variables: list[GlobalVariable]


def _variables(ctx: Context) -> list[GlobalVariable]:
    return [each for each in ctx.module.globals if each.type.address_space == AddressSpace.GroupShared]


def _users(ctx: Context) -> list[User]:
    variables = _variables(ctx)
    if not variables:
        return []
    # For each function, a bit for each variable that it or its callees use.
    reached = dict.fromkeys(ctx.module.functions, 0)
    for bit, variable in enumerate(variables):
        for function in {each.block.function for each in ctx.code.uses.instructions_reaching(variable)}:
            reached[function] |= 1 << bit
    for component in ctx.call_graph.components:
        together = 0
        for function in component:
            for callee in (function, *ctx.call_graph.callees[function]):
                together |= reached[callee]
        reached.update(dict.fromkeys(component, together))
    return [
        User(function, ctx.program.entry_of(function), [variables[bit] for bit in _set_bits(bits)])
        for function, bits in reached.items()
        if bits and (ctx.program.entry_of(function) or ctx.program.hull_entries_of(function))
    ]


def _set_bits(bits: int) -> list[int]:
    found = []
    while bits:
        found.append(bits.bit_length() - 1)
        bits ^= 1 << found[-1]
    return found[::-1]


@check(SIZE_LIMIT, EXPLICIT_LIMIT, UNSUPPORTED, over=_users)
def memory_is_within_the_limit(ctx: Context, user: User) -> None:
    function, entry, variables = user
    sizes = {variable: ctx.sizes.size(variable.value_type) for variable in variables}
    total, stage = sum(sizes.values()), entry.stage if entry else "hs"
    if entry is None or stage not in _GROUP_STAGES:
        broken, limit = UNSUPPORTED, 0
    elif entry.group_shared_limit is not None and entry.group_shared_limit < 2**31:
        broken, limit = EXPLICIT_LIMIT, entry.group_shared_limit
    else:
        broken, limit = SIZE_LIMIT, 28672 if stage == "ms" else 32768
    if total <= limit:
        return
    largest = sorted(variables, key=lambda variable: -sizes[variable])
    parts = [f"{symbol(each)} ({sizes[each]:,})" for each in largest[:4]]
    parts += [f"{len(largest) - 4} more"] * (len(largest) > 4)
    allowance = f"{a_stage(stage)} has none" if broken is UNSUPPORTED else f"its limit is {limit:,}"
    message = f"{symbol(function)} uses {total:,} bytes of groupshared memory, and {allowance}: {listed(parts)}"
    uses = [each for each in ctx.code.uses.instructions_reaching(largest[0]) if each.block.function is function]
    ctx.report(broken, message, at=min(uses, key=lambda each: each.index) if uses else function)


def _fixed_stores(ctx: Context) -> list[tuple[GlobalVariable, Instruction]]:
    return [
        (variable, user)
        for variable in _variables(ctx)
        for user in ctx.code.uses.instructions_reaching(variable)
        if user.opcode == "store" and isinstance(user.operands[1], Constant)
    ]


@check(RACE, RACE_ADVICE, over=_fixed_stores)
def threads_agree_on_the_value(ctx: Context, subject: tuple[GlobalVariable, Instruction]) -> None:
    variable, store = subject
    if not (source := ctx.shared(_ThreadNumbers).of(store.operands[0])):
        return
    if ctx.control_flow(store.block.function).post_dominators.dominates(store.block.index, 0):
        message = f"every thread stores to the same place in {symbol(variable)} a value that depends on {source}"
        ctx.report(RACE_ADVICE, message, at=store)


class _ThreadNumbers(Analysis[Value, str | None]):
    """The operation that makes a value of an entry point differ within a group, if one plainly does."""

    def __init__(self, ctx: Context) -> None:
        super().__init__()
        self._program = ctx.program

    def inputs(self, node: Value) -> Sequence[Value]:
        if not isinstance(node, Instruction):
            return ()
        operation = complete_operation_of(node)
        is_load = operation is not None and operation.name in _LOADS
        return node.operands if is_load or node.opcode in _KEEPS_DIFFERENCES or node.opcode == "extractvalue" else ()

    def transfer(self, node: Value, inputs: Sequence[Value]) -> str | None:
        if inputs or not isinstance(node, Instruction):
            return next(filter(None, map(self.known.get, inputs)), None)
        operation, entry = complete_operation_of(node), self._program.entry_of(node.block.function)
        if operation is None or entry is None:
            return None
        if operation.name in ("FlattenedThreadIdInGroup", "WaveGetLaneIndex") and max(entry.thread_group) > 1:
            return operation.name
        axis = int_value(node.operands[1]) if operation.name in ("ThreadId", "ThreadIdInGroup") else None
        return operation.name if axis is not None and axis < 3 and entry.thread_group[axis] > 1 else None

    def revise(self, node: Value, old: str | None, new: str | None, changes: int) -> str | None:
        return old or new
