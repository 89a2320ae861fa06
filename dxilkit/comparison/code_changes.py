"""What changed in the functions and globals."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterator

from dxilkit.analysis.cfg import ControlFlow
from dxilkit.common.phrases import counted
from dxilkit.comparison.alignment import Alignment, Line, Shapes, align
from dxilkit.comparison.buffer_changes import MovedReads
from dxilkit.comparison.change import Change, changed, changes_between, pair_up
from dxilkit.comparison.handle_making import HANDLE_OPERATIONS, HandleMaking
from dxilkit.comparison.resources import ResourcePairs
from dxilkit.dxil.code import Code
from dxilkit.dxil.instruction_kinds import operation_counts
from dxilkit.facts.costs import Cost, total_cost
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.names import encode

_LONGEST_VALUE = 120


def align_functions(
    before: Code, after: Code, handles: tuple[HandleMaking, HandleMaking], resources: ResourcePairs
) -> list[Alignment]:
    """By name; a shader's one entry point is paired even if it was renamed."""
    entries = {code.program.entry.function for code in (before, after) if code.program.entry}
    pairs = pair_up(
        before.module.definitions,
        after.module.definitions,
        lambda function: function in entries or None,
        lambda function: function.name,
    )
    numbers: dict[Hashable, int] = {}
    shapes = (Shapes(before, handles[0], numbers, resources), Shapes(after, handles[1], numbers, resources))
    alignments = []
    for old, new in pairs:
        choices = [align(old, new, shapes)]
        if old and new and not choices[0].is_same:
            order = _order_like(before.control_flow(old), after.control_flow(new))
            if order != sorted(order):
                choices.append(align(old, new, shapes, [new.blocks[index] for index in order]))
        alignments.append(min(choices, key=lambda alignment: alignment.changed_lines))
    return alignments


def _order_like(old: ControlFlow, new: ControlFlow) -> list[int]:
    """The new blocks in the order of the old ones, if the graphs are the same and all is reachable; else none."""
    olds, news = old.dominators.walk.preorder, new.dominators.walk.preorder
    if _graph(old) != _graph(new) or len(olds) < len(old.successors) or len(news) < len(new.successors):
        return []
    return [block for _, block in sorted(zip(olds, news, strict=True))]


def _graph(flow: ControlFlow) -> list[list[int]]:
    """Numbered by a walk from the entry, so that the order of the blocks does not matter."""
    walk = flow.dominators.walk
    return [[walk.number[target] for target in flow.successors[block]] for block in walk.preorder]


def code_changes(before: Code, after: Code, alignments: list[Alignment], moves: MovedReads) -> Iterator[Change]:
    for alignment in alignments:
        old, new, name = alignment.before, alignment.after, alignment.name
        sizes = _size(old, [row.before for row in alignment.rows]), _size(new, [row.after for row in alignment.rows])
        if old is None or new is None:
            yield changed("code", name, *sizes)
            continue
        if not alignment.is_same:
            causes = [moves.cause_of(row.before, row.after) for row in alignment.rows if not row.is_same]
            following = sum(cause is not None for cause in causes)
            because = (
                f"; {'all' if all(causes) else f'{following:,}'} of them only follow fields that moved"
                if following
                else ""
            )
            cause = causes[0] if all(causes) else None
            yield Change("code", name, *sizes, f"{name} has {_edits(alignment)}{because}", cause)
        yield from changes_between("code", *({f"the declaration of {name}": _declaration(each)} for each in (old, new)))
        yield from _flow_changes(name, (before, old), (after, new))
    yield from changes_between("globals", _globals(before), _globals(after))
    yield from _operation_changes(before, after)


def _size(function: Function | None, lines: list[Line | None]) -> str | None:
    return counted(sum(isinstance(line, Instruction) for line in lines), "instruction") if function else None


def _edits(alignment: Alignment) -> str:
    edits = Counter(
        "added" if row.before is None else "removed" if row.after is None else "changed"
        for row in alignment.rows
        if not row.is_same
    )
    return ", ".join(
        f"{counted(edits[kind], 'line')} {kind}" for kind in ("changed", "added", "removed") if edits[kind]
    )


def _declaration(function: Function) -> str:
    words = sorted(
        each.name if each.value is None else f"{each.name}={each.value}" for each in function.attributes.function
    )
    return " ".join([function.linkage, str(function.value_type), *words])


def _flow_changes(name: str, *sides: tuple[Code, Function]) -> Iterator[Change]:
    flows = [code.control_flow(function) for code, function in sides]
    old, new = (
        f"{counted(len(flow.successors), 'block')}, {counted(sum(map(len, flow.successors)), 'edge')}, "
        f"{counted(len(flow.loops), 'loop')}"
        for flow in flows
    )
    if old != new:
        yield Change("control flow", name, old, new, f"{name} had {old} and now has {new}")
    elif _graph(flows[0]) != _graph(flows[1]):
        yield Change(
            "control flow", name, old, f"{new}, joined otherwise", f"the blocks of {name} are joined otherwise"
        )


def _globals(code: Code) -> dict[str, str]:
    found = {}
    # A resource's symbol stays only in debug modules and libraries; the bindings cover it.
    symbols = {resource.symbol for resource in code.program.resources}
    for variable in (each for each in code.module.globals if each not in symbols):
        initial = "" if variable.initializer is None else f" = {code.printer.value(variable.initializer)}"
        space = f" addrspace({variable.type.address_space})" if variable.type.address_space else ""
        text = f"{variable.linkage}{space} {code.printer.type(variable.value_type)}{initial}"
        if len(text) > _LONGEST_VALUE:
            text = f"{text[:_LONGEST_VALUE]}\u2026 (hash {hashlib.sha256(encode(text)).hexdigest()[:8]})"
        found[variable.name] = text
    return found


def _operation_changes(before: Code, after: Code) -> Iterator[Change]:
    old, new = (
        Counter({name: times for (name, _), times in operation_counts(code).items()}) for code in (before, after)
    )
    for name in sorted(old | new, key=lambda name: (-abs(old[name] - new[name]), name)):
        if old[name] != new[name] and name not in HANDLE_OPERATIONS:
            summary = f"{name} went from {old[name]:,} to {new[name]:,}"
            yield Change("operations", name, str(old[name]), str(new[name]), summary)


def cost_changes(before: Code, after: Code) -> Iterator[Change]:
    for name, old, new in zip(Cost._fields, total_cost(before), total_cost(after), strict=True):
        if old is not None and new is not None and old != new:
            yield Change("costs", name, str(old), str(new), f"{name} went from {old:,} to {new:,} ({new - old:+,})")
