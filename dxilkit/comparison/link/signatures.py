"""The problems among two stages' connections, each cause told once with what follows from it."""

from collections.abc import Iterator
from itertools import groupby

from dxilkit.common.phrases import first_few
from dxilkit.comparison.link.connections import GENERATED, LINKED, MISSING, UNUSED, Connection
from dxilkit.comparison.link.problem import Problem, advice, error
from dxilkit.dxil.model import Program
from dxilkit.dxil.wording import mask_letters
from dxilkit.spec.enums import InterpolationMode, SemanticKind
from dxilkit.spec.shader_models import validator_at_least

_MOST_NAMED = 6
_SAME_STRUCT = (
    "Elements are packed in the order declared: use one struct in both stages, or drop only its last members."
)
_RULES_AND_HINTS = {
    MISSING: ("Link.MissingInput", "Output it, or correct its name or index."),
    "type": ("Link.InputType", "Declare it with one type in both stages."),
}


def signature_problems(producer: Program, consumer: Program, connections: list[Connection]) -> Iterator[Problem]:
    for _, own in groupby(connections, key=lambda connection: connection.signature):
        yield from _mismatches(list(own))
    # Earlier validators do not record which components the code touches.
    if all(validator_at_least(program.validator_version, (1, 5)) for program in (producer, consumer)):
        yield from filter(None, map(_never_written, connections))
    if consumer.stage == "ps":
        yield from _rasterizer_problems(f"{producer.stage}", connections)


def _mismatches(connections: list[Connection]) -> Iterator[Problem]:
    moved = [each for each in connections if _is_moved(each)]
    causes = sorted((each for each in connections if _may_move(each, moved)), key=lambda each: each.slot.element.index)
    told = causes[:1] + moved if causes else []
    if causes:
        cause, *others = causes
        results = [each for each in moved if each is not cause]
        reasons = [_reason(cause), *(_reason(each) for each in others if not each.problem)]
        names = first_few([each.slot.label for each in results or moved], _MOST_NAMED)
        message = f"{first_few(reasons, _MOST_NAMED)}; that moves {names}: {moved[0].problem}"
        yield _problem(cause, message)
    yield from (_problem(each, each.problem) for each in connections if each.problem and each not in told)


def _is_moved(connection: Connection) -> bool:
    output, taken = connection.output, connection.input
    if output is None or taken is None or connection.status not in ("register", "mask"):
        return False
    return (output.register, output.element.start_column) != (taken.register, taken.element.start_column)


def _may_move(connection: Connection, moved: list[Connection]) -> bool:
    """Whether the two stages declare it differently, and no later than something that moved."""
    if not _reason(connection) or connection.slot.register is None:
        return False
    sides = [each.input if connection.input else each.output for each in moved]
    return any(side and connection.slot.element.index <= side.element.index for side in sides)


def _reason(connection: Connection) -> str:
    """How the two declarations differ, apart from where they were packed; "" if they do not."""
    producer, consumer, _, output, taken, status, problem = connection
    label = connection.slot.label
    if status == UNUSED:
        return f"the {consumer} leaves out {label}, which the {producer} outputs"
    if status == GENERATED:
        return f"the {consumer} declares {label}, which the system generates, ahead of other inputs"
    if output is None or taken is None or status == "type":
        return problem
    if output.element.columns != taken.element.columns:
        given, wanted = output.element.type_name(), taken.element.type_name()
        return f"{label} is a {given} in the {producer} and a {wanted} in the {consumer}"
    modes = output.element.interpolation, taken.element.interpolation
    if modes[0] != modes[1] and InterpolationMode.Undefined not in modes:
        return f"{label} is {modes[0].hlsl_name} in the {producer} and {modes[1].hlsl_name} in the {consumer}"
    return ""


def _problem(connection: Connection, message: str) -> Problem:
    rule, hint = _RULES_AND_HINTS.get(connection.status, ("Link.InputPlace", _SAME_STRUCT))
    return error(rule, f"{connection.producer}, {connection.consumer}", connection.slot.label, message, hint)


def _never_written(connection: Connection) -> Problem | None:
    producer, consumer, _, output, taken, status, _ = connection
    if output is None or taken is None or status != LINKED:
        return None
    unwritten = mask_letters(taken.element.usage_mask & ~output.element.usage_mask)
    # One mask stands for all the rows of an array, so it does not tell which of them are read.
    if not unwritten or taken.element.rows != output.element.rows or taken.index_ != taken.element.semantic_index:
        return None
    message = f"the {consumer} reads {taken.label}.{unwritten}, which the {producer} declares but never writes"
    return error("Link.NeverWritten", f"{producer}, {consumer}", taken.label, message, "Give it a value.")


def _rasterizer_problems(producer: str, connections: list[Connection]) -> Iterator[Problem]:
    stages = f"{producer}, ps"
    # If the pixel shader takes it, a missing position is among the mismatches.
    if not any(each.slot.element.kind == SemanticKind.Position for each in connections):
        message = f"the {producer} feeds the rasterizer, but does not output SV_Position"
        yield error("Link.NoPosition", stages, "SV_Position", message, "Output it from the last stage before the ps.")
    if stream := next((each.output.element.stream for each in connections if each.output), 0):
        message = f"the ps fits stream {stream} of the {producer}, but stream 0 is rasterized by default"
        hint = f"Set `RasterizedStream` to {stream} in the pipeline's stream output description."
        yield advice("Link.RasterizedStream", stages, f"stream {stream}", message, hint)
