import gc
import weakref

import pytest

from dxilkit.common import collector


class Cycle:
    def __init__(self, size):
        self.itself = self
        self.parts = [[] for _ in range(size)]


def garbage(size):
    with collector.collector_paused():
        return weakref.ref(Cycle(size))


def test_large_results_that_were_dropped_do_not_pile_up():
    size = 100_000
    dropped = [garbage(size) for _ in range(12)]
    assert sum(each() is not None for each in dropped) * size <= collector._MOST_UNCOLLECTED


def test_what_the_program_froze_stays_frozen():
    gc.freeze()
    try:
        garbage(100_000)
        assert gc.get_freeze_count() > 0
    finally:
        gc.unfreeze()


def test_a_collector_that_was_off_stays_off():
    gc.disable()
    try:
        garbage(100_000)
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_an_error_turns_the_collector_back_on():
    with pytest.raises(ZeroDivisionError), collector.collector_paused():
        divmod(1, 0)
    assert gc.isenabled()
