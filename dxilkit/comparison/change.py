"""One difference between two shaders, and pairing up the things to compare."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class Change(NamedTuple):
    """`before` or `after` is None where that shader does not have the subject.

    `cause` is the subject of the change that this one only follows from.
    """

    area: str
    subject: str
    before: str | None
    after: str | None
    summary: str
    cause: str | None = None


def changed(area: str, subject: str, before: str | None, after: str | None) -> Change:
    if before is None:
        summary = f"{subject} is new" + (f": {after}" if after else "")
    elif after is None:
        summary = f"{subject} is gone" + (f"; it was {before}" if before else "")
    else:
        summary = f"{subject} was {before} and is now {after}"
    return Change(area, subject, before, after, summary)


def changes_between(area: str, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[Change]:
    for subject in {**before, **after}:
        if before.get(subject) != after.get(subject):
            yield changed(area, subject, before.get(subject), after.get(subject))


def pair_up(
    before: Sequence[_Item], after: Sequence[_Item], *keys: Callable[[_Item], Hashable]
) -> list[tuple[_Item | None, _Item | None]]:
    """Pair by each key in turn; a key of None matches nothing. What is left over is paired with None."""
    partners: dict[_Item, _Item] = {}
    for key in keys:
        taken = set(partners.values())
        free: dict[Hashable, deque[_Item]] = defaultdict(deque)
        for item in after:
            if item not in taken:
                free[key(item)].append(item)
        for item in before:
            if item not in partners and (its := key(item)) is not None and free[its]:
                partners[item] = free[its].popleft()
    taken = set(partners.values())
    return [*((item, partners.get(item)) for item in before), *((None, item) for item in after if item not in taken)]
