"""How many 32-bit values are live after each instruction."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import accumulate

from dxilkit.dxil.code import Code
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import AggregateAccess, BasicBlock, Instruction, Phi
from dxilkit.ir.module import Function
from dxilkit.ir.types import FloatType, IntType, PointerType, Type, VectorType, scalar_of
from dxilkit.ir.values import Argument, Value

# The work is the sum over blocks of the values that are live in them.
_MOST_STEPS = 5_000_000


@dataclass(slots=True)
class _Life:
    """`block` and `start` are where the value is made; an argument starts before the first instruction."""

    words: int
    block: int
    start: int
    # The last use in each block. A phi uses its operand after the end of the block that it comes from.
    ends: dict[int, int] = field(default_factory=dict)


class Liveness:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._counts: dict[Function, list[int] | None] = {}

    def of(self, function: Function) -> list[int] | None:
        """For each instruction. None for a damaged function, or one with too many values across too many blocks."""
        if function not in self._counts:
            self._counts[function] = self._count(function) if function in self._code.shared(Scope).intact else None
        return self._counts[function]

    def by_block(self, function: Function) -> dict[int, int]:
        """The most in each block."""
        counts = self.of(function)
        if counts is None:
            return {}
        return {block.index: max(counts[each.index] for each in block.instructions) for block in function.blocks}

    def _count(self, function: Function) -> list[int] | None:
        predecessors = self._code.control_flow(function).predecessors
        firsts = [block.instructions[0].index for block in function.blocks] + [len(function.instructions)]
        changes = [0] * (len(function.instructions) + 1)
        steps = 0
        for life in _lives(function):
            ends = life.ends
            blocks = list(ends)
            for block in blocks:
                for source in predecessors[block] if block != life.block else ():
                    if source not in ends:
                        blocks.append(source)
                    ends[source] = firsts[source + 1]
            for block, end in ends.items():
                start = life.start if block == life.block else firsts[block]
                if start < end:
                    changes[start] += life.words
                    changes[end] -= life.words
            steps += len(blocks)
            ends.clear()
            if steps > _MOST_STEPS:
                return None
        return list(accumulate(changes[:-1]))


def _lives(function: Function) -> list[_Life]:
    uses: dict[Value, list[tuple[int, int]]] = defaultdict(list)
    for user in function.instructions:
        if isinstance(user, Phi):
            for value, source in zip(user.operands, user.sources, strict=True):
                if isinstance(source, BasicBlock):
                    uses[value].append((source.index, source.instructions[-1].index + 1))
        else:
            place = (user.block.index, user.index)
            for value in user.operands:
                uses[value].append(place)
    lives: dict[Hashable, _Life] = {}
    for value, places in uses.items():
        if not isinstance(value, Instruction | Argument) or not (words := _words(value)):
            continue
        key: Hashable = value
        maker: Value = value
        if isinstance(value, AggregateAccess) and value.opcode == "extractvalue":
            # A load's components exist from the load on, and those that are never taken do not count.
            key, maker = (value.operands[0], value.indices), value.operands[0]
        if key not in lives:
            start = (maker.block.index, maker.index) if isinstance(maker, Instruction) else (0, 0)
            lives[key] = _Life(words, *start)
        ends = lives[key].ends
        for block, end in places:
            if end > ends.get(block, -1):
                ends[block] = end
    return list(lives.values())


def _words(value: Instruction | Argument) -> int:
    """Handles and the addresses of whole variables are fixed, and need no register."""
    if isinstance(value.type, PointerType):
        return int(isinstance(value, Instruction) and value.opcode != "alloca")
    return -(-_bits(value.type) // 32)


def _bits(type_: Type) -> int:
    scalar = scalar_of(type_)
    bits = scalar.bits if isinstance(scalar, IntType | FloatType) else 0
    return bits * type_.count if isinstance(type_, VectorType) else bits
