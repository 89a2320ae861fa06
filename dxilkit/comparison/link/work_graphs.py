"""A state object's nodes as one work graph, with the names that their shaders declare."""

from collections import defaultdict
from collections.abc import Iterator

from dxilkit.analysis.graphs import strongly_connected
from dxilkit.common.phrases import listed
from dxilkit.comparison.link.problem import Problem, advice, error
from dxilkit.comparison.link.state_object import StateObject
from dxilkit.dxil.model_entries import Entry, NodePort
from dxilkit.spec.enums import NodeIOFlags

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
            yield from _sharing_problems(node, arrays, state.may_be_incomplete)
    yield from _depth_problems(arrays)


def _array_problems(name: str, nodes: list[Entry]) -> Iterator[Problem]:
    if len({each.node.id for each in nodes}) < len(nodes):
        message = f"several nodes have the same index in {name}"
        yield error("Link.NodeArray", "node", name, message, "Give each a `NodeID` of its own.")
    traits: dict[str, set[object]] = {
        "launch mode": {each.node.launch for each in nodes},
        "input record": {tuple((port.kind, port.record_size) for port in each.node.inputs) for each in nodes},
        "use of NodeDispatchGrid": {any(each.node.dispatch_grid) for each in nodes},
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
        yield from _record_problems(node, port, target)
        if name == node.node.id.name and target is not node:
            message = f"the {node.title} outputs to the {target.title}, which is in its own array"
            yield error("Link.NodeArray", "node", name, message, "Give the target a `NodeID` with another name.")


def _record_problems(node: Entry, port: NodePort, target: Entry) -> Iterator[Problem]:
    name, hint = port.output_id.name, "Use one struct for both."
    taken = target.node.inputs[0] if target.node.inputs else NodePort()
    if taken.record_size != port.record_size:
        given = f"the {node.title} outputs records of {port.record_size:,} bytes"
        message = f"{given}, but the {target.title} takes {taken.record_size:,}"
        # The specification fixes the size of a node's records, but does not say that a longer one is refused.
        report = error if port.record_size < taken.record_size else advice
        yield report("Link.NodeRecord", "node", name, message, hint)
    if NodeIOFlags.TrackRWInputSharing in taken.flags and NodeIOFlags.TrackRWInputSharing not in port.flags:
        message = f"the {target.title} takes records with NodeTrackRWInputSharing, but the {node.title} outputs without"
        yield error("Link.NodeRecord", "node", name, message, hint)


def _sharing_problems(node: Entry, arrays: Arrays, may_be_incomplete: bool) -> Iterator[Problem]:
    shared = node.node.shares_input_of
    if not shared.name:
        return
    shares = f"the {node.title} shares the input of {shared.name}[{shared.array_index}]"
    owner = next((each for each in arrays.get(shared.name, ()) if each.node.id == shared), None)
    if owner is None:
        if not may_be_incomplete:
            message, hint = f"{shares}, but there is no such node", "Link the library that has it too."
            yield error("Link.NodeTarget", "node", shared.name, message, hint)
        return
    ports = [port for each in (node, owner) for port in each.node.inputs]
    if any(NodeIOFlags.ReadWrite in port.flags for port in ports):
        message = f"{shares}, but one of them may write to it"
        yield error("Link.NodeRecord", "node", shared.name, message, "Declare both inputs without `RW`.")
    if node.node.max_recursion_depth or owner.node.max_recursion_depth:
        message = f"{shares}, but one of them recurses"
        yield error("Link.GraphDepth", "node", shared.name, message, "Give each an input of its own.")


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
