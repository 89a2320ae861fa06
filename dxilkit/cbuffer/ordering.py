"""The order of members that packs tightest."""

from collections import deque
from collections.abc import Iterator, Sequence
from math import prod
from typing import TypeAlias

from dxilkit.cbuffer.model import ROW_BYTES, Type
from dxilkit.cbuffer.packing import Placer, Position

# The search is exact while the choices of how many of each sort are placed stay under this.
_MAX_SUBSETS = 5_000
_STARTS = [Position(offset, is_min) for offset in range(0, ROW_BYTES, 2) for is_min in (False, True)]

_State: TypeAlias = tuple[tuple[int, ...], Position]


def tightest_order(types: Sequence[Type], place: Placer, start: Position) -> list[int]:
    """Indices into `types`, in the order that ends soonest. Members that pack alike keep their order."""
    # Members that fill their rows can go first, unless min-precision rows make even their place matter.
    is_plain = start.offset % ROW_BYTES == 0 and not any(place(start, type_)[1].is_min_precision for type_ in types)
    first = [index for index, type_ in enumerate(types) if is_plain and type_.size % ROW_BYTES == 0]
    sorts: dict[object, deque[int]] = {}
    behaviours: dict[Type, object] = {}
    for index in sorted(set(range(len(types))) - set(first)):
        if types[index] not in behaviours:
            behaviours[types[index]] = tuple(_step(place, position, types[index]) for position in _STARTS)
        sorts.setdefault(behaviours[types[index]], deque()).append(index)
    queues = list(sorts.values())
    if prod(len(queue) + 1 for queue in queues) <= _MAX_SUBSETS:
        sequence = _search([types[queue[0]] for queue in queues], tuple(map(len, queues)), place, start)
        return first + [queues[sort].popleft() for sort in sequence]
    rest = sorted(index for queue in queues for index in queue)
    orders = (first + order for order in _best_fits(rest, types, place))
    return min(orders, key=lambda order: end_of([types[index] for index in order], place, start))


def end_of(types: Sequence[Type], place: Placer, position: Position) -> int:
    """Where members of these types end, in this order."""
    for type_ in types:
        position = place(position, type_)[1]
    return position.offset


def _step(place: Placer, position: Position, type_: Type) -> tuple[int, Position]:
    """The padding that a member causes, and the place in its row where it ends."""
    offset, after = place(position, type_)
    return offset - position.offset, after._replace(offset=after.offset % ROW_BYTES)


def _search(sorts: list[Type], counts: tuple[int, ...], place: Placer, start: Position) -> list[int]:
    """Dynamic programming over what is left to place and where in a row the next member would go."""
    steps: dict[Position, list[tuple[int, Position]]] = {}
    layer: dict[_State, tuple[int, tuple[int, ...]]] = {(counts, Position(start.offset % ROW_BYTES)): (0, ())}
    for _ in range(sum(counts)):
        following: dict[_State, tuple[int, tuple[int, ...]]] = {}
        for (left, position), (waste, sequence) in layer.items():
            if position not in steps:
                steps[position] = [_step(place, position, type_) for type_ in sorts]
            for sort, (padding, after) in enumerate(steps[position]):
                if left[sort]:
                    state = ((*left[:sort], left[sort] - 1, *left[sort + 1 :]), after)
                    if state not in following or waste + padding < following[state][0]:
                        following[state] = (waste + padding, (*sequence, sort))
        layer = following
    return list(min(layer.values())[1])


def _best_fits(indices: list[int], types: Sequence[Type], place: Placer) -> Iterator[list[int]]:
    """Best-fit decreasing, by size and then by alignment. With 32-bit members it gives the fewest rows."""

    def alignment(index: int) -> int:
        return _step(place, Position(2), types[index])[0]

    def opens_row(index: int) -> bool:
        return all(_step(place, Position(2, is_min), types[index])[0] == ROW_BYTES - 2 for is_min in (False, True))

    yield _best_fit(sorted(indices, key=lambda i: (not opens_row(i), -types[i].size)), types, place)
    yield _best_fit(sorted(indices, key=lambda i: (not opens_row(i), -alignment(i), -types[i].size)), types, place)


def _best_fit(indices: list[int], types: Sequence[Type], place: Placer) -> list[int]:
    rows: list[list[int]] = []
    # The rows that have room, by where their free space starts.
    open_rows: dict[Position, deque[int]] = {}
    for index in indices:
        fits = []
        for position, waiting in open_rows.items():
            offset, after = place(position, types[index])
            if waiting and after.offset <= ROW_BYTES:
                fits.append((offset - position.offset, -after.offset, position))
        if fits:
            position = min(fits)[2]
            row = open_rows[position].popleft()
        else:
            position, row = Position(), len(rows)
            rows.append([])
        rows[row].append(index)
        after = _step(place, position, types[index])[1]
        if after.offset:
            open_rows.setdefault(after, deque()).append(row)
    # The emptiest row goes last, where its free space costs nothing.
    emptiest = min(((position, waiting[-1]) for position, waiting in open_rows.items() if waiting), default=None)
    if emptiest:
        rows.append(rows.pop(emptiest[1]))
    return [index for row in rows for index in row]
