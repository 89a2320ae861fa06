"""Changes of code that are small in a listing and large in effect: lost marks, and side effects that moved."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator

from dxilkit.analysis.cfg import ControlFlow
from dxilkit.common.phrases import counted
from dxilkit.comparison.alignment import Alignment, name_of
from dxilkit.comparison.change import Change
from dxilkit.comparison.handle_making import HandleMaking
from dxilkit.comparison.resources import ResourcePairs
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import OUTPUT_STORES, PATCH_STORES, complete_operation_of, operand
from dxilkit.dxil.precision import is_precise
from dxilkit.ir.instructions import Instruction, MemoryAccess
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.values import int_value

_ALWAYS, _CONDITIONAL = "unconditional", "conditional"


def non_uniform_changes(handles: tuple[HandleMaking, HandleMaking], resources: ResourcePairs) -> Iterator[Change]:
    old, new = (_dynamic_indices(each, resources) for each in handles)
    for name in dict.fromkeys(name for name, _ in old):
        marked, unmarked = (new[name, mark] - old[name, mark] for mark in (True, False))
        if marked * unmarked < 0:
            counts = [f"{own[name, True]} of {own[name, True] + own[name, False]}" for own in (old, new)]
            summary = (
                f"the index into {name} {'lost' if marked < 0 else 'gained'} NonUniformResourceIndex: "
                f"{counts[0]} dynamic indices had it, and {counts[1]} have"
            )
            yield Change("marks", name, f"{counts[0]} non-uniform", f"{counts[1]} non-uniform", summary)


def _dynamic_indices(handles: HandleMaking, resources: ResourcePairs) -> Counter[tuple[str, bool]]:
    code, made = handles.code, handles.made.values()
    found = Counter((resources.labels[each.resource], each.is_non_uniform) for each in made if each.dynamic_index)
    for call in code.index.calls("CreateHandleFromHeap"):
        if int_value(operand(call, "index")) is None:
            mark = bool(int_value(operand(call, "nonUniformIndex")))
            found[resources.label_of(code.handles.resolve(call)), mark] += 1
    return found


def precise_changes(alignment: Alignment) -> Iterator[Change]:
    """Fewer precise operations alone are no loss, since the arithmetic may be gone with its mark."""
    sides = [[row.before for row in alignment.rows], [row.after for row in alignment.rows]]
    old, new = (
        Counter((name_of(line), is_precise(line)) for line in side if isinstance(line, Instruction)) for side in sides
    )
    totals = [sum(times for (_, mark), times in own.items() if mark) for own in (old, new)]
    is_lost = totals[1] < totals[0]
    shrunk, grown = (new, old) if is_lost else (old, new)
    has_flipped = any(
        grown[name, True] > shrunk[name, True] and grown[name, False] < shrunk[name, False] for name, _ in grown
    )
    if totals[0] != totals[1] and (has_flipped or 0 in totals):
        counts = [counted(total, "precise operation") for total in totals]
        summary = (
            f"{alignment.name} {'lost' if is_lost else 'gained'} precise: it had {counts[0]} and has {totals[1]:,}"
        )
        yield Change("marks", alignment.name, counts[0], counts[1], summary)


def effect_changes(before: Code, after: Code, alignment: Alignment, resources: ResourcePairs) -> Iterator[Change]:
    assert alignment.before and alignment.after
    old, new = _Effects(before, alignment.before, resources), _Effects(after, alignment.after, resources)
    where = f" in {alignment.name}" if before.program.is_library or after.program.is_library else ""
    for key in {**old.blocks, **new.blocks}:
        action, target = key
        subject = f"{action} {target}".strip() + where
        states = old.state(key), new.state(key)
        if None in states:
            # What one shader does not declare at all is among the bindings, signatures or globals.
            if not target or target in old.targets & new.targets:
                yield Change("side effects", subject, *states, f"{subject} is {'gone' if states[0] else 'new'}")
        elif states[0] != states[1]:
            yield Change("side effects", subject, *states, f"{subject} was {states[0]} and is now {states[1]}")
        else:
            yield from _deepened(subject, old.conditions(key), new.conditions(key))


def _deepened(subject: str, old: list[int], new: list[int]) -> Iterator[Change]:
    moved = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    if moved and len(old) == len(new):
        was, now = (f"under {counted(depth, 'condition')}" if depth else _ALWAYS for depth in moved[0])
        some = f", in {len(moved):,} of {len(old):,} places," if len(moved) < len(old) else ""
        direction = "more" if moved[0][1] > moved[0][0] else "less"
        summary = f"{subject}{some} became {direction} conditional: it was {was} and is now {now}"
        yield Change("side effects", subject, was, now, summary)


class _Effects:
    """The blocks in which a function has each side effect, keyed by what it does and to what."""

    def __init__(self, code: Code, function: Function, resources: ResourcePairs) -> None:
        self._code, self._resources = code, resources
        self._flow = code.control_flow(function)
        program = code.program
        self._entry = program.entry or program.entry_of(function) or next(iter(program.hull_entries_of(function)), None)
        signatures = (self._entry.outputs, self._entry.patch_constants) if self._entry else ()
        self.targets = {
            *(resources.labels[each] for each in program.resources),
            *(demangle(each.name) for each in code.module.globals),
            *(element.label for signature in signatures for element in signature.elements),
        }
        self.blocks: dict[tuple[str, str], list[int]] = defaultdict(list)
        for instruction in function.instructions:
            if (key := self._effect_of(instruction)) and self._flow.is_reachable(instruction.block.index):
                self.blocks[key].append(instruction.block.index)
        self._depths = _condition_depths(self._flow)

    def conditions(self, key: tuple[str, str]) -> list[int]:
        return sorted(self._depths[block] for block in self.blocks[key])

    def state(self, key: tuple[str, str]) -> str | None:
        """It is conditional if some path through the function avoids it."""
        if key not in self.blocks:
            return None
        seen = set(self.blocks[key])
        pending = [] if 0 in seen else [0]
        for block in pending:
            if not self._flow.successors[block]:
                return _CONDITIONAL
            fresh = [target for target in self._flow.successors[block] if target not in seen]
            seen.update(fresh)
            pending += fresh
        return _ALWAYS

    def _effect_of(self, instruction: Instruction) -> tuple[str, str] | None:
        if isinstance(instruction, MemoryAccess) and instruction.opcode in ("store", "atomicrmw", "cmpxchg"):
            root = self._code.pointer_roots.of(instruction.pointer)
            return ("writing", demangle(root.name)) if isinstance(root, GlobalVariable) else None
        operation = complete_operation_of(instruction)
        if operation is None or "effect" not in operation.flags:
            return None
        if operation.name in (*OUTPUT_STORES, *PATCH_STORES) and self._entry:
            signature = self._entry.patch_constants if operation.name in PATCH_STORES else self._entry.outputs
            number = int_value(instruction.operands[1])
            return next((("writing", each.label) for each in signature.elements if each.index == number), None)
        target = self._resources.label_of(self._code.handles.used_by(instruction))
        if not target:
            return operation.name, ""
        return "writing" if "Store" in operation.name else f"{operation.name} on", target


def _condition_depths(flow: ControlFlow) -> list[int]:
    """How many branches in turn decide whether each block runs. A loop's own test for another round is not one.

    A branch decides its targets, and their post-dominators up to the block at which its ways join.
    """
    post_dominators, past_the_exits = flow.post_dominators, len(flow.successors)
    depths = [0] * past_the_exits
    # For each block, a heap of the branches that have reached it: minus the depth that each gives, and its join.
    reaching: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for block in reversed(flow.dominators.walk.postorder):
        branches, follower = reaching.pop(block, []), post_dominators.immediate[block]
        while branches and ((join := branches[0][1]) == block or not post_dominators.dominates(join, block)):
            heapq.heappop(branches)
        depths[block] = -branches[0][0] if branches else 0
        if follower is not None:
            fewer, reaching[follower] = sorted((branches, reaching[follower]), key=len)
            for branch in fewer:
                heapq.heappush(reaching[follower], branch)
        for target in flow.successors[block] if len(flow.successors[block]) > 1 else ():
            heapq.heappush(reaching[target], (-depths[block] - 1, past_the_exits if follower is None else follower))
    return depths
