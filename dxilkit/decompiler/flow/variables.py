"""Out of SSA form: a phi shares one variable with its operands wherever their lives do not overlap."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from dxilkit.decompiler.flow.statements import Assign
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Block, Edge, Node, Variable, is_same, tree, variables_in

_FIXED = (forms.CONSTANT, forms.NAME, forms.MEMBER, forms.INDEX, forms.LANE, forms.SWIZZLE, forms.SPLAT, forms.PACK)
_MAX_KNOWN = 32


def merge_variables(blocks: Sequence[Block]) -> None:
    """Afterwards an edge's copies run one after another, and those that would change nothing are gone."""
    edges = [edge for block in blocks for edge in block.edges if edge.copies]
    if not edges:
        return
    lives = _Lives(blocks, edges)
    groups = _Groups(lives.overlaps(blocks))
    # A copy inside a loop is the one most worth losing.
    edges.sort(key=lambda edge: not (edge.target.is_header and edge.source.is_in(edge.target.loop)))
    for copy in (copy for edge in edges for copy in edge.copies):
        if (source := _copied(copy.value)) in lives.home:
            groups.join(copy.variable, source)
    for variable in lives.home:
        leader = variable.node.data = groups.leader(variable)
        leader.hint = leader.hint or variable.hint
        leader.is_precise |= variable.is_precise
    for statement in (each for block in blocks for each in block.statements):
        if isinstance(statement, Assign):
            statement.variable = statement.variable.node.data
    for copy in (copy for edge in edges for copy in edge.copies):
        copy.variable = copy.variable.node.data
    for block in blocks:
        if len(block.edges) > 1 and any(edge.copies for edge in block.edges):
            _hoist_copies(block, lives)
    for block in blocks:
        block.phis = []
    for edge in edges:
        edge.copies = _in_sequence(edge.copies)
    _drop_repeated_assignments(blocks)


def _copied(value: Node) -> Variable | None:
    return value.data if value.form is forms.VARIABLE else None


class _Lives:
    """Where the variables that take part in copies are live."""

    def __init__(self, blocks: Sequence[Block], edges: list[Edge]) -> None:
        self._webs = _Groups({})
        self.home: dict[Variable, Block] = {copy.variable: edge.target for edge in edges for copy in edge.copies}
        copied = {_copied(copy.value) for edge in edges for copy in edge.copies}
        for block in blocks:
            for statement in block.statements:
                if isinstance(statement, Assign) and statement.variable in copied:
                    self.home[statement.variable] = block
        for copy in (copy for edge in edges for copy in edge.copies):
            if (source := _copied(copy.value)) in self.home:
                self._webs.join(copy.variable, source)
        # A block's own phis are not among those that are live into it.
        self.into: dict[Block, set[Variable]] = defaultdict(set)
        for block in blocks:
            values = [block.value, *(each.value for each in block.statements)]
            for variable in self._read_by([*values, *(copy.value for edge in block.edges for copy in edge.copies)]):
                self._extend(variable, block)

    def _read_by(self, values: Iterable[Node | None]) -> list[Variable]:
        return [variable for value in values for variable in variables_in(value) if variable in self.home]

    def _extend(self, variable: Variable, user: Block) -> None:
        pending = [user]
        while pending:
            block = pending.pop()
            if block is not self.home[variable] and variable not in self.into[block]:
                self.into[block].add(variable)
                pending += [edge.source for edge in block.incoming]

    def overlaps(self, blocks: Sequence[Block]) -> dict[Variable, set[Variable]]:
        """For each variable, those of its web that it cannot share storage with."""
        found: dict[Variable, set[Variable]] = defaultdict(set)
        web_of = {variable: self._webs.leader(variable) for variable in self.home}
        with_definitions = set(self.home.values())
        for block in (block for block in blocks if block in with_definitions):
            live: dict[Variable, set[Variable]] = defaultdict(set)
            leaving = self._read_by([block.value, *(copy.value for edge in block.edges for copy in edge.copies)])
            for variable in (*leaving, *(each for edge in block.edges for each in self.into[edge.target])):
                live[web_of[variable]].add(variable)
            for statement in reversed(block.statements):
                if isinstance(statement, Assign) and statement.variable in web_of:
                    rivals = live[web_of[statement.variable]]
                    rivals.discard(statement.variable)
                    found[statement.variable] |= rivals
                for variable in self._read_by([statement.value]):
                    live[web_of[variable]].add(variable)
            for copy in block.incoming[0].copies if block.incoming else ():
                found[copy.variable] |= live[web_of[copy.variable]] - {copy.variable}
        for variable, rivals in list(found.items()):
            for rival in rivals:
                found[rival].add(variable)
        return found


