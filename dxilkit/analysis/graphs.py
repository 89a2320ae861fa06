"""Graph algorithms on plain successor lists, none of them recursive."""

from collections.abc import Sequence
from functools import cached_property

Graph = Sequence[Sequence[int]]


def reverse(graph: Graph) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in graph]
    for source, targets in enumerate(graph):
        for target in targets:
            predecessors[target].append(source)
    return predecessors


class DepthFirst:
    """A depth-first walk from `root`. Nodes that it does not reach have the `number` -1."""

    def __init__(self, graph: Graph, root: int) -> None:
        self.number = [-1] * len(graph)
        self.parent = [-1] * len(graph)
        # The highest number in each node's subtree.
        self.last = [-1] * len(graph)
        self.preorder: list[int] = []
        self.postorder: list[int] = []
        if not graph:
            return
        number, preorder = self.number, self.preorder
        number[root] = 0
        preorder.append(root)
        stack = [(root, iter(graph[root]))]
        while stack:
            node, targets = stack[-1]
            for target in targets:
                if number[target] < 0:
                    number[target] = len(preorder)
                    preorder.append(target)
                    self.parent[target] = node
                    stack.append((target, iter(graph[target])))
                    break
            else:
                stack.pop()
                self.last[node] = len(preorder) - 1
                self.postorder.append(node)

    def is_ancestor(self, ancestor: int, node: int) -> bool:
        """A reached node is its own ancestor."""
        return 0 <= self.number[ancestor] <= self.number[node] <= self.last[ancestor]


class Dominators:
    """The dominator tree, by Lengauer and Tarjan's method.

    `immediate[node]` is None for the root and for nodes that the root does not reach.
    """

    def __init__(self, graph: Graph, predecessors: Graph, root: int) -> None:
        self.walk = DepthFirst(graph, root)
        self.immediate = _immediate_dominators(self.walk, predecessors)
        self._root = root

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.immediate]
        for node, dominator in enumerate(self.immediate):
            if dominator is not None:
                children[dominator].append(node)
        return children

    @cached_property
    def tree(self) -> DepthFirst:
        return DepthFirst(self.children, self._root)

    def dominates(self, dominator: int, node: int) -> bool:
        """As in LLVM, a node dominates itself, and everything dominates an unreachable node."""
        return self.walk.number[node] < 0 or self.tree.is_ancestor(dominator, node)


def _immediate_dominators(walk: DepthFirst, predecessors: Graph) -> list[int | None]:
    size = len(predecessors)
    semi = walk.number.copy()
    ancestor = [-1] * size
    best = list(range(size))
    dominator = [-1] * size
    buckets: list[list[int]] = [[] for _ in range(size)]

    def lowest_on_path(node: int) -> int:
        path = []
        top = node
        while ancestor[top] >= 0 and ancestor[ancestor[top]] >= 0:
            path.append(top)
            top = ancestor[top]
        for step in reversed(path):
            above = ancestor[step]
            if semi[best[above]] < semi[best[step]]:
                best[step] = best[above]
            ancestor[step] = ancestor[above]
        return best[node]

    for node in reversed(walk.preorder[1:]):
        for source in predecessors[node]:
            if walk.number[source] >= 0:
                semi[node] = min(semi[node], semi[lowest_on_path(source)])
        buckets[walk.preorder[semi[node]]].append(node)
        parent = ancestor[node] = walk.parent[node]
        for waiting in buckets[parent]:
            lowest = lowest_on_path(waiting)
            dominator[waiting] = lowest if semi[lowest] < semi[waiting] else parent
        buckets[parent].clear()
    for node in walk.preorder[1:]:
        if dominator[node] != walk.preorder[semi[node]]:
            dominator[node] = dominator[dominator[node]]
    return [None if found < 0 else found for found in dominator]


def strongly_connected(graph: Graph) -> list[list[int]]:
    """The strongly connected components, each before those that lead to it."""
    size = len(graph)
    order = DepthFirst([*graph, range(size)], size).postorder[:-1]
    predecessors = reverse(graph)
    placed = [False] * size
    components = []
    for start in reversed(order):
        if placed[start]:
            continue
        placed[start] = True
        component = [start]
        for node in component:
            for source in predecessors[node]:
                if not placed[source]:
                    placed[source] = True
                    component.append(source)
        components.append(component)
    return components[::-1]
