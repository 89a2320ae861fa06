"""How two layouts of a buffer differ: first what was edited, then the fields that only moved because of it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from dxilkit.cbuffer.fields import Field

_SUBSCRIPT = re.compile(r"\[\d+\]")


class Difference(NamedTuple):
    """An edited member, in all the elements of the arrays around it; or all the fields that its `cause` moved."""

    subject: str
    before: str | None
    after: str | None
    paths: list[str]
    cause: str | None = None
    # How far the fields moved, in order and without repeats.
    shifts: tuple[int, ...] = ()


def layout_facts(fields: Sequence[Field]) -> dict[str, str]:
    """Each field's type and place, by its path."""
    return {
        field.path: f"{field.type_text} at byte {field.offset}" + (f", bit {field.bits.offset}" if field.bits else "")
        for field in fields
    }


def differences(before: Sequence[Field], after: Sequence[Field]) -> list[Difference]:
    old, new = layout_facts(before), layout_facts(after)
    edits: dict[tuple[str, bool, bool], dict[str, None]] = {}
    moves: dict[str | None, dict[str, int]] = {}
    cause = suspect = None
    last_shift = 0
    for path, shift in _in_step(before, after):
        if shift is None and old.get(path) != new.get(path):
            paths = edits.setdefault((_SUBSCRIPT.sub("[]", path), path in old, path in new), {})
            paths[path] = None
            suspect = suspect or next(iter(paths))
        elif shift is not None:
            # An edit after which the fields move no further than before is no cause.
            if suspect and shift != last_shift:
                cause = suspect
            suspect, last_shift = None, shift
            if shift:
                moves.setdefault(cause, {})[path] = shift
    found = [Difference(first, old.get(first), new.get(first), [first, *rest]) for first, *rest in edits.values()]
    for cause, shifts in moves.items():
        first, *rest = shifts
        subject = f"{first} to {rest[-1]}" if rest else first
        found.append(
            Difference(subject, old[first], new[first], [first, *rest], cause, tuple(sorted(set(shifts.values()))))
        )
    return found


def _in_step(before: Sequence[Field], after: Sequence[Field]) -> Iterator[tuple[str, int | None]]:
    """Each path with how far it moved, or with None if it is new, gone, of another type or out of order."""
    keys = [[(field.path, field.type_text, field.bits) for field in side] for side in (before, after)]
    for edit in LCSseq.opcodes(*keys):
        olds, news = before[edit.src_start : edit.src_end], after[edit.dest_start : edit.dest_end]
        if edit.tag == "equal":
            yield from ((old.path, new.offset - old.offset) for old, new in zip(olds, news, strict=True))
        else:
            yield from ((field.path, None) for field in (*olds, *news))
