"""A state object's nodes as one work graph, with the names that their shaders declare."""

from collections import defaultdict
from collections.abc import Iterator

from dxilkit.analysis.graphs import strongly_connected
from dxilkit.common.phrases import listed
from dxilkit.comparison.link.problem import Problem, error
from dxilkit.comparison.link.state_object import StateObject
from dxilkit.dxil.model_entries import Entry, NodePort

_MOST_DEPTH = 32
Arrays = dict[str, list[Entry]]


def graph_problems(state: StateObject) -> Iterator[Problem]:
    arrays: Arrays = defaultdict(list)
    for export in state.exports:
        if export.entry.is_node:
            arrays[export.entry.node.id.name].append(export.entry)
    for name, nodes in arrays.items():
        yield from _array_problems(name, nodes)
        for node in nodes:
            for port in node.node.outputs:
                yield from _output_problems(node, port, arrays, state.may_be_incomplete)
    yield from _depth_problems(arrays)


def _array_problems(name: str, nodes: list[Entry]) -> Iterator[Problem]:
    if len({each.node.id for each in nodes}) < len(nodes):
        message = f"several nodes have the same index in {name}"
        yield error("Link.NodeArray", "node", name, message, "Give each a `NodeID` of its own.")
    traits: dict[str, set[object]] = {
        "launch mode": {each.node.launch for each in nodes},
        "input record": {tuple((port.kind, port.record_size) for port in each.node.inputs) for each in nodes},
    }
    for trait, values in traits.items():
        if len(values) > 1:
            message = f"the nodes of the array {name} differ in their {trait}"
            yield error("Link.NodeArray", "node", name, message, "Declare the same for all of them.")


def _output_problems(node: Entry, port: NodePort, arrays: Arrays, may_be_incomplete: bool) -> Iterator[Problem]:
    name, first = port.output_id
    wanted = range(first, first + max(port.array_size, 1))
    targets = {each.node.id.array_index: each for each in arrays.get(name, ()) if each.node.id.array_index in wanted}
    missing = next((index for index in wanted if index not in targets), None)
    if missing is not None and not port.allows_sparse_nodes and not may_be_incomplete:
        message = f"the {node.title} outputs to {name}[{missing}], but there is no such node"
        hint = "Link the library that has it too, or mark the output `[AllowSparseNodes]`."
        yield error("Link.NodeTarget", "node", name, message, hint)
    for target in targets.values():
        taken = target.node.inputs[0].record_size if target.node.inputs else 0
        if taken != port.record_size:
            given = f"the {node.title} outputs records of {port.record_size:,} bytes"
            message = f"{given}, but the {target.title} takes {taken:,}"
            yield error("Link.NodeRecord", "node", name, message, "Use one struct for both.")


def _depth_problems(arrays: Arrays) -> Iterator[Problem]:
    """An array counts as one node."""
    names = list(arrays)
    numbers = {name: number for number, name in enumerate(names)}
    outputs = [[port.output_id.name for each in arrays[name] for port in each.node.outputs] for name in names]
    graph = [[numbers[target] for target in targets if target in numbers] for targets in outputs]
    chains = [0] * len(names)
    for group in strongly_connected(graph):
        if len(group) > 1:
            cycle = [names[number] for number in sorted(group)]
            message = f"the nodes {listed(cycle)} form a cycle"
            yield error("Link.GraphDepth", "node", cycle[0], message, "A node may only recurse to itself.")
        for number in group:
            recursion = max(each.node.max_recursion_depth for each in arrays[names[number]])
            chains[number] = 1 + recursion + max((chains[target] for target in graph[number]), default=0)
    if (longest := max(chains, default=0)) > _MOST_DEPTH:
        start = names[chains.index(longest)]
        message = (
            f"the chain of nodes from {start} is {longest:,} deep with its recursion, and the limit is {_MOST_DEPTH}"
        )
        yield error("Link.GraphDepth", "node", start, message, "Shorten it, or lower a `NodeMaxRecursionDepth`.")
