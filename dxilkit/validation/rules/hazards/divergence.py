"""Operations that need their threads to agree: resource indices, group syncs and derivatives."""

from typing import NamedTuple

from dxilkit.dxil.barriers import BARRIERS
from dxilkit.dxil.operations import operand
from dxilkit.ir.instructions import Call, GetElementPtr, Instruction
from dxilkit.ir.values import Constant, Value, int_value
from dxilkit.spec.enums import BarrierMode, BarrierSemanticFlag
from dxilkit.spec.operations import operations_by_name
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Example, check, rule
from dxilkit.validation.rules.code.common import name_of, report_once
from dxilkit.validation.rules.hazards.wording import chain_text, named

NON_UNIFORM_INDEX = rule(
    "Advice.NonUniformIndex",
    summary="A resource, sampler or heap index that varies within a wave should be marked `NonUniformResourceIndex`.",
    why="Without the mark a GPU may take one lane's descriptor for the whole wave. Some GPUs do, and others do not.",
    fix="Put `NonUniformResourceIndex` around the whole index: arithmetic after it drops the mark.",
    example=Example(
        "ps_6_0",
        "Texture2D maps[] : register(t0);",
        """float4 main(nointerpolation uint material : MATERIAL) : SV_Target {
    return maps[material + 1].Load(0);
}""",
        """float4 main(nointerpolation uint material : MATERIAL) : SV_Target {
    return maps[NonUniformResourceIndex(material + 1)].Load(0);
}""",
    ),
)
DIVERGENT_BARRIER = rule(
    "Advice.DivergentBarrier",
    summary="A group sync should be reached by every thread of the group, or by none.",
    why="Threads that wait for others that never come may hang the device, or go on before the data is there.",
    fix="Move the sync out of the branch or loop. In place of an early `return`, guard the loads and stores.",
    example=Example(
        "cs_6_0",
        "RWBuffer<float> data;\nuint count;\ngroupshared float row[64];",
        """[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    if (id >= count) return;
    row[lane] = data[id];
    GroupMemoryBarrierWithGroupSync();
    data[id] = row[lane ^ 1];
}""",
        """[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    row[lane] = id < count ? data[id] : 0;
    GroupMemoryBarrierWithGroupSync();
    if (id < count) data[id] = row[lane ^ 1];
}""",
    ),
)
DIVERGENT_DERIVATIVE = rule(
    "Advice.DivergentDerivative",
    summary="A derivative or implicit-LOD sample should not use a value computed where part of a quad may be inactive.",
    why="The inactive lanes never computed it, so the derivative and the mip level are undefined along the edge.",
    fix="Take the derivatives before the branch or loop and use `SampleGrad`, or use `SampleLevel`.",
    example=Example(
        "ps_6_0",
        "Texture2D<float> height;\nSamplerState wrap;",
        """float4 main(float2 uv : UV, float2 ray : RAY) : SV_Target {
    [loop] while (height.Sample(wrap, uv) < 0.5) uv += ray;
    return uv.xyxy;
}""",
        """float4 main(float2 uv : UV, float2 ray : RAY) : SV_Target {
    float2 dx = ddx(uv), dy = ddy(uv);
    [loop] while (height.SampleGrad(wrap, uv, dx, dy) < 0.5) uv += ray;
    return uv.xyxy;
}""",
    ),
)
_COMPARED_OPERANDS = ("value", "coord0", "coord1", "coord2", "c0", "c1", "c2")
_MARK_LOST = "Another index made from the same value has the mark, but DXC does not carry it through arithmetic. "


class Indexing(NamedTuple):
    """`user` is the instruction that takes the index: in a library, a `getelementptr`."""

    handle: Call
    user: Instruction
    value: Value
    is_marked: bool


def _indexings(ctx: Context) -> list[Indexing]:
    found = [
        Indexing(call, call, index, int_value(operand(call, "nonUniformIndex")) != 0)
        for call in ctx.index.calls("CreateHandle", "CreateHandleFromBinding", "CreateHandleFromHeap")
        if not isinstance(index := operand(call, "index"), Constant)
    ]
    for call in ctx.index.calls("CreateHandleForLib"):
        pointer = call.operands[1]
        for opcode in ("load", "bitcast"):
            pointer = pointer.operands[0] if isinstance(pointer, Instruction) and pointer.opcode == opcode else pointer
        if isinstance(pointer, GetElementPtr):
            is_marked = any("dx.nonuniform" in (each.metadata or ()) for each in (pointer, call))
            indices = [each for each in pointer.operands[1:] if not isinstance(each, Constant)]
            found += [Indexing(call, pointer, index, is_marked) for index in indices]
    return found


