"""Which bytes of a buffer the code touches, for where there are no field names to compare."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dxilkit.cbuffer.accesses import Access, raw_accesses
from dxilkit.cbuffer.loads import Component, Load
from dxilkit.common.phrases import first_few
from dxilkit.comparison.change import Change, changed
from dxilkit.comparison.resources import ResourcePairs
from dxilkit.dxil.code import Code

_MOST_LISTED = 8


class Offset(NamedTuple):
    """For a computed address, `byte` is the part of it that is constant."""

    is_computed: bool
    byte: int


def offsets_of(load: Load, components: Iterable[Component]) -> set[Offset]:
    return {Offset(load.offset is None, each.base + part.offset) for each in load.spreads for part in components}


def offset_changes(area: str, name: str, verb: str, old: set[Offset], new: set[Offset]) -> Iterator[Change]:
    """The summary of a long list names only the offsets that differ."""
    if old == new:
        return
    before, after = (_touched(verb, side, len(side)) for side in (old, new))
    if max(len(old), len(new)) <= _MOST_LISTED or not old & new:
        summary = f"{name} was {_touched(verb, old)} and is now {_touched(verb, new)}"
    else:
        clauses = [
            f"{word} {_touched(verb, own)}" for word, own in (("no longer", old - new), ("now", new - old)) if own
        ]
        summary = f"{name} is {', and is '.join(clauses)}"
    yield Change(area, name, before, after, summary)


def _touched(verb: str, offsets: set[Offset], most: int = _MOST_LISTED) -> str:
    ways = []
    for is_computed, ending in ((False, ""), (True, " past a dynamic index")):
        if own := [str(each.byte) for each in sorted(offsets) if each.is_computed == is_computed]:
            ways.append(f"at byte{'s' if len(own) > 1 else ''} {first_few(own, most)}{ending}")
    return f"{verb} {' and '.join(ways)}" if ways else f"un{verb}"


def raw_buffer_changes(before: Code, after: Code, resources: ResourcePairs) -> Iterator[Change]:
    """For the raw buffers that both shaders access."""
    old, new = (_raw_accesses(code, resources) for code in (before, after))
    shared = {name for name, _ in old} & {name for name, _ in new}
    for name, verb in list({**old, **new}):
        if name in shared:
            was, now = old[name, verb], new[name, verb]
            yield from offset_changes("buffer accesses", name, verb, _all_offsets(was), _all_offsets(now))
            steps = _steps(was), _steps(now)
            if all(steps) and steps[0] != steps[1]:
                words = (f"{verb} in steps of {first_few(list(map(str, own)), _MOST_LISTED)} bytes" for own in steps)
                yield changed("buffer accesses", name, *words)


def _all_offsets(accesses: list[Access]) -> set[Offset]:
    return {offset for access in accesses for offset in offsets_of(access, access.components)}


def _steps(accesses: list[Access]) -> list[int]:
    """What dynamic indices are multiplied by. A step of 1 is an address that nothing is known of."""
    return sorted({step for access in accesses for spread in access.dynamic_spreads for step in spread.steps} - {1})


def _raw_accesses(code: Code, resources: ResourcePairs) -> dict[tuple[str, str], list[Access]]:
    found: dict[tuple[str, str], list[Access]] = defaultdict(list)
    for access in raw_accesses(code):
        name = resources.label_of(access.handle) or "a raw buffer"
        for verb, applies in (("read", access.is_read), ("written", access.is_written)):
            if applies:
                found[name, verb].append(access)
    return found
