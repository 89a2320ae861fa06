"""Atomic operations by many lanes, with the results that they would have if the lanes took turns in order."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dxilkit.execution.values import ALL, Array, DType, compress, signed, spread, unsigned

Combine = Callable[[Array, Array], Array]

# By the names of `atomicrmw`. Each is associative, so that a scan can stand for taking turns.
COMBINES: dict[str, Combine] = {
    "add": np.add,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "min": lambda old, new: unsigned(np.minimum(signed(old), signed(new))),
    "max": lambda old, new: unsigned(np.maximum(signed(old), signed(new))),
    "umin": np.minimum,
    "umax": np.maximum,
    "xchg": lambda old, new: new,
}


class Cells(NamedTuple):
    """Where each lane's operation goes, which lanes take part, and how to get at those places."""

    addresses: Array
    mask: Array
    read: Callable[[Array, DType, Array], Array]
    write: Callable[[Array, Array, Array], None]


def update(cells: Cells, width: int, combine: Combine, value: Array) -> Array:
    """Combine each lane's value into its cell, and give what the lane found there."""
    lanes, addresses, operands = _by_address(cells, width, value)
    found = np.zeros(width, value.dtype)
    if not len(lanes):
        return found
    is_first = np.append(True, addresses[1:] != addresses[:-1])
    before = cells.read(addresses, value.dtype, ALL)
    after = np.where(is_first, combine(before, operands), operands)
    gap = 1
    while (is_joined := addresses[gap:] == addresses[:-gap]).any():
        after[gap:] = np.where(is_joined, combine(after[:-gap], after[gap:]), after[gap:])
        gap *= 2
    found[lanes] = np.where(is_first, before, np.roll(after, 1))
    cells.write(addresses, after, np.roll(is_first, -1))
    return found


def compare_exchange(cells: Cells, width: int, expected: Array, value: Array) -> Array:
    """In each round the first lane that would change a cell does so, and the lanes after it try again."""
    lanes, addresses, expected, value = _by_address(cells, width, expected, value)
    found = np.zeros(width, value.dtype)
    while len(lanes):
        current = cells.read(addresses, value.dtype, ALL)
        found[lanes] = current
        would_change = (current == expected) & (current != value)
        changes_before = np.cumsum(would_change) - would_change
        is_late = changes_before > changes_before[np.searchsorted(addresses, addresses)]
        cells.write(addresses, value, would_change & ~is_late)
        lanes, addresses, expected, value = compress(is_late, lanes, addresses, expected, value)
    return found


def _by_address(cells: Cells, width: int, *values: Array) -> list[Array]:
    columns = compress(spread(cells.mask, width), np.arange(width), cells.addresses, *values)
    order = np.argsort(columns[1], kind="stable")
    return [column[order] for column in columns]
