"""How two layouts of a buffer differ: first what was edited, then the fields that only moved because of it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from dxilkit.cbuffer.fields import Field
from dxilkit.common.phrases import counted


class Difference(NamedTuple):
    """One field, or a run of fields that moved alike. `cause` is the subject of the edit that moved them."""

    subject: str
    before: str | None
    after: str | None
    paths: list[str]
    shift: int = 0
    cause: str | None = None


def layout_facts(fields: Sequence[Field]) -> dict[str, str]:
    """Each field's type and place, by its path."""
    return {
        field.path: f"{field.type_text} at byte {field.offset}" + (f", bit {field.bits.offset}" if field.bits else "")
        for field in fields
    }


def differences(before: Sequence[Field], after: Sequence[Field]) -> list[Difference]:
    old, new = layout_facts(before), layout_facts(after)
    edits: list[Difference] = []
    moves: list[Difference] = []
    cause = None
    for shift, grouped in groupby(_in_step(before, after), key=lambda pair: pair[1]):
        paths = [path for path, _ in grouped]
        if shift is None:
            edited = [path for path in paths if old.get(path) != new.get(path)]
            edits += [Difference(path, old.get(path), new.get(path), [path]) for path in edited]
            cause = edited[0] if edited else cause
        elif shift and len(paths) == 1:
            moves.append(Difference(paths[0], old[paths[0]], new[paths[0]], paths, shift, cause))
        elif shift:
            starts = [next(each.offset for each in side if each.path == paths[0]) for side in (before, after)]
            places = (f"{counted(len(paths), 'field')} from byte {start}" for start in starts)
            moves.append(Difference(f"{paths[0]} to {paths[-1]}", next(places), next(places), paths, shift, cause))
    # A field that changed places is out of step twice.
    return [*{edit.subject: edit for edit in edits}.values(), *moves]


def _in_step(before: Sequence[Field], after: Sequence[Field]) -> Iterator[tuple[str, int | None]]:
    """Each path with how far it moved, or with None if it is new, gone, of another type or out of order."""
    keys = [[(field.path, field.type_text, field.bits) for field in side] for side in (before, after)]
    for edit in LCSseq.opcodes(*keys):
        olds, news = before[edit.src_start : edit.src_end], after[edit.dest_start : edit.dest_end]
        if edit.tag == "equal":
            yield from ((old.path, new.offset - old.offset) for old, new in zip(olds, news, strict=True))
        else:
            yield from ((field.path, None) for field in (*olds, *news))
