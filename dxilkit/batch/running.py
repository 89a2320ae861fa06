"""Spreading files over workers, so that a worker's death costs only the file that killed it."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from typing import Any, TypeAlias

import loky

from dxilkit.batch.analysis import Job, Tables, analyse_files, failed_files
from dxilkit.errors import DxilError
from dxilkit.validation.policy import Policy

Files: TypeAlias = list[Job]
_MOST_FILES_A_TASK = 64
# Enough to keep a cluster of unknown size busy, while the queue stays small.
_TASKS_AHEAD_OF_AN_EXECUTOR = 1024


class BrokenWorkersError(DxilError, BrokenExecutor):
    """The executor cannot run tasks at all."""


class Workers:
    """The caller's executor, or else our own processes, which are started again if one dies.

    They are loky's: a script then needs no `if __name__ == "__main__"`, on Windows either.
    """

    def __init__(self, executor: Executor | None, count: int | None, policy: Policy) -> None:
        self._policy = policy
        # Nothing is ever sent. Our processes see the end of this pipe however this one ends.
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._given = executor
        self._own: loky.ProcessPoolExecutor | None = None
        self._count: int = count or loky.cpu_count()
        self._running: dict[Future[Tables], Files] = {}

    def analyse(self, files: Files) -> Iterator[tuple[int, Tables]]:
        """As tasks end: how many files each had, and their tables."""
        self._count = max(1, min(self._count, len(files)))
        size = max(1, min(_MOST_FILES_A_TASK, len(files) // (8 * self._count)))
        waiting = deque(files[start : start + size] for start in range(0, len(files), size))
        while waiting or self._running:
            suspects: Files = []
            while self._running or (waiting and not suspects):
                while waiting and not suspects and len(self._running) < self._tasks_ahead():
                    self._submit(waiting.popleft())
                # A wait with no time limit cannot be interrupted on Windows.
                for future in wait(self._running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                    task = self._running.pop(future)
                    if _failure_of(future):
                        suspects += task
                    else:
                        yield len(task), future.result()
            yield from self._isolate(suspects)

    def stop(self) -> None:
        if self._given is not None:
            for future in self._running:
                future.cancel()
        self._running.clear()
        if self._own is not None:
            self._own.shutdown(kill_workers=True)
            self._own = None
        for end in self._lifeline:
            end.close()

    def _isolate(self, suspects: Files) -> Iterator[tuple[int, Tables]]:
        """Halve what failed, with nothing else running, until each failure belongs to one file."""
        pending = [suspects] if suspects else []
        while pending:
            task = pending.pop()
            future = self._run_alone(task)
            failure = _failure_of(future)
            if failure is None:
                yield len(task), future.result()
            elif len(task) > 1:
                pending += [task[: len(task) // 2], task[len(task) // 2 :]]
            elif failure_without_files := _failure_of(self._run_alone([])):
                raise _broken(failure_without_files) from failure_without_files
            else:
                why = f"the worker did not survive this file: {type(failure).__name__}"
                yield 1, failed_files([(task[0].number, why)])

    def _run_alone(self, task: Files) -> Future[Tables]:
        future = self._submit(task)
        while not wait([future], timeout=0.2).done:
            pass
        del self._running[future]
        return future

    def _tasks_ahead(self) -> int:
        return 2 * self._count if self._given is None else _TASKS_AHEAD_OF_AN_EXECUTOR

    def _submit(self, task: Files) -> Future[Tables]:
        try:
            future = self._executor().submit(analyse_files, task, self._policy)
        except BrokenExecutor as error:
            if self._own is None:
                raise _broken(error) from error
            self._own.shutdown(kill_workers=True)
            self._own = None
            future = self._executor().submit(analyse_files, task, self._policy)
        self._running[future] = task
        return future

    def _executor(self) -> Executor:
        if self._given is not None:
            return self._given
        if self._own is None:
            self._own = loky.ProcessPoolExecutor(self._count, initializer=_start_worker, initargs=self._lifeline[:1])
        executor: Executor = self._own
        return executor


def _failure_of(future: Future[Tables]) -> BaseException | None:
    return CancelledError() if future.cancelled() else future.exception()


def _broken(cause: BaseException) -> BrokenWorkersError:
    hint = "Each worker needs dxilkit. Without `executor`, a scan starts its own processes and survives their death."
    return BrokenWorkersError(f"the executor is broken: {type(cause).__name__}: {cause}", hint=hint)


def _start_worker(lifeline: Any) -> None:
    """Leave interrupts to the parent, and do not outlive it."""

    def end_with_the_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_parent, daemon=True).start()
