"""What the branches on the way to a block have established, as `lane < span` inside an `if`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeAlias

from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.code import Code
from dxilkit.facts.arithmetic import opposite
from dxilkit.facts.dependences import is_branch
from dxilkit.ir.instructions import BasicBlock, Compare, Instruction, Terminator
from dxilkit.ir.types import I1
from dxilkit.ir.values import Argument, Value, int_value

# Only the nearest are kept, which keeps the work linear.
_MOST_GUARDS = 32
_MOST_LIMITS_PER_VALUE = 4
_MOST_PARTS_OF_A_CONDITION = 16
_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


class Guard(NamedTuple):
    """A branch, and the way that it went."""

    branch: Terminator
    target: BasicBlock

    @property
    def condition(self) -> Value:
        return self.branch.operands[0]

    @property
    def truth(self) -> bool | None:
        """None for a switch."""
        return self.target is self.branch.targets[0] if self.branch.opcode == "br" else None


class Limit(NamedTuple):
    """The value that this is about compares so with `other`."""

    predicate: str
    other: Value


Limits: TypeAlias = Mapping[Value, tuple[Limit, ...]]


@dataclass(frozen=True, eq=False)
class Guarded:
    """The guards are outermost first."""

    guards: tuple[Guard, ...]
    limits: Limits

    def after(self, guard: Guard) -> "Guarded":
        return Guarded((*self.guards[1 - _MOST_GUARDS :], guard), with_limits(self.limits, _limits_of(guard)))


class Guards(Analysis[BasicBlock, Guarded]):
    def __init__(self, code: Code) -> None:
        super().__init__()
        self._code = code

    def inputs(self, node: BasicBlock) -> Sequence[BasicBlock]:
        above = self._code.control_flow(node.function).dominators.immediate[node.index] if node.index else None
        return () if above is None else (node.function.blocks[above],)

    def transfer(self, node: BasicBlock, inputs: Sequence[BasicBlock]) -> Guarded:
        if not inputs:
            return Guarded((), {})
        flow = self._code.control_flow(node.function)
        ways_in = sum(not flow.is_back_edge(source, node.index) for source in flow.predecessors[node.index])
        return self.on_edge(inputs[0], node) if ways_in == 1 else self.known[inputs[0]]

    def on_edge(self, source: BasicBlock, target: BasicBlock) -> Guarded:
        branch = source.instructions[-1]
        if isinstance(branch, Terminator) and branch.opcode in ("br", "switch") and is_branch(branch):
            return self.of(source).after(Guard(branch, target))
        return self.of(source)


def with_limits(limits: Limits, added: Iterator[tuple[Value, Limit]]) -> Limits:
    found = dict(limits)
    for value, limit in added:
        if isinstance(value, Instruction | Argument):
            found[value] = (*found.pop(value, ())[1 - _MOST_LIMITS_PER_VALUE :], limit)
    return dict(islice(found.items(), max(len(found) - _MOST_GUARDS, 0), None))


def _limits_of(guard: Guard) -> Iterator[tuple[Value, Limit]]:
    if guard.truth is not None:
        yield from limits_when(guard.condition, guard.truth)
    elif len(guard.branch.targets) <= _MOST_GUARDS and guard.branch.targets.count(guard.target) == 1:
        case = guard.branch.targets.index(guard.target)
        if case:
            yield guard.condition, Limit("eq", guard.branch.operands[case])


def limits_when(condition: Value, truth: bool) -> Iterator[tuple[Value, Limit]]:
    for part, is_true in parts_of(condition, truth):
        if isinstance(part, Compare) and (predicate := part.predicate if is_true else opposite(part)):
            left, right = part.operands
            yield left, Limit(predicate, right)
            yield right, Limit(predicate[:-2] + _MIRRORED.get(predicate[-2:], predicate[-2:]), left)


def parts_of(condition: Value, truth: bool) -> list[tuple[Value, bool]]:
    """Each condition whose truth follows from this one's, as both sides of an `and` that holds."""
    parts = [(condition, truth)]
    for part, is_true in parts:
        if len(parts) < _MOST_PARTS_OF_A_CONDITION and isinstance(part, Instruction) and part.type is I1:
            if part.opcode == ("and" if is_true else "or"):
                parts += [(operand, is_true) for operand in part.operands]
            elif inner := _wrapped_condition(part):
                parts.append((inner[0], is_true == inner[1]))
    return parts


def _wrapped_condition(part: Instruction) -> tuple[Value, bool] | None:
    """The condition that this only repeats (True) or negates (False). Unoptimized code has many such."""
    number = int_value(part.operands[1]) if len(part.operands) == 2 else None
    if part.opcode == "xor" and number == 1:
        return part.operands[0], False
    if not isinstance(part, Compare) or number != 0 or part.predicate not in ("eq", "ne"):
        return None
    inner = part.operands[0]
    inner = inner.operands[0] if isinstance(inner, Instruction) and inner.opcode == "zext" else inner
    return (inner, part.predicate == "ne") if inner.type is I1 else None
