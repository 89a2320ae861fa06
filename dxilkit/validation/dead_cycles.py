"""Irreducible cycles in unreachable code, which dominators say nothing about but DXC refuses."""

from dxilkit.analysis.cfg import ControlFlow

_Edges = dict[int, set[int]]


def irreducible_dead_blocks(flow: ControlFlow) -> list[int]:
    """What is left of the unreachable blocks once each with no predecessor is dropped and each with one is merged."""
    after: _Edges = {block: set() for block in range(len(flow.successors)) if not flow.is_reachable(block)}
    before: _Edges = {block: set() for block in after}
    for block in after:
        for target in flow.successors[block]:
            if target in after and target != block:
                after[block].add(target)
                before[target].add(block)
    pending = list(after)
    for block in pending:
        if block not in after or len(before[block]) > 1:
            continue
        # Renaming the end with fewer edges keeps a long chain from being quadratic.
        gone, *kept = sorted((block, *before[block]), key=lambda each: len(after[each]) + len(before[each]))
        pending += [*after[gone], *kept]
        _hand_over(gone, kept, after, before)
        _hand_over(gone, kept, before, after)
    return list(after)


def _hand_over(gone: int, heirs: list[int], edges: _Edges, reverse: _Edges) -> None:
    for other in edges.pop(gone):
        reverse[other].discard(gone)
        for heir in heirs:
            if heir != other:
                edges[heir].add(other)
                reverse[other].add(heir)
