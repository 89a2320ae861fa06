"""Reads and writes of signature elements, and the outputs that must be written."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.common.phrases import listed
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.dxil.operations import operation_of
from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantInt, Undef, int_value
from dxilkit.spec.enums import InterpolationMode, PrimitiveTopology, SemanticKind, TessellatorDomain
from dxilkit.spec.operations import Operation
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import (
    OP_CONST,
    OP_CONST_RANGE,
    OPERAND_RANGE,
    WRONG_FUNCTION,
    a_stage,
    constant_operand,
    name_of,
    report_once,
    shown,
    symbol,
)
from dxilkit.validation.rules.code.operation_calls import SortedCalls, calls_of, groups_of
from dxilkit.validation.rules.flow import call_roots

NOT_IN_ENTRY = rule(
    "Instr.SignatureOperationNotInEntry",
    summary="Only an entry point or a patch constant function may read inputs and write outputs.",
    why="Signature elements are numbered for each entry point, and any other function has no signature.",
    fix="Inline the function, or pass the values as arguments.",
)
VERTEX_OPERAND = rule(
    "Sm.Operand",
    summary="In a vertex or pixel shader, the vertex operand of LoadInput must be `undef`.",
    why="Those stages see one set of inputs. Only hull, domain and geometry shaders see several vertices.",
    fix="Pass `undef`. In a pixel shader, AttributeAtVertex reads one vertex's value.",
    applies=lambda ctx: any(entry.stage in ("vs", "ps") for entry in ctx.program.entries),
)
COLUMN_PAST_END = rule(
    "Advice.ColumnPastEnd",
    summary="A column should lie within its signature element; DXC lets one more through.",
    why="That column may be packed with a different element, or not exist.",
    fix="Correct the column, which counts from 0 within the element.",
)
EVALUATED_MODE = rule(
    "Instr.EvalInterpolationMode",
    summary="An input that is evaluated at another position must be interpolated.",
    why="A `nointerpolation` input has no plane equation to evaluate.",
    fix="Read it directly, or make it a float input that is interpolated.",
)
EVALUATED_POSITION = rule(
    "Instr.CannotPullPosition",
    summary="SV_Position cannot be evaluated at another position.",
    why="It comes from the rasterizer, not from the interpolators.",
    fix="Pass a copy of the position under another semantic, and evaluate that.",
)
ATTRIBUTE_MODE = rule(
    "Instr.AttributeAtVertexNoInterpolation",
    summary="An input that is read at one vertex must be `nointerpolation`.",
    why="Only then does the hardware keep each vertex's own value.",
    fix="Mark the input `nointerpolation`.",
    since=(1, 1),
)
DOMAIN_LOCATION = rule(
    "Sm.DomainLocationIdxOOB",
    summary="A component of SV_DomainLocation must exist in the shader's domain.",
    why="The tessellator gives two coordinates for a quad, and three for a triangle.",
    fix="Declare it as `float2` for a quad or an isoline, and `float3` for a triangle.",
)
BOTH_COVERAGES = rule(
    "Sm.PSCoverageAndInnerCoverage",
    summary="A pixel shader may read SV_Coverage or SV_InnerCoverage, but not both.",
    why="The rasterizer delivers either one through the same input.",
    fix="Remove one of the two inputs.",
)
UNDEFINED_OUTPUT = rule(
    "Sm.UndefinedOutput",
    summary="Every component of a system value output must be written. Render targets are exempt.",
    why="Fixed-function hardware acts on the whole value.",
    fix="Write all its components, for example by initializing the output struct.",
)
COMPLETE_POSITION = rule(
    "Sm.CompletePosition",
    summary="A shader that outputs SV_Position must write all four of its components.",
    why="Clipping and the perspective divide use x, y, z and w.",
    fix="Write a whole `float4`; w is 1 for a position that is already projected.",
    applies=lambda ctx: any(
        each.kind == SemanticKind.Position for entry in ctx.program.entries for each in entry.outputs.elements
    ),
)

_EVALUATIONS = ("EvalCentroid", "EvalSampleIndex", "EvalSnapped")
_STREAM_OPERATIONS = ("EmitStream", "CutStream", "EmitThenCutStream")
_SIGNATURE_OF = {
    **dict.fromkeys(("LoadInput", "AttributeAtVertex", *_EVALUATIONS), "inputs"),
    **dict.fromkeys(("StoreOutput", "StoreVertexOutput", "LoadOutputControlPoint"), "outputs"),
    **dict.fromkeys(("StorePrimitiveOutput", "StorePatchConstant"), "patch_constants"),
}
_STORES = tuple(name for name in _SIGNATURE_OF if name.startswith("Store"))
_NEED_AN_ENTRY = frozenset(
    (
        *_SIGNATURE_OF,
        *_STREAM_OPERATIONS,
        "DomainLocation",
        "OutputControlPointID",
        "Coverage",
        "InnerCoverage",
        "ViewID",
    )
)
_DOMAIN_COMPONENTS = {TessellatorDomain.IsoLine: 3, TessellatorDomain.Tri: 3, TessellatorDomain.Quad: 2}


class Access(NamedTuple):
    """`element` is None if the call names none."""

    call: Call
    signature: Signature
    element: SignatureElement | None


def _entry_running(ctx: Context, call: Call) -> Entry | None:
    function = call.block.function
    return ctx.program.entry_of(function) or next(iter(ctx.program.hull_entries_of(function)), None)


def _accesses(ctx: Context, *names: str) -> Iterator[Access]:
    for name in filter(ctx.index.by_operation.__contains__, names):
        yield from _accesses_by(ctx, name, calls_of(name)(ctx))


def _accesses_by(ctx: Context, name: str, calls: list[Call]) -> Iterator[Access]:
    for call in calls:
        if name == "StorePatchConstant":
            entries = ctx.program.hull_entries_of(call.block.function)
        else:
            entries = [entry] if (entry := _entry_running(ctx, call)) else []
        for entry in entries:
            signature: Signature = getattr(entry, _SIGNATURE_OF[name])
            number = int_value(call.operands[1])
            exists = number is not None and number < len(signature.elements)
            yield Access(call, signature, signature.elements[number or 0] if exists else None)


@check(NOT_IN_ENTRY, over=groups_of(lambda operation: operation.name in _NEED_AN_ENTRY))
def caller_has_a_signature(ctx: Context, group: tuple[Operation, list[Call]]) -> None:
    operation, calls = group
    strays = [call for call in calls if _entry_running(ctx, call) is None]
    report_once(ctx, NOT_IN_ENTRY, f"{operation.name} is called in a function that is no entry point", strays)


@check(OP_CONST, OP_CONST_RANGE, OPERAND_RANGE, COLUMN_PAST_END, over=lambda ctx: _accesses(ctx, *_SIGNATURE_OF))
def place_exists(ctx: Context, access: Access) -> None:
    call, signature, element = access
    if element is None:
        if (number := constant_operand(ctx, call, 1)) is not None:
            has = f"the {signature.title} signature has {len(signature.elements)}"
            ctx.report(OP_CONST_RANGE, f"{name_of(call)} names element {number}, counting from 0, and {has}", at=call)
        return
    row, column = int_value(call.operands[2]), constant_operand(ctx, call, 3)
    if row is not None and row >= element.rows:
        message = f"{name_of(call)} uses row {row} of {element.label}, whose last is {element.rows - 1}"
        ctx.report(OPERAND_RANGE, message, at=call)
    if column is not None and column >= element.columns:
        message = f"{name_of(call)} uses column {column} of {element.label}, whose last is {element.columns - 1}"
        ctx.report(OPERAND_RANGE if column > element.columns else COLUMN_PAST_END, message, at=call)


@check(VERTEX_OPERAND, OPERAND_RANGE, WRONG_FUNCTION, over=calls_of("LoadInput"))
def vertex_exists(ctx: Context, call: Call) -> None:
    vertex = call.operands[4]
    if isinstance(vertex, Undef) or (entry := _entry_running(ctx, call)) is None:
        return
    counts = {
        "gs": entry.geometry.input_primitive.vertex_count,
        "hs": entry.hull.input_control_points,
        "ds": entry.domain.input_control_points,
    }
    if entry.stage in ("vs", "ps"):
        ctx.report(VERTEX_OPERAND, f"LoadInput names vertex {shown(ctx, call, 4)} in {a_stage(entry.stage)}", at=call)
    elif isinstance(vertex, ConstantInt) and entry.stage not in counts:
        ctx.report(WRONG_FUNCTION, f"LoadInput names a vertex, and {a_stage(entry.stage)} has none", at=call)
    elif isinstance(vertex, ConstantInt) and not 0 <= vertex.signed < counts[entry.stage]:
        message = f"LoadInput names vertex {vertex.signed}, counting from 0, and the shader gets {counts[entry.stage]}"
        ctx.report(OPERAND_RANGE, message, at=call)


@check(EVALUATED_MODE, EVALUATED_POSITION, over=lambda ctx: _accesses(ctx, *_EVALUATIONS))
def input_can_be_evaluated(ctx: Context, access: Access) -> None:
    call, _, element = access
    if element and not InterpolationMode.Linear <= element.interpolation < InterpolationMode.Invalid:
        ctx.report(EVALUATED_MODE, f"{name_of(call)} evaluates {element.label}, which is not interpolated", at=call)
    if element and element.kind == SemanticKind.Position:
        ctx.report(EVALUATED_POSITION, f"{name_of(call)} evaluates {element.label}", at=call)


@check(ATTRIBUTE_MODE, over=lambda ctx: _accesses(ctx, "AttributeAtVertex"))
def attribute_is_kept_per_vertex(ctx: Context, access: Access) -> None:
    call, _, element = access
    if element and element.interpolation != InterpolationMode.Constant:
        message = f"AttributeAtVertex reads {element.label}, whose interpolation is {element.interpolation.label}"
        ctx.report(ATTRIBUTE_MODE, message, at=call)


@check(DOMAIN_LOCATION, OP_CONST, over=calls_of("DomainLocation"))
def domain_has_the_component(ctx: Context, call: Call) -> None:
    component, entry = constant_operand(ctx, call, 1), _entry_running(ctx, call)
    count = _DOMAIN_COMPONENTS.get(entry.domain.domain) if entry else None
    if count is None:
        ctx.leave_unchecked("the shader's domain is not known")
    elif entry and component is not None and component >= count:
        message = f"DomainLocation reads component {component}, and the {entry.domain.domain.label} domain has fewer"
        ctx.report(DOMAIN_LOCATION, message, at=call)


def _called_by_the_entry(ctx: Context) -> set[Function]:
    """In a library, DXC takes every exported function for the entry."""
    entry = ctx.program.entry
    roots = call_roots(ctx.program) if entry is None else filter(None, [entry.function])
    return set(ctx.call_graph.reachable(*roots))


@check(WRONG_FUNCTION, over=calls_of("OutputControlPointID", "LoadOutputControlPoint", "StorePatchConstant"))
def hull_phase_is_right(ctx: Context, call: Call) -> None:
    function, name = call.block.function, name_of(call)
    if _entry_running(ctx, call) is None:
        return
    is_entry = ctx.program.entry_of(function) is not None
    if name == "OutputControlPointID":
        is_right, home = is_entry, "a hull shader's main function"
    else:
        is_right = not is_entry if name == "StorePatchConstant" else function not in ctx.shared(_called_by_the_entry)
        home = "a patch constant function"
    if not is_right and not is_entry and name == "LoadOutputControlPoint" and ctx.program.is_library:
        message = f"{name} is called in {symbol(function)}, which the library exports or calls from an export"
        hint = "DXC then refuses it even in a patch constant function. Make that internal, or compile as a hull shader."
        ctx.report(WRONG_FUNCTION, message, hint=hint, at=call)
    elif not is_right:
        ctx.report(WRONG_FUNCTION, f"{name} is called in {symbol(function)}, and belongs in {home}", at=call)


@check(OP_CONST, OPERAND_RANGE, over=calls_of(*_STREAM_OPERATIONS))
def stream_is_declared(ctx: Context, call: Call) -> None:
    entry = _entry_running(ctx, call)
    if entry is None or (stream := constant_operand(ctx, call, 1)) is None:
        return
    declared = [number for number in range(4) if entry.geometry.stream_mask >> number & 1]
    if entry.geometry.topology == PrimitiveTopology.Undefined:
        ctx.leave_unchecked("the shader's streams have no topology")
    elif stream not in declared:
        has = listed([f"stream {number}" for number in declared]) or "none"
        ctx.report(OPERAND_RANGE, f"{name_of(call)} uses stream {stream}, and the shader declares {has}", at=call)


def _coverage_readers(ctx: Context) -> list[dict[str, Call]]:
    by_entry: dict[Entry, dict[str, Call]] = {}
    for call in calls_of("Coverage", "InnerCoverage")(ctx):
        if entry := _entry_running(ctx, call):
            by_entry.setdefault(entry, {}).setdefault(name_of(call), call)
    return list(by_entry.values())


@check(BOTH_COVERAGES, over=_coverage_readers)
def one_coverage_is_read(ctx: Context, calls: dict[str, Call]) -> None:
    if len(calls) > 1:
        ctx.report(BOTH_COVERAGES, "the shader reads both SV_Coverage and SV_InnerCoverage", at=calls["InnerCoverage"])


class _Writes:
    """`columns` has a mask for each element. What a refused store was meant to write is `in_doubt`."""

    def __init__(self, ctx: Context) -> None:
        self.columns: dict[SignatureElement, int] = {}
        self.in_doubt: set[SignatureElement | Signature] = set()
        usable = ctx.shared(SortedCalls).usable
        for name in _STORES:
            sound = set(usable.get(name, ()))
            for call, signature, element in _accesses_by(ctx, name, ctx.index.calls(name)):
                column = int_value(call.operands[3])
                if element is None or column is None or column > element.columns or call not in sound:
                    self.in_doubt.add(element or signature)
                else:
                    self.columns[element] = self.columns.get(element, 0) | 1 << min(column, 31)
        if any((found := operation_of(call)) and found.name in _STORES for call in ctx.index.malformed):
            self.in_doubt.update(signature for entry in ctx.program.entries for signature in entry.signatures)


def _written_signature(entry: Entry) -> Signature:
    return entry.patch_constants if entry.stage == "hs" else entry.outputs


def _system_outputs(ctx: Context) -> list[tuple[Entry, SignatureElement]]:
    return [
        (entry, element)
        for entry in ctx.program.entries
        for element in _written_signature(entry).elements
        if element.kind not in (SemanticKind.Arbitrary, SemanticKind.Target)
    ]


@check(UNDEFINED_OUTPUT, COMPLETE_POSITION, over=_system_outputs)
def system_value_is_written(ctx: Context, output: tuple[Entry, SignatureElement]) -> None:
    entry, element = output
    writes = ctx.shared(_Writes)
    if not writes.in_doubt.isdisjoint((element, _written_signature(entry))):
        ctx.leave_unchecked("a store to an output is itself wrong")
        return
    mask, columns = writes.columns.get(element, 0), min(element.columns, 31)
    if mask != (1 << columns) - 1:
        message = f"{entry.name} {_shortfall(mask, columns)} of {element.label}"
        ctx.report(UNDEFINED_OUTPUT, message, at=entry.function)
    has_stream = (
        entry.geometry.stream_mask >> min(element.stream, 31) & 1 if entry.stage == "gs" else not element.stream
    )
    if element.kind == SemanticKind.Position and entry.stage != "hs" and has_stream and mask != 0xF:
        message = f"the position is incomplete: {entry.name} {_shortfall(mask, 4)} of {element.label}"
        ctx.report(COMPLETE_POSITION, message, at=entry.function)


def _shortfall(mask: int, columns: int) -> str:
    missing = [name for bit, name in enumerate("xyzw"[:columns]) if not mask >> bit & 1]
    return f"never writes {listed(missing)}" if missing else "writes past the last column"
