"""Which number each block without a label has.

LLVM counts values and blocks to find it, and the `; <label>:N` line is only a comment. Once a line has been
deleted the count is wrong, so the comments decide, or failing those the gaps between the numbers.
"""

import math
from dataclasses import dataclass

from dxilkit.ir.instructions import BasicBlock


@dataclass(slots=True)
class _Unlabelled:
    block: BasicBlock
    counted: int
    commented: int | None
    # The next number that the text states.
    below: float = math.inf


class BlockNumbers:
    def __init__(self) -> None:
        self.next = 0
        self._has_gaps = False
        self._blocks: list[_Unlabelled] = []
        self._bounded = 0

    def stated(self, number: int) -> None:
        if number != self.next:
            self._has_gaps = True
        self.next = number + 1
        while self._bounded < len(self._blocks):
            self._blocks[self._bounded].below = number
            self._bounded += 1

    def add(self, block: BasicBlock, commented: int | None) -> None:
        self._blocks.append(_Unlabelled(block, self.next, commented))
        self.next += 1

    def assign(self, wanted: set[int]) -> dict[int, BasicBlock]:
        """`wanted` are the numbers that are used as labels."""
        counted = {each.counted: each.block for each in self._blocks}
        if not self._has_gaps and wanted <= counted.keys():
            return counted
        commented = {each.commented: each.block for each in self._blocks if each.commented is not None}
        if commented:
            return {each.counted: each.block for each in self._blocks if each.commented is None} | commented
        return self._by_gaps(wanted) if self._has_gaps and not wanted <= counted.keys() else counted

    def _by_gaps(self, wanted: set[int]) -> dict[int, BasicBlock]:
        numbers, found = sorted(wanted, reverse=True), {}
        for each in self._blocks:
            while numbers and numbers[-1] < each.counted:
                numbers.pop()
            # The entry block's number cannot have moved.
            if numbers and numbers[-1] < (each.below if each.block.index else each.counted + 1):
                found[numbers.pop()] = each.block
        return found
