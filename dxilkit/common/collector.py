"""Keeping Python's cyclic collector from visiting a large shader's objects again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Fewer objects are still in the processor's cache when the collector first visits them, and cost it little.
_MANY = 20_000
# About 100 MB, if they have all become garbage.
_MOST_UNCOLLECTED = 500_000
# Python 3.12 freezes a few hundred of its own.
_MOST_FROZEN_BY_PYTHON = 1_000
# By the number of full collections so far: the objects that were aged since the last.
_aged: dict[int, int] = {}


@contextmanager
def collector_paused() -> Iterator[None]:
    """Building IR frees nothing, yet the cyclic collector would take half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            _age_new_objects()
            gc.enable()


def _age_new_objects() -> None:
    """Move them to the oldest generation, which they would otherwise reach by surviving two collections.

    Python does not count these towards its next full collection, so that is done here.
    """
    made = gc.get_count()[0]
    # What the program itself has frozen must stay so.
    if made < _MANY or gc.get_freeze_count() > _MOST_FROZEN_BY_PYTHON:
        return
    collections = gc.get_stats()[-1]["collections"]
    uncollected = made + _aged.get(collections, 0)
    _aged.clear()
    if uncollected > _MOST_UNCOLLECTED:
        gc.collect()
    else:
        _aged[collections] = uncollected
        gc.freeze()
        gc.unfreeze()