@check(NON_UNIFORM_INDEX, over=lambda ctx: ctx.shared(_indexings))
def varying_index_is_marked(ctx: Context, indexing: Indexing) -> None:
    if indexing.is_marked:
        return
    from dxilkit.facts.disagreements import Disagreements

    disagreements = ctx.code.shared(Disagreements)
    if steps := disagreements.on_index(indexing.user, indexing.value):
        handle = ctx.handles.resolve(indexing.handle)
        what = f"the index into {handle.name if handle and handle.name else 'a resource array'}"
        message = f"{what} varies within a wave and is not marked: {chain_text(ctx, disagreements.causes, steps)}"
        is_lost = any(step.instruction in ctx.shared(_marked_values) for step in steps)
        hint = _MARK_LOST + NON_UNIFORM_INDEX.fix if is_lost else ""
        ctx.report(NON_UNIFORM_INDEX, message, hint=hint, at=indexing.handle)


def _marked_values(ctx: Context) -> set[Value]:
    """With what they are made from, since DXC adds an array's first register to the index."""
    marked = {each.value for each in ctx.shared(_indexings) if each.is_marked}
    return marked | {each.operands[0] for each in marked if isinstance(each, Instruction) and each.opcode == "add"}


def group_syncs(ctx: Context) -> list[Call]:
    found = []
    for name in BARRIERS:
        flag = int(BarrierMode.SyncThreadGroup if name == "Barrier" else BarrierSemanticFlag.GroupSync)
        found += [call for call in ctx.index.calls(name) if (int_value(call.operands[-1]) or 0) & flag]
    return found


def _may_be_skipped(ctx: Context, call: Call) -> bool:
    return call.block.index > 0 or ctx.program.entry_of(call.block.function) is None


@check(DIVERGENT_BARRIER, over=group_syncs)
def whole_group_reaches_the_sync(ctx: Context, sync: Call) -> None:
    if not _may_be_skipped(ctx, sync):
        return
    from dxilkit.facts.disagreements import Disagreements

    disagreements = ctx.code.shared(Disagreements)
    if steps := disagreements.on_sync(sync):
        why = chain_text(ctx, disagreements.causes, steps)
        ctx.report(DIVERGENT_BARRIER, f"only part of a group may reach this sync: {why}", at=sync)


def _gradients(ctx: Context) -> list[list[Call]]:
    """All as one subject, since one branch is the cause of many."""
    calls = ctx.index.calls(
        *(name for name in ctx.index.by_operation if "gradient" in operations_by_name()[name].flags)
    )
    return [calls] if calls else []


@check(DIVERGENT_DERIVATIVE, over=_gradients)
def whole_quad_has_the_value(ctx: Context, calls: list[Call]) -> None:
    calls = [call for call in calls if _may_be_skipped(ctx, call)]
    if not calls:
        return
    from dxilkit.facts.disagreements import Disagreements

    disagreements = ctx.code.shared(Disagreements)
    by_branch: dict[Instruction, tuple[str, list[Call]]] = {}
    for call in sorted(calls, key=lambda each: each.index):
        names = [name for name in _COMPARED_OPERANDS if name in operations_by_name()[name_of(call)].positions]
        if found := disagreements.on_derivative(call, [operand(call, name) for name in names]):
            value, steps = found
            if steps[0].instruction not in by_branch:
                what = (
                    f"{name_of(call)} needs {named(ctx, value)} from its whole quad, and part of that may be inactive"
                )
                by_branch[steps[0].instruction] = f"{what}: {chain_text(ctx, disagreements.causes, steps)}", []
            by_branch[steps[0].instruction][1].append(call)
    for message, places in by_branch.values():
        report_once(ctx, DIVERGENT_DERIVATIVE, message, places)
