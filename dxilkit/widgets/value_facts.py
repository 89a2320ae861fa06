"""For the inspector: how uniform a value or block is and why, and the value's range."""

from dxilkit.dxil.operations import operation_of
from dxilkit.facts.causes import Causes, Step
from dxilkit.facts.levels import Level
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.scope import Scope
from dxilkit.facts.uniformity import Uniformity
from dxilkit.ir.instructions import BasicBlock, Instruction, Terminator
from dxilkit.ir.types import I1, VOID
from dxilkit.views.html import Html, badge, muted, tag
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.links import link_to, name_of

_FIRST_STEPS, _LAST_STEPS = 2, 3
_AGREEING = {
    Level.CONSTANT: "constant",
    Level.DISPATCH: "uniform",
    Level.GROUP: "uniform in a group",
    Level.WAVE: "uniform in a wave",
}


def uniformity_html(references: CrossReferences, subject: Instruction | BasicBlock) -> Html | None:
    """Of a value, of a branch's choice, or of whether a block runs. None for anything else, and in damaged code."""
    shown = references.content.shown_code
    block = subject.block if isinstance(subject, Instruction) else subject
    is_choice = isinstance(subject, Terminator) and len(subject.targets) > 1
    if (subject.type is VOID and not is_choice) or block.function not in shown.shared(Scope).intact:
        return None
    level = shown.shared(Uniformity).of(subject)
    if isinstance(subject, BasicBlock) and level <= Level.DISPATCH:
        return None
    word = _AGREEING.get(level, "varying" if subject.type is not VOID and subject is not block else "divergent")
    steps = shown.shared(Causes).chain(subject) if level > Level.DISPATCH else []
    bounds = _range_text(*shown.shared(Ranges).bounds(subject)) if isinstance(subject, Instruction) else ""
    if subject.type is I1 and bounds == "0 to 1":
        bounds = ""
    badges = [badge(word, "plain" if level in _AGREEING else "warn"), " ", [badge(bounds), " "] if bounds else None]
    return tag("div", badges, _chain(references, steps))


def _range_text(low: float | None, high: float | None) -> str:
    first, last = (f"{end:.7g}" if isinstance(end, float) else str(end) for end in (low, high))
    if low is None:
        return "" if high is None else f"at most {last}"
    if high is None:
        return f"at least {first}"
    return f"always {first}" if low == high else f"{first} to {last}"


def _chain(references: CrossReferences, steps: list[Step]) -> list[object]:
    def worded(step: Step) -> list[object]:
        name = link_to(references, step.instruction, _step_name(references, step.instruction))
        return [name, " " if step is steps[0] else ", which ", step.reason, " "]

    skipped = len(steps) - _FIRST_STEPS - _LAST_STEPS
    if skipped < 2:
        return list(map(worded, steps))
    gap = muted(f"\u2026 {skipped:,} steps \u2026 ")
    return [*map(worded, steps[:_FIRST_STEPS]), gap, *map(worded, steps[-_LAST_STEPS:])]


def _step_name(references: CrossReferences, instruction: Instruction) -> str:
    if instruction.type is not VOID:
        return name_of(references, instruction)
    operation = operation_of(instruction)
    return f"{operation.name if operation else instruction.opcode} in {name_of(references, instruction.block)}"
