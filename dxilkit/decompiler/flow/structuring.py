"""From a reducible graph of blocks to nested statements, in one pass over the dominator tree.

A block with one way in is written where that branch is. Any other is a label: it comes after the code of the block
that dominates it, and a jump to it leaves that code. This is the method of Ramsey's "Beyond Relooper".
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dxilkit.analysis import cfg
from dxilkit.analysis.graphs import Dominators, reverse
from dxilkit.decompiler.flow.statements import Body, Case, If, Jump, Loop, Return, Scope, Statement, Switch, bodies_in
from dxilkit.decompiler.graph.nodes import Block, Edge

# With more statements than this, the code after one of a loop's exits is worth a flag to get it out of the loop.
_MAX_EXIT_STATEMENTS = 12
_MAX_COPIED_STATEMENTS = 4


class _Breakable(NamedTuple):
    """A loop or switch, the block that follows it, and the next one out."""

    statement: Loop | Switch
    follow: Block | None
    outer: "_Breakable | None"


class _Place(NamedTuple):
    """Where code goes: the end of `body`, from which it would run on into `follow`."""

    body: Body
    follow: Block | None
    inside: _Breakable | None


def structure(blocks: Sequence[Block]) -> Body:
    """`blocks` has the entry first."""
    root = _Structurer(blocks).run()
    for body in reversed(bodies_in(root)):
        body[:] = [inner for statement in body for inner in _unwrapped(statement)]
    return root


def _unwrapped(statement: Statement) -> Body:
    return statement.body if isinstance(statement, Scope) and not statement.is_left_early else [statement]


class _Structurer:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._entry = blocks[0]
        self._by_index = {block.index: block for block in blocks}
        successors: list[list[int]] = [[] for _ in range(max(self._by_index) + 1)]
        for block in blocks:
            successors[block.index] = [edge.target.index for edge in reversed(block.edges)]
        self._dominators = Dominators(successors, reverse(successors), self._entry.index)
        self._order = [self._by_index[index] for index in reversed(self._dominators.walk.postorder)]
        self._labels: set[Block] = set()
        # The labels that follow a block's own code, and those that follow the loop that it heads.
        self._after: dict[Block, list[Block]] = defaultdict(list)
        self._after_loop: dict[Block, list[Block]] = defaultdict(list)
        self._scopes: dict[Block, Scope] = {}
        self._loops: dict[Block, Loop] = {}
        # The blocks that follow some loop or switch. Only a jump to one of these can be a `break`.
        self._follows: set[Block | None] = set()
        self._pending: list[tuple[Block, _Place]] = []

    def run(self) -> Body:
        self._choose_labels()
        root: Body = []
        self._pending.append((self._entry, _Place(root, None, None)))
        while self._pending:
            self._write(*self._pending.pop())
        return root

    def _dominator(self, block: Block) -> Block:
        return self._by_index[self._dominators.immediate[block.index] or 0]

    def _ways_in(self, block: Block) -> list[Edge]:
        """Back edges aside."""
        return [edge for edge in block.incoming if not self._dominators.dominates(block.index, edge.source.index)]

    def _choose_labels(self) -> None:
        sizes = {block: len(block.statements) + 1 for block in self._order}
        convergent = {block for block in self._order if block.is_convergent}
        for block in reversed(self._order[1:]):
            sizes[self._dominator(block)] += sizes[block]
            if block in convergent:
                convergent.add(self._dominator(block))
        left: dict[Block, cfg.Loop] = {}
        for block in self._order[1:]:
            if loop := _outermost_left(self._dominator(block), block):
                left[block] = loop
            # Threads meet again after a loop, so what needs them together must not be written inside it.
            if (len(self._ways_in(block)) > 1 and not block.just_returns) or (loop and block in convergent):
                self._labels.add(block)
        for loop, exits in self._exits().items():
            own = [block for block in exits if left.get(block) is loop]
            if own and self._labels.isdisjoint(own):
                main = max(own, key=lambda block: (sizes[block], block.index))
                others_return = all(block is main or _leads_to_return(block) for block in exits)
                if others_return or sizes[main] > _MAX_EXIT_STATEMENTS:
                    self._labels.add(main)
        for block in self._order:
            if block in self._labels and block in left:
                self._after_loop[self._by_index[left[block].header]].append(block)
            elif block in self._labels:
                self._after[self._dominator(block)].append(block)

    def _exits(self) -> dict[cfg.Loop, dict[Block, None]]:
        exits: dict[cfg.Loop, dict[Block, None]] = defaultdict(dict)
        for block in self._order:
            for edge in block.edges:
                if loop := _outermost_left(block, edge.target):
                    exits[loop][edge.target] = None
        return exits

    def _before(self, labels: Sequence[Block], place: _Place) -> _Place:
        """Arranges for the labels to be written in order, and gives the place for the code before them."""
        for label in reversed(labels):
            scope = self._scopes[label] = Scope()
            place.body.append(scope)
            self._pending.append((label, place))
            place = _Place(scope.body, label, place.inside)
        return place

    def _copied(self, labels: list[Block]) -> list[Block]:
        """A jump past a label needs a scope of its own, so a short one is written out at each jump to it instead."""
        copied: dict[Block, None] = {}
        for label in reversed(labels[:-1]):
            onward = label.edges[0].target if len(label.edges) == 1 and not label.is_header else None
            size = len(label.statements) + sum(len(edge.copies) for edge in label.edges)
            is_short = size * (len(label.incoming) - 1) <= _MAX_COPIED_STATEMENTS and not label.is_convergent
            # A jump to the end of a loop's body is only a `continue`.
            is_short &= onward is not None and not any(edge.target.is_header for edge in onward.edges)
            if (
                is_short
                and onward
                and onward in self._labels
                and onward not in copied
                and self._dominator(onward) is not label
            ):
                copied[label] = None
        return list(copied)

    def _write(self, block: Block, place: _Place) -> None:
        if block.is_header:
            place = self._before(self._after_loop[block], place)
            loop = self._loops[block] = Loop(hint=block.loop_hint)
            place.body.append(loop)
            place = _Place(loop.body, block, self._breakable(loop, place))
        falling = self._fall_throughs(block) if block.is_switch else {}
        in_switch = {edge.target for edge in falling.values()}
        labels = [label for label in self._after[block] if label not in in_switch]
        self._labels.difference_update(self._copied(labels))
        place = self._before([label for label in labels if label in self._labels], place)
        place.body.extend(map(replace, block.statements))
        sources = block.end_sources
        if not block.edges:
            place.body.append(Return(value=block.value, sources=sources))
        elif block.value is None:
            self._take(block.edges[0], place)
        elif block.is_switch:
            self._write_switch(block, Switch(value=block.value, hint=block.hint, sources=sources), falling, place)
        elif block.value.number is not None:
            self._take(block.edges[0 if block.value.number else 1], place)
        else:
            branch = If([], [], block.hint, value=block.value, sources=sources)
            place.body.append(branch)
            for edge, body in zip(block.edges, branch.bodies, strict=True):
                self._take(edge, place._replace(body=body))

    def _breakable(self, statement: Loop | Switch, place: _Place) -> _Breakable:
        self._follows.add(place.follow)
        return _Breakable(statement, place.follow, place.inside)

    def _take(self, edge: Edge, place: _Place) -> None:
        target = edge.target
        place.body.extend(replace(copy) for copy in edge.copies)
        if target is place.follow:
            return
        breakable = place.inside if target in self._follows else None
        while breakable and breakable.follow is not target:
            breakable = breakable.outer
        if breakable:
            if isinstance(breakable.statement, Loop):
                breakable.statement.is_broken = True
            place.body.append(Jump(breakable.statement))
        elif self._dominators.dominates(target.index, edge.source.index):
            self._loops[target].is_continued = True
            place.body.append(Jump(self._loops[target], is_continue=True))
        elif target in self._labels and not target.just_returns:
            self._scopes[target].is_left_early = True
            place.body.append(Jump(self._scopes[target]))
        else:
            self._pending.append((target, place))

    def _fall_throughs(self, block: Block) -> dict[Edge, Edge]:
        """For a case, the one that it runs on into."""
        falling: dict[Edge, Edge] = {}
        for label in self._after[block][:-1]:
            ways_in = self._ways_in(label)
            entry = next((edge for edge in ways_in if edge.source is block and not edge.copies), None)
            others = [edge for edge in ways_in if edge is not entry]
            for case in block.edges if entry else ():
                is_in_switch = self._dominator(case.target) is block and case.target not in self._labels
                is_only_way = (is_in_switch or case in falling.values()) and all(
                    self._dominators.dominates(case.target.index, edge.source.index) for edge in others
                )
                if entry and case is not entry and case not in falling and (is_only_way or others == [case]):
                    falling[case] = entry
                    break
        return falling

    def _write_switch(self, block: Block, switch: Switch, falling: dict[Edge, Edge], place: _Place) -> None:
        place.body.append(switch)
        inside = self._breakable(switch, place)
        default, fallen_into = block.edges[0], set(falling.values())
        is_default_empty = default.target is place.follow and not default.copies
        for edge in (*block.edges[1:], default):
            if edge in fallen_into or (is_default_empty and edge.target is place.follow and not edge.copies):
                continue
            self._take(edge, self._add_case(switch, edge, falling.get(edge), inside))
            while edge in falling:
                edge = falling[edge]
                self._pending.append((edge.target, self._add_case(switch, edge, falling.get(edge), inside)))

    def _add_case(self, switch: Switch, edge: Edge, next_case: Edge | None, inside: _Breakable) -> _Place:
        scope = Scope()
        switch.cases.append(Case(edge.cases, [scope]))
        if next_case:
            self._scopes[next_case.target] = scope
        return _Place(scope.body, next_case.target if next_case else None, inside)


def _outermost_left(source: Block, target: Block) -> cfg.Loop | None:
    left, loop = None, source.loop
    while loop is not None and not target.is_in(loop):
        left, loop = loop, loop.parent
    return left


def _leads_to_return(block: Block) -> bool:
    return block.just_returns or (len(block.incoming) == 1 and all(edge.target.just_returns for edge in block.edges))
