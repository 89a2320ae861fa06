"""Where threads that part at a branch meet again, and which branches decide whether a block runs.

The function and each of its loops is a region without cycles. In it an inner loop is one node, which branches to its
exits. A loop's back edges end in its `repeat` node and its exits in its `leave` node, as the function's returns do.
A nest of loops thus costs no more than its size, where plain control dependence is quadratic.
"""

import heapq
from collections import Counter, defaultdict
from functools import cached_property
from typing import TypeAlias

from dxilkit.analysis.cfg import ControlFlow, Loop
from dxilkit.analysis.graphs import DepthFirst, Dominators, reverse
from dxilkit.ir.instructions import Instruction

# A branch, or a loop that threads may leave at different times and places.
Decider: TypeAlias = Instruction | Loop
_STEPS_PER_NODE = 200


class _TooTangledError(Exception):
    pass


class Regions:
    """Blocks are their indices. Where `is_tangled`, any branch may decide anything, and no decider is listed."""

    def __init__(self, flow: ControlFlow) -> None:
        self.flow = flow
        self._blocks = flow.function.blocks
        regions: list[Loop | None] = [None, *flow.loops]
        self._number = {region: number for number, region in enumerate(regions)}
        self._nesting = DepthFirst(reverse([[self._number[loop.parent]] if loop else [] for loop in regions]), 0)
        first = len(self._blocks)
        self._whole, self._repeat, self._leave = (
            {region: first + 3 * number + role for region, number in self._number.items()} for role in range(3)
        )
        self._root = self._whole[None]
        self._graph: list[list[int]] = [[] for _ in range(first + 3 * len(regions))]
        self._steps_left = _STEPS_PER_NODE * len(self._graph)
        self._joining: dict[int, list[Decider]] = defaultdict(list)
        self._parting: dict[Loop | None, list[Decider]] = defaultdict(list)
        self._controlling: list[list[int]] = []
        self._exits: dict[Loop, list[tuple[int, int]]] = {}
        self._exit_counts: Counter[Loop] = Counter()
        self.is_tangled = bool(flow.irreducible_edges)
        try:
            if not self.is_tangled:
                self._connect()
                self._find_joins()
                self._find_controllers()
        except _TooTangledError:
            self.is_tangled = True

    def contains(self, loop: Loop, block: int) -> bool:
        return self._nesting.is_ancestor(self._number[loop], self._number[self.flow.innermost_loop[block]])

    def exits(self, loop: Loop) -> list[tuple[int, int]]:
        """The edges that leave it."""
        if loop not in self._exits:
            edges = ((block, target) for block in loop.blocks() for target in self.flow.successors[block])
            self._exits[loop] = [(source, target) for source, target in edges if not self.contains(loop, target)]
        return self._exits[loop]

    def has_one_exit(self, loop: Loop) -> bool:
        return self._exit_counts[loop] == 1

    def joining(self, block: int) -> list[Decider]:
        """What decides by which edge a thread enters a block, back edges aside."""
        return self._joining.get(self._entrance(block), [])

    def repeating(self, loop: Loop) -> list[Decider]:
        """What decides by which back edge a thread repeats a loop."""
        return self._joining.get(self._repeat[loop], [])

    def parting(self, loop: Loop) -> list[Decider]:
        """What can make one thread leave a loop while another repeats it."""
        return self._parting.get(loop, [])

    def returning(self) -> list[Decider]:
        """What decides by which `ret` a thread returns."""
        return self._joining.get(self._leave[None], [])

    def controlling(self, block: int) -> list[Decider]:
        """What directly decides whether a block runs in its region, or for a header whether its loop does."""
        nodes = () if self.is_tangled else self._controlling[self._entrance(block)]
        return [self._decider(node) for node in nodes]

    def position(self, block: int) -> tuple[int, ...]:
        """Sorts blocks after their predecessors, and a loop's blocks before its exits."""
        return (*self._loop_position(self.flow.innermost_loop[block]), self._rank[block])

    def position_after(self, loop: Loop) -> tuple[int, ...]:
        """After its blocks, and still before its exits."""
        return (*self._loop_position(loop), self._rank[self._repeat[loop]])

    def _loop_position(self, loop: Loop | None) -> list[int]:
        ranks = []
        while loop:
            ranks.append(self._rank[self._whole[loop]])
            loop = loop.parent
        return ranks[::-1]

    def _entrance(self, block: int) -> int:
        loop = self.flow.innermost_loop[block]
        return self._whole[loop] if loop and loop.header == block else block

    def _decider(self, node: int) -> Decider:
        if node < len(self._blocks):
            return self._blocks[node].instructions[-1]
        return self.flow.loops[(node - len(self._blocks)) // 3 - 1]

    def _spend(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _TooTangledError

    def _connect(self) -> None:
        flow, graph = self.flow, self._graph
        # Nothing in a region is to dominate its ends, so that they are in the frontier of all that reaches them.
        graph[self._root] = [*self._repeat.values(), *self._leave.values(), self._entrance(0)]
        graph[self._root] += [loop.header for loop in flow.loops]
        exits: Counter[tuple[Loop, int]] = Counter()
        for block in flow.dominators.walk.preorder:
            if self._blocks[block].instructions[-1].opcode == "ret":
                graph[block].append(self._leave[None])
            for target in flow.successors[block]:
                self._add_edge(block, target, exits)

    def _add_edge(self, node: int, target: int, exits: Counter[tuple[Loop, int]]) -> None:
        loop = self.flow.innermost_loop[node]
        while loop and not self.contains(loop, target):
            self._spend()
            if self._leave[loop] not in self._graph[node][-1:]:
                self._graph[node].append(self._leave[loop])
            # Two ways from a loop to one block make that a join, and a third adds nothing.
            exits[loop, target] += 1
            self._exit_counts[loop] += 1
            if exits[loop, target] > 2:
                return
            node, loop = self._whole[loop], loop.parent
        self._graph[node].append(self._repeat[loop] if loop and loop.header == target else self._entrance(target))

    @cached_property
    def _dominators(self) -> Dominators:
        return Dominators(self._graph, reverse(self._graph), self._root)

    @cached_property
    def _rank(self) -> list[int]:
        """A topological order, with the ends last."""
        rank = [0] * len(self._graph)
        order = [*reversed(self._dominators.walk.postorder), *self._repeat.values(), *self._leave.values()]
        for position, node in enumerate(order):
            rank[node] = position
        return rank

    def _frontiers(self, dominators: Dominators, predecessors: list[list[int]]) -> list[list[int]]:
        frontiers: list[list[int]] = [[] for _ in predecessors]
        for node, sources in enumerate(predecessors):
            for source in sources if len(sources) > 1 and dominators.immediate[node] is not None else ():
                above: int | None = source
                while above is not None and above != dominators.immediate[node] and frontiers[above][-1:] != [node]:
                    self._spend()
                    frontiers[above].append(node)
                    above = dominators.immediate[above]
        return frontiers

    def _find_joins(self) -> None:
        frontiers = self._frontiers(self._dominators, reverse(self._graph))
        for node, targets in enumerate(self._graph):
            if len(targets) > 1 and node != self._root:
                self._follow_ways(node, frontiers)

    def _follow_ways(self, start: int, frontiers: list[list[int]]) -> None:
        """Label each way out of `start` and pass the labels on. Where two meet is a join, with a label of its own."""
        decider = self._decider(start)
        region = decider.parent if isinstance(decider, Loop) else self.flow.innermost_loop[start]
        labels: dict[int, int] = {}
        pending: list[tuple[int, int]] = []
        arrivals = [(target, ~way) for way, target in enumerate(self._graph[start])]
        while True:
            for node, label in arrivals:
                self._spend()
                if node not in labels:
                    labels[node] = label
                    heapq.heappush(pending, (self._rank[node], node))
                elif labels[node] not in (label, node):
                    labels[node] = node
                    self._joining[node].append(decider)
            if len(pending) < 2:
                return
            _, node = heapq.heappop(pending)
            if node == self._repeat[region]:
                if labels[node] != labels[self._leave[region]]:
                    self._parting[region].append(decider)
                return
            arrivals = [(target, labels[node]) for target in frontiers[node]]

    def _find_controllers(self) -> None:
        # No thread takes a branch to a bare `unreachable`, such as the default of a switch that covers every case.
        never = {block.index for block in self._blocks if block.instructions[0].opcode == "unreachable"}
        forwards = [
            [*dict.fromkeys(target for target in targets if target not in never)] or [self._root]
            for targets in self._graph
        ]
        forwards[self._root] = []
        self._controlling = self._frontiers(Dominators(reverse(forwards), forwards, self._root), forwards)
