"""The sparse data-flow solver: a fact about each value, worked out on demand from the facts of its inputs."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)
Fact = TypeVar("Fact")


class Analysis(ABC, Generic[Node, Fact]):
    """A subclass says what a node depends on and how its fact follows; `of` visits only what that needs, once.

    A node is usually a value, but may be anything hashable, such as a block or a variable's memory.
    Nodes on a cycle are visited again until no fact changes.
    """

    def __init__(self) -> None:
        self.known: dict[Node, Fact] = {}

    @abstractmethod
    def inputs(self, node: Node) -> Sequence[Node]:
        """The nodes whose facts `transfer` reads."""

    @abstractmethod
    def transfer(self, node: Node, inputs: Sequence[Node]) -> Fact:
        """The node's fact, from those in `known`. On the first way round a cycle, some inputs are not there yet."""

    def revise(self, node: Node, old: Fact, new: Fact, changes: int) -> Fact:
        """The fact to keep when a node on a cycle gets another, having changed `changes` times before.

        Where facts could change without end, widen them here.
        """
        return new

    def of(self, node: Node) -> Fact:
        if node not in self.known:
            inputs = self.inputs(node)
            for each in inputs:
                if each not in self.known:
                    self._solve_from(node, inputs)
                    break
            else:
                self.known[node] = self.transfer(node, inputs)
        return self.known[node]

    def _solve_from(self, start: Node, start_inputs: Sequence[Node]) -> None:
        """Tarjan's method, which finishes each group of nodes that depend on each other after all that it needs."""
        known = self.known
        inputs_of = {start: start_inputs}
        number = {start: 0}
        lowest = {start: 0}
        unsolved: list[Node] = []
        path = [(start, iter(start_inputs), 0)]
        while path:
            node, remaining, unsolved_before = path[-1]
            for source in remaining:
                if source in known:
                    continue
                if source in number:
                    lowest[node] = min(lowest[node], number[source])
                    continue
                number[source] = lowest[source] = len(number)
                inputs_of[source] = self.inputs(source)
                path.append((source, iter(inputs_of[source]), len(unsolved)))
                break
            else:
                path.pop()
                if lowest[node] < number[node]:
                    user = path[-1][0]
                    lowest[user] = min(lowest[user], lowest[node])
                    unsolved.append(node)
                elif len(unsolved) == unsolved_before and node not in inputs_of[node]:
                    known[node] = self.transfer(node, inputs_of[node])
                else:
                    self._solve_cycle([*unsolved[unsolved_before:], node], inputs_of)
                    del unsolved[unsolved_before:]

    def _solve_cycle(self, nodes: list[Node], inputs_of: dict[Node, Sequence[Node]]) -> None:
        """`nodes` come after their inputs as far as a cycle allows, and each round keeps that order."""
        users: dict[Node, list[int]] = {node: [] for node in nodes}
        for position, node in enumerate(nodes):
            for source in inputs_of[node]:
                if source in users:
                    users[source].append(position)
        changes = [0] * len(nodes)
        is_queued = [True] * len(nodes)
        queue = [(0, position) for position in range(len(nodes))]
        while queue:
            round_, position = heapq.heappop(queue)
            is_queued[position] = False
            node = nodes[position]
            fact = self.transfer(node, inputs_of[node])
            if round_:
                old = self.known[node]
                if fact == old or (fact := self.revise(node, old, fact, changes[position])) == old:
                    continue
                changes[position] += 1
            self.known[node] = fact
            for user in users[node]:
                if not is_queued[user]:
                    is_queued[user] = True
                    heapq.heappush(queue, (round_ if user > position else round_ + 1, user))
