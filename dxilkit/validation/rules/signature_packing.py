"""How the elements of a signature share its rows."""

from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.dxil.signature_rows import ROW_COUNT, ROW_WIDTH, Clash, Conflict, SignatureRows
from dxilkit.spec.enums import SemanticKind, SigPointKind
from dxilkit.spec.semantics import takes_rows
from dxilkit.validation.context import Context
from dxilkit.validation.declared import Element, EntrySignature, all_signatures
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.rules.system_values import by_stream

SEMANTIC_OVERLAP = rule(
    "Meta.NoSemanticOverlap",
    summary="A semantic name and index appear once in a signature, whatever their case.",
    why="Stages are linked by name and index. An array or a matrix takes one index for each of its rows.",
    fix="Give one of the elements another index or name.",
)
OUT_OF_RANGE = rule(
    "Meta.SignatureOutOfRange",
    summary="Every element lies within the signature's 32 rows of four components.",
    why="Those are all the registers that there are between two stages.",
    fix="Pass fewer values, pack them more tightly (-pack-optimized), or correct the element's place.",
)
OVERLAP = rule(
    "Meta.SignatureOverlap",
    summary="No two elements share a component of a row.",
    why="Writing one would overwrite the other.",
    fix="Move one element to free components.",
)
INDEX_CONFLICT = rule(
    "Meta.SignatureIndexConflict",
    summary="An array shares rows with no system value, and stays within the rows of a tessellation factor.",
    why="Indexing treats a range of rows as plain memory, while hardware keeps system values apart from it.",
    fix="Move the array or the system value to rows of its own.",
)
ROW_INTERPOLATION = rule(
    "Meta.InterpModeInOneRow",
    summary="The elements of one row have the same interpolation mode.",
    why="The rasterizer interpolates a whole row at a time.",
    fix="Move one element to another row, or give both the same mode.",
)
ROW_WIDTHS = rule(
    "Meta.SignatureDataWidth",
    summary="The elements of one row have components of the same width.",
    why="A row is either four 16-bit or four 32-bit components.",
    fix="Put 16-bit and 32-bit elements in separate rows.",
)
COMPONENT_ORDER = rule(
    "Meta.SignatureIllegalComponentOrder",
    summary="Within a row, ordinary values come first, then system values, then those that hardware generates.",
    why="Hardware appends its own values after the ones that the previous stage wrote.",
    fix="Swap the two elements' columns.",
)
VIEW_ID_SLOT = rule(
    "Sm.ViewIDNeedsSlot",
    summary="A pixel shader that reads SV_ViewID leaves one of its 32 input rows empty.",
    why="On hardware without view instancing, the runtime passes the view id as one more input.",
    fix="Remove inputs, or pack them more tightly, until a row is free.",
)

_RULE_OF_CLASH = {
    Clash.OUT_OF_RANGE: OUT_OF_RANGE,
    Clash.INDEXING: INDEX_CONFLICT,
    Clash.INTERPOLATION: ROW_INTERPOLATION,
    Clash.WIDTH: ROW_WIDTHS,
    Clash.OVERLAP: OVERLAP,
    Clash.ORDER: COMPONENT_ORDER,
}
_KNOWN_KINDS = frozenset(SemanticKind)
_BOUNDS = f"outside rows 0 to {ROW_COUNT - 1} and columns x to w"


@check(SEMANTIC_OVERLAP, *_RULE_OF_CLASH.values(), over=all_signatures, needs=Needs.METADATA)
def packing(ctx: Context, found: EntrySignature) -> None:
    for group in by_stream(ctx, found, _KNOWN_KINDS):
        rows = SignatureRows(ctx.program.uses_min_precision)
        owners: dict[tuple[str, int], SignatureElement] = {}
        for element in group:
            subject = Element(*found, element)
            if not _claim_semantics(ctx, subject, owners):
                ctx.leave_unchecked("an element repeats another's semantic")
                continue
            if _is_packed(element):
                if conflict := rows.conflict(element):
                    message = f"{subject} is in {element.place}, {_describe(element, conflict, rows)}"
                    ctx.report(_RULE_OF_CLASH[conflict.clash], message, at=subject.declaration)
                else:
                    rows.place(element)
            elif element.columns + (element.start_column if element.is_allocated else 0) > ROW_WIDTH:
                ctx.report(OUT_OF_RANGE, f"{subject} runs past the fourth component of a row", at=subject.declaration)


def _is_packed(element: SignatureElement) -> bool:
    """Render targets have rules of their own."""
    return element.is_allocated and takes_rows(element.interpretation) and element.kind != SemanticKind.Target


def _claim_semantics(ctx: Context, subject: Element, owners: dict[tuple[str, int], SignatureElement]) -> bool:
    element = subject.element
    claims = [(element.canonical_name, index) for index in element.semantic_indices]
    if element.kind == SemanticKind.Target and 0 <= element.start_row <= 8 - element.rows:
        claims += [("render target ", element.start_row + row) for row in range(element.rows)]
    for name, index in claims:
        if earlier := owners.get((name.upper(), index)):
            message = f"{subject} takes {name}{index}, which element {earlier.index} ('{earlier.label}') already has"
            ctx.report(SEMANTIC_OVERLAP, message, at=subject.declaration)
            return False
        owners[name.upper(), index] = element
    return True


def _describe(element: SignatureElement, conflict: Conflict, rows: SignatureRows) -> str:
    other = conflict.other
    if other is None:
        return _BOUNDS
    neighbour = f"'{other.label}' in {other.place}"
    match conflict.clash:
        case Clash.INTERPOLATION:
            own, others = (each.interpolation.hlsl_name or "undefined" for each in (element, other))
            return f"with {own} interpolation, beside {neighbour} with {others}"
        case Clash.WIDTH:
            return (
                f"with {rows.width_of(element)}-bit components, beside {neighbour} with {rows.width_of(other)}-bit ones"
            )
        case Clash.OVERLAP:
            return f"which overlaps {neighbour}"
        case Clash.ORDER:
            return f"but must come {'after' if element.start_column < other.start_column else 'before'} {neighbour}"
        case _:
            return f"but cannot share row {conflict.row} with {neighbour}"


def _inputs_with_view_id(ctx: Context) -> list[EntrySignature]:
    if ctx.program.stage != "ps":
        return []
    readers = {call.block.function for call in ctx.index.calls("ViewID")}
    signatures = ctx.shared(all_signatures)
    return [each for each in signatures if each.signature.point == SigPointKind.PSIn and each.entry.function in readers]


@check(VIEW_ID_SLOT, over=_inputs_with_view_id)
def room_for_view_id(ctx: Context, found: EntrySignature) -> None:
    rows = SignatureRows(ctx.program.uses_min_precision)
    for element in found.signature.elements:
        if _is_packed(element) and rows.conflict(element) is None:
            rows.place(element)
    if not rows.has_empty_row:
        message = f"{found.entry.title} reads SV_ViewID, but its inputs are in all {ROW_COUNT} rows"
        ctx.report(VIEW_ID_SLOT, message, at=next(iter(ctx.index.calls("ViewID"))))
