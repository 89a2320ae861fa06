"""What went wrong during a run, gathered by instruction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from dxilkit.execution.values import Array
from dxilkit.ir.instructions import Instruction

# The gravest first.
Kind = Literal[
    "NaN", "Infinity", "GroupSharedRace", "DivergentBarrier", "NonUniformIndex", "UnwrittenRead", "OutOfBounds"
]


@dataclass
class Finding:
    """`count` is how often it happened. `thread` is the lowest that it happened to, and `message` is about that one."""

    kind: Kind
    instruction: Instruction
    count: int
    thread: int
    message: str


class Findings:
    def __init__(self) -> None:
        self._found: dict[tuple[Kind, Instruction], Finding] = {}

    def add(self, kind: Kind, instruction: Instruction, threads: Array, describe: Callable[[int], str]) -> None:
        """`describe` is given a position in `threads`."""
        first = int(threads.argmin())
        thread = int(threads[first])
        found = self._found.get((kind, instruction))
        if found is None:
            self._found[kind, instruction] = Finding(kind, instruction, len(threads), thread, describe(first))
            return
        found.count += len(threads)
        if thread < found.thread:
            found.thread, found.message = thread, describe(first)

    def extend(self, findings: Iterable[Finding]) -> None:
        self._found |= {(each.kind, each.instruction): each for each in findings}

    def in_order(self) -> list[Finding]:
        """That of the listing, within each function."""
        return sorted(self._found.values(), key=lambda f: (f.instruction.block.function.name, f.instruction.index))
