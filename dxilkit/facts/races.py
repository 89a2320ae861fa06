"""Groupshared memory that one thread writes and another reads, with no sync between."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Triple
from dxilkit.facts.addresses import Address, address_of
from dxilkit.facts.dependences import Dependences
from dxilkit.facts.group_walk import DEEPEST_NEST, GroupWalk
from dxilkit.facts.guards import Guard, Guards
from dxilkit.facts.intervals import Interval
from dxilkit.facts.levels import Level
from dxilkit.facts.memory import ATOMICS
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.relations import Relations, are_related, is_data
from dxilkit.facts.scope import Scope
from dxilkit.facts.uniformity import EvidentUniformity
from dxilkit.ir.instructions import BasicBlock, Instruction, MemoryAccess
from dxilkit.ir.module import Function
from dxilkit.ir.types import IntType
from dxilkit.ir.values import Value
from dxilkit.spec.operations import operations_by_name

_MOST_PAIRS = 50_000


class Race(NamedTuple):
    """`threads` are those of `earlier` and `later`. One of them only may touch `offset`, unless `is_certain`."""

    variable: Value
    earlier: Instruction
    later: Instruction
    threads: tuple[int, int]
    offset: int
    is_certain: bool


@dataclass(eq=False)
class _Touch:
    """One visit to an access. `by_offset` has the threads whose place is known."""

    access: Instruction
    address: Address
    threads: list[int]
    by_offset: dict[int, list[int]]

    @cached_property
    def is_shared_out(self) -> bool:
        """Whether no two threads have one place."""
        return len(self.by_offset) == len(self.threads)


class RaceSearch:
    """`syncs` has the function's group syncs and the calls that may hold one, and whether each fences this memory."""

    def __init__(
        self, code: Code, function: Function, accesses: list[MemoryAccess], syncs: dict[Instruction, bool]
    ) -> None:
        self.is_complete = True
        self._code, self._function, self._syncs = code, function, syncs
        self._accesses = accesses
        self._undecided: set[Instruction] = set()

    def races(self, group: Triple) -> Iterator[Race]:
        """At most one for each pair of instructions."""
        suspects = self._suspects()
        addresses = {each: address for each in suspects if (address := address_of(self._code, each.pointer))}
        if not addresses:
            return
        watched: dict[Instruction, list[Value]] = {sync: [] for sync in self._syncs}
        watched.update({each: [subscript.value for subscript in addresses[each].subscripts] for each in addresses})
        walk = GroupWalk(self._code, self._function, group, watched)
        self._undecided = walk.undecided
        since_sync: dict[tuple[Value, str], list[_Touch]] = defaultdict(list)
        reported: set[frozenset[Instruction]] = set()
        pairs = 0
        for visit in walk:
            if visit is None or not isinstance(visit.instruction, MemoryAccess):
                since_sync = defaultdict(
                    list, {key: since_sync[key] for key in self._unsettled(since_sync, visit and visit.instruction)}
                )
                continue
            touch = _touch(walk, visit.instruction, addresses[visit.instruction], visit.threads)
            root, kind = touch.address.root, _kind(touch.access)
            for earlier in (each for other in _CONFLICTS[kind] for each in since_sync[root, other]):
                pairs += 1
                pair = frozenset((earlier.access, touch.access))
                if pair not in reported and (race := self._race(earlier, touch)):
                    reported.add(pair)
                    yield race
            since_sync[root, kind].append(touch)
            if pairs > _MOST_PAIRS:
                break
        self.is_complete = walk.is_complete and pairs <= _MOST_PAIRS

    def _unsettled(self, kinds: Iterable[tuple[Value, str]], sync: Instruction | None) -> list[tuple[Value, str]]:
        """Past a sync that fences only other memory, loads are done but writes need not be visible."""
        return [] if sync is None or self._syncs[sync] else [each for each in kinds if each[1] != "load"]

    def _suspects(self) -> list[MemoryAccess]:
        """The accesses to each variable that has conflicting ones between two syncs, whatever their places."""
        regions = self._code.shared(Dependences).regions(self._function)
        flow, root_of = regions.flow, self._code.pointer_roots.of
        if regions.is_tangled or any(loop.depth > DEEPEST_NEST for loop in flow.loops):
            return self._accesses
        events = [each for each in (*self._accesses, *self._syncs) if flow.is_reachable(each.block.index)]
        events.sort(key=lambda each: (regions.position(each.block.index), each.index))
        by_loop = defaultdict(list)
        for event in events:
            loop = flow.innermost_loop[event.block.index]
            while loop:
                by_loop[loop].append(event)
                loop = loop.parent
        roots = set()
        for sequence in (events, *(rounds * 2 for rounds in by_loop.values())):
            seen: set[tuple[Value, str]] = set()
            for event in sequence:
                if not isinstance(event, MemoryAccess):
                    seen = set(self._unsettled(seen, event))
                    continue
                root, kind = root_of(event.pointer), _kind(event)
                if any((root, other) in seen for other in _CONFLICTS[kind]):
                    roots.add(root)
                seen.add((root, kind))
        return [each for each in self._accesses if root_of(each.pointer) in roots]

    def _race(self, earlier: _Touch, later: _Touch) -> Race | None:
        if earlier.is_shared_out and earlier.by_offset == later.by_offset:
            return None
        is_certain = bool(earlier.by_offset and later.by_offset)
        first = earlier.by_offset or self._anywhere(earlier, later)
        second = later.by_offset or self._anywhere(later, earlier)
        # Where all store one thing and then load it, each finds what it stored itself.
        own_store_suffices = is_certain and earlier.access.opcode == "store" and later.access.opcode == "load"
        # Lanes that pass on what they loaded by a wave operation have loaded it before any of them stores.
        lanes = self._lanes_in_step if earlier.access.opcode == "load" else 1
        for offset in sorted(first.keys() & second.keys()):
            before, after = first[offset], second[offset]
            after = sorted(set(after).difference(before)) if own_store_suffices else after
            threads = _in_different_waves(before, after, lanes)
            if threads:
                race = Race(earlier.address.root, earlier.access, later.access, threads, offset, is_certain)
                return None if self._is_in_doubt(earlier, later) else race
        return None

    @cached_property
    def _lanes_in_step(self) -> int:
        has_waves = any("wave" in operations_by_name()[name].flags for name in self._code.index.by_operation)
        return min(each.smallest_wave for each in self._code.shared(Scope).of(self._function)) if has_waves else 1

    def _anywhere(self, touch: _Touch, other: _Touch) -> dict[int, list[int]]:
        """An index that is data can hit any place in its range. One made from the thread's number may be its own."""
        low = high = touch.address.offset
        for value, stride, _ in touch.address.subscripts:
            if not is_data(self._code.shared(Relations).origins(value)):
                return {}
            found = self._code.shared(Ranges).at(value, touch.access.block) if isinstance(value.type, IntType) else None
            if not isinstance(found, Interval):
                return {}
            low, high = low + max(found.signed[0], 0) * stride, high + found.signed[1] * stride
        return {offset: touch.threads for offset in other.by_offset if low <= offset <= high}

    def _is_in_doubt(self, earlier: _Touch, later: _Touch) -> bool:
        """Whether branches that the walk could not decide may keep the two apart, or leave one thread to do both."""
        relations = self._code.shared(Relations)
        first, second = (self._undecided_guards(each.access.block) for each in (earlier, later))
        if any(map(self._is_uniform, first - second)) and any(map(self._is_uniform, second - first)):
            return True
        tested = [
            relations.origins_of_all(guard.condition for guard in guards if not self._is_uniform(guard))
            for guards in (first, second)
        ]
        stores = [each for each in (earlier, later) if each.access.opcode == "store"]
        return any(len(each.by_offset) == 1 < len(each.threads) for each in stores) and are_related(*tested)

    def _undecided_guards(self, block: BasicBlock) -> set[Guard]:
        return {guard for guard in self._code.shared(Guards).of(block).guards if guard.branch in self._undecided}

    def _is_uniform(self, guard: Guard) -> bool:
        return self._code.shared(EvidentUniformity).of(guard.branch) <= Level.GROUP


# The earlier accesses with which each kind conflicts. A load before an atomic is the usual way to skip a needless one.
_CONFLICTS = {"load": ("store", "atomic"), "store": ("load", "atomic"), "atomic": ("store",)}


def _in_different_waves(before: list[int], after: list[int], lanes: int) -> tuple[int, int] | None:
    """The lists are in order, so their ends tell."""
    pairs = ((a, b) for a in before[:1] + before[-1:] for b in after[:2] + after[-1:])
    return next(((a, b) for a, b in pairs if a // lanes != b // lanes), None)


def _kind(access: Instruction) -> str:
    return "atomic" if access.opcode in ATOMICS else access.opcode


def _touch(walk: GroupWalk, access: Instruction, address: Address, threads: list[int]) -> _Touch:
    offsets: list[int | None] = [address.offset] * len(threads)
    for value, stride, _ in address.subscripts:
        pairs = zip(offsets, walk.numbers(value, threads), strict=True)
        offsets = [None if offset is None or index is None else offset + index * stride for offset, index in pairs]
    by_offset: dict[int, list[int]] = {}
    for thread, offset in zip(threads, offsets, strict=True):
        if offset is not None:
            by_offset.setdefault(offset, []).append(thread)
    return _Touch(access, address, threads, by_offset)