class _Groups:
    """Disjoint sets of variables, in which no two overlap."""

    def __init__(self, overlaps: dict[Variable, set[Variable]]) -> None:
        self._overlaps = overlaps
        self._leaders: dict[Variable, Variable] = {}
        self._members: dict[Variable, set[Variable]] = {}

    def leader(self, variable: Variable) -> Variable:
        return self._leaders.get(variable, variable)

    def join(self, one: Variable, other: Variable) -> None:
        kept, added = self.leader(one), self.leader(other)
        members, joining = self._members.setdefault(kept, {kept}), self._members.setdefault(added, {added})
        if len(members) < len(joining):
            kept, added, members, joining = added, kept, joining, members
        if kept is added or any(not members.isdisjoint(self._overlaps.get(each, ())) for each in joining):
            return
        members |= joining
        self._leaders.update(dict.fromkeys(joining, kept))


def _hoist_copies(block: Block, lives: _Lives) -> None:
    """Moves copies to before the branch where no other way out minds: `x = 0; if (c) x = 1;` needs no `else`."""
    minded: dict[Variable, set[Edge | None]] = defaultdict(set)
    for edge in block.edges:
        for variable in lives.into[edge.target]:
            minded[variable.node.data].add(edge)
        for copy in edge.copies:
            for variable in variables_in(copy.value):
                minded[variable].add(None)
    for variable in variables_in(block.value):
        minded[variable].add(None)
    # Constants make the most natural defaults.
    for edge in sorted(block.edges, key=lambda edge: -sum(copy.value.number is not None for copy in edge.copies)):
        target = edge.target
        enters_loop = target.is_header and not block.is_in(target.loop)
        if len(target.incoming) < 2 or enters_loop or not target.is_in(block.loop) or target.just_returns:
            continue
        hoisted = [copy for copy in edge.copies if minded[copy.variable] <= {edge}]
        edge.copies = [copy for copy in edge.copies if copy not in hoisted]
        block.statements += hoisted
        for copy in hoisted:
            minded[copy.variable].add(None)


def _in_sequence(copies: list[Assign]) -> list[Assign]:
    """Orders copies that happen all at once so that none overwrites what another has yet to read."""
    waiting = {copy.variable: copy for copy in copies if _copied(copy.value) is not copy.variable}
    reads = {copy: {each for each in variables_in(copy.value) if each is not copy.variable} for copy in copies}
    readers: dict[Variable, int] = defaultdict(int)
    for variable in (each for copy in waiting.values() for each in reads[copy]):
        readers[variable] += 1
    ordered: list[Assign] = []
    last: list[Assign] = []
    ready = [copy for copy in reversed(waiting.values()) if not readers[copy.variable]]
    while waiting:
        copy = ready.pop() if ready else next(iter(waiting.values()))
        del waiting[copy.variable]
        if readers[copy.variable]:
            # In a cycle, such as a swap, one new value waits in a variable of its own.
            held = Variable(copy.variable.type, "held")
            last.append(Assign(copy.variable, value=held.node, sources=copy.sources))
            copy.variable = held
        ordered.append(copy)
        for variable in sorted(reads[copy] & waiting.keys(), key=lambda each: copies.index(waiting[each])):
            readers[variable] -= 1
            if not readers[variable]:
                ready.append(waiting[variable])
    return ordered + last


def _drop_repeated_assignments(blocks: Sequence[Block]) -> None:
    """Drops the assignment of a constant, an input or a variable to a variable that is known to hold it already."""
    known_on: dict[Edge, dict[Variable, Node]] = {}
    for block in blocks:
        known = known_on.pop(block.incoming[0], {}) if len(block.incoming) == 1 else {}
        block.statements = [each for each in block.statements if not isinstance(each, Assign) or _changes(each, known)]
        for edge in block.edges:
            known_on[edge] = dict(known)
            edge.copies = [copy for copy in edge.copies if _changes(copy, known_on[edge])]


def _changes(assignment: Assign, known: dict[Variable, Node]) -> bool:
    variable, value = assignment.variable, assignment.value
    before = known.pop(variable, None)
    if before and is_same(before, value):
        known[variable] = before
        return False
    for stale in [each for each, held in known.items() if held.data is variable]:
        del known[stale]
    is_copy = value.form is forms.VARIABLE and value.block is None
    is_fixed = all(node.form in _FIXED for node in tree(value))
    if (is_copy or is_fixed) and len(known) < _MAX_KNOWN:
        known[variable] = value
    return True
