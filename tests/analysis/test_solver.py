from hypothesis import given, settings
from hypothesis import strategies as st

from dxilkit.analysis.solver import Analysis

GRAPHS = st.integers(1, 12).flatmap(
    lambda size: st.lists(st.lists(st.integers(0, size - 1), max_size=3), min_size=size, max_size=size)
)


class Reached(Analysis):
    def __init__(self, graph):
        super().__init__()
        self.graph, self.visits = graph, 0

    def inputs(self, node):
        return self.graph[node]

    def transfer(self, node, inputs):
        self.visits += 1
        return frozenset({node}).union(*(self.known.get(each, ()) for each in inputs))


class Depth(Reached):
    def transfer(self, node, inputs):
        self.visits += 1
        return 1 + max((self.known.get(each, 0) for each in inputs), default=0)

    def revise(self, node, old, new, changes):
        return new if changes < 3 else float("inf")


def walked(graph, start):
    found = [start]
    for node in found:
        found += set(graph[node]) - set(found)
    return set(found)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(GRAPHS)
def test_the_solution_is_what_a_plain_walk_finds(graph):
    analysis = Reached(graph)
    for node in range(len(graph)):
        assert analysis.of(node) == walked(graph, node)


def test_only_what_is_needed_is_visited_and_a_long_chain_once():
    analysis = Depth([[], *([node] for node in range(20_000))])
    assert (analysis.of(10_000), analysis.visits) == (10_001, 10_001)


def test_a_fact_that_would_grow_for_ever_is_widened():
    analysis = Depth([[1], [2], [1, 3], []])
    assert (analysis.of(0), analysis.of(3)) == (float("inf"), 1)
