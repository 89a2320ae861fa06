from hypothesis import given, settings
from hypothesis import strategies as st

import dxilkit
from dxilkit.analysis.graphs import Dominators, reverse, strongly_connected
from dxilkit.analysis.sizes import DataLayout
from dxilkit.ir import types
from tests.support.tables import rows

graphs = st.integers(1, 9).flatmap(
    lambda size: st.lists(st.lists(st.integers(0, size - 1), max_size=3, unique=True), min_size=size, max_size=size)
)
seeded = settings(derandomize=True, max_examples=300, deadline=None)


def reached(graph, start, without=None):
    found = [] if start == without else [start]
    for node in found:
        found += [target for target in graph[node] if target != without and target not in found]
    return set(found)


def function_of(graph):
    blocks = []
    for node, targets in enumerate(graph):
        cases = " ".join(f"i32 {number}, label %b{target}" for number, target in enumerate(targets[1:]))
        blocks.append(f"b{node}: " + (f"switch i32 %x, label %b{targets[0]} [{cases}]" if targets else "ret void"))
    return "define void @f(i32 %x) {\n" + "\n".join(blocks) + "\n}"


@seeded
@given(graphs)
def test_a_dominator_is_a_node_that_every_path_crosses(graph):
    dominators = Dominators(graph, reverse(graph), 0)
    for node in range(len(graph)):
        dominated = {other for other in range(len(graph)) if dominators.dominates(node, other)}
        assert dominated == set(range(len(graph))) - reached(graph, 0, without=node)


@seeded
@given(graphs)
def test_components_reach_each_other_and_come_callees_first(graph):
    position = {node: number for number, group in enumerate(strongly_connected(graph)) for node in group}
    for node in range(len(graph)):
        for other in reached(graph, node):
            assert (position[other] == position[node]) == (node in reached(graph, other))
            assert position[other] <= position[node]


@settings(seeded, max_examples=100)
@given(graphs)
def test_loop_depth_counts_the_natural_loops_around_a_block(graph):
    live, backwards = reached(graph, 0), reverse(graph)
    depths = [0] * len(graph)
    for header in live:
        latches = [node for node in backwards[header] if node in live - reached(graph, 0, without=header)]
        body = {node for latch in latches for node in reached(backwards, latch, without=header)}
        for node in ({header} | body) & live if latches else ():
            depths[node] += 1
    assert list(dxilkit.parse(function_of(graph)).blocks["loop_depth"]) == depths


def test_edges_are_labelled():
    edges = dxilkit.parse(function_of([[1], [2, 1, 2], []])).edges
    assert rows(edges, "source", "target", "label", "is_back_edge")[1:] == [
        (1, 2, "default", False),
        (1, 1, "case 0", True),
        (1, 2, "case 1", False),
    ]


def test_thousands_of_nested_loops_need_no_recursion():
    depth = 3000
    graph = [[node + 1] for node in range(depth + 1)]
    graph += [[depth + 2 + step, depth - step] for step in range(depth)] + [[]]
    assert dxilkit.parse(function_of(graph)).blocks["loop_depth"].max() == depth


def test_sizes_follow_the_data_layout():
    struct = types.literal_struct([types.HALF, types.vector(types.FLOAT, 3), types.array(types.I64, 2)])
    assert DataLayout("e-i64:64-f16:16").extent(struct) == (32, 8, (0, 4, 16))
    assert DataLayout("e-f16:32").size(types.array(types.HALF, 10)) == 40


def test_a_struct_that_contains_itself_has_a_size():
    cyclic = types.named_struct("S")
    cyclic.define([types.I32, types.array(cyclic, 2)])
    assert DataLayout("").size(cyclic) == 4
