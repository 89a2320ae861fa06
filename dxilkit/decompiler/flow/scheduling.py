"""Which nodes get a variable and which are written where they are used; and each block's statements in order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dxilkit.cbuffer.model import Array, Struct, nested_structs
from dxilkit.decompiler.flow.statements import Assign, Do
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.nodes import Block, Node, Variable, live_nodes

# About the characters of one expression. This also bounds how deep one can be.
_MAX_LENGTH = 104
_NAME_LENGTH = 5
_LEAVES = (forms.CONSTANT, forms.NAME, forms.VARIABLE)
_COMPONENTS = (forms.LANE, forms.SWIZZLE, forms.SPLAT)
_MARKS = (forms.NON_UNIFORM, forms.EXACTLY)
_PATHS = (forms.MEMBER, forms.INDEX)


class _Site(NamedTuple):
    """Where an expression is evaluated: before which effect of which block, and whether only on a condition."""

    block: Block
    epoch: int
    is_conditional: bool = False


def schedule(blocks: Sequence[Block]) -> None:
    """Fills in each block's `phis` and `statements`, and each edge's `copies`. Definitions come before their uses."""
    _Scheduler(blocks).run()


class _Scheduler:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._nodes = live_nodes(blocks)
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in self._nodes:
            for arg in node.args:
                self._users[arg].append(node)
        self._tested = Counter(block.value for block in blocks)
        self._named: set[Node] = set()
        self._last_precise: set[Node] = set()
        # These are written out again at each use.
        self._repeated: set[Node] = set()
        self._uses: Counter[Node | None] = Counter(self._tested)

    def run(self) -> None:
        own: dict[Block | None, list[Node]] = defaultdict(list)
        for node in self._nodes:
            own[node.block].append(node)
        self._repeated.update(own[None])
        orders = [self._in_order(block, own[block]) for block in self._blocks]
        order = [node for nodes in orders for node in nodes]
        self._find_repeated(order)
        self._count_uses(order)
        self._shorten(order)
        sites = {block.value: _Site(block, len(block.effects)) for block in self._blocks}
        for block in filter(_returns_its_phi, self._blocks):
            for edge, arg in zip(block.incoming, block.phis[0].args, strict=True):
                sites[arg] = _Site(edge.source, len(edge.source.effects), len(edge.source.edges) > 1)
        for block, nodes in zip(reversed(self._blocks), reversed(orders), strict=True):
            self._place(block, nodes, sites)
        self._make_statements(orders)

    def _in_order(self, block: Block, nodes: list[Node]) -> list[Node]:
        """Each node just before its first use. What goes to a phi is last, so that it can overwrite the variable."""
        block.phis = sorted((node for node in nodes if node.form is forms.PHI), key=_position)
        reads: dict[int, list[Node]] = defaultdict(list)
        leaving: list[tuple[int, int, Node]] = []
        tested = {each for arg in block.value.args for each in (arg, *arg.args)} if block.value else set()
        for node in nodes:
            if node.form.motion in (Motion.READ, Motion.CONVERGENT):
                reads[node.epoch].append(node)
                block.is_convergent |= node.form.motion is Motion.CONVERGENT
            users = self._users.get(node, ())
            if any(user.form is forms.PHI for user in users):
                leaving.append((2 if node in tested else 1, node.position, node))
            elif any(user.block is not block for user in users) or (node in self._tested and node is not block.value):
                leaving.append((0, node.position, node))
        roots: list[Node] = []
        for epoch, effect in enumerate(block.effects):
            roots += [*effect.args, *sorted(reads[epoch], key=_position), effect]
        roots += [node for *_, node in sorted(leaving, key=lambda each: each[:2])]
        return _operands_first(block, [*roots, *([block.value] if block.value else [])])

    def _find_repeated(self, order: list[Node]) -> None:
        """Names, paths and components cost nothing to repeat, unless they hold a computed index."""
        computed: set[Node] = set()
        for node in order:
            form, base = node.form, node.args[0] if node.args else node
            if form in _LEAVES or node.is_place or form is forms.TRUNCATE:
                self._repeated.add(node)
            elif form in _COMPONENTS:
                # The one part that is used of a longer value is better named than the whole.
                is_only_part = len(self._users[base]) == 1 and base not in self._repeated and base.form is not forms.PHI
                if not is_only_part or form is forms.SPLAT:
                    self._repeated.add(node)
            elif form in _PATHS and (base in computed or (form is forms.INDEX and node.args[1].number is None)):
                if _is_small_struct(node) and len(self._users[node]) > 2:
                    self._named.add(node)
                elif not node.width:
                    computed.add(node)
                    self._repeated.add(node)
            elif form in _PATHS or form in _MARKS or self._is_plain_test(node):
                self._repeated.add(node)

    def _is_plain_test(self, node: Node) -> bool:
        """Such as `count != 0` before each of several loops, whose own tests it has to match."""
        is_only_tested = node.op in forms.COMPARISONS and self._tested[node] > 1 and node not in self._users
        return is_only_tested and all(arg.block is None for arg in node.args)

    def _count_uses(self, order: list[Node]) -> None:
        uses, named = self._uses, self._named
        for block in self._blocks:
            named.update(block.phis)
            # An operand gets a variable, which it can then share with the phi. A result can be returned as it is.
            for arg in (arg for phi in block.phis for arg in phi.args):
                uses[arg] += 1 if _returns_its_phi(block) else 2
        # `precise` on a variable covers all that leads to it, so only the last of a chain needs one.
        covered: set[Node] = set()
        for node in reversed(order):
            if node.is_precise or node.form in (*_COMPONENTS, forms.PACK):
                is_covered = node not in self._tested and covered.issuperset(self._users.get(node, ()))
                if node.is_precise and not is_covered and node.form.motion is not Motion.EFFECT:
                    self._last_precise.add(node)
                if node.is_precise or is_covered:
                    covered.add(node)
            is_wanted = uses[node] > 1 or node.hint or node in self._last_precise or _needs_declaring(node)
            if is_wanted and node not in self._repeated and node.type is not None:
                named.add(node)
            times = uses[node] if node in self._repeated else 1
            for arg in node.args:
                uses[arg] += times

    def _shorten(self, order: list[Node]) -> None:
        """Names the longest operands of what would not fit on a line."""
        lengths: dict[Node, int] = {}

        def length(node: Node) -> int:
            if node in self._named:
                return _NAME_LENGTH
            if node not in lengths:
                lengths[node] = _own_length(node) + sum(map(length, node.args))
            return lengths[node]

        for node in order:
            total = _own_length(node) + sum(map(length, node.args))
            for arg in sorted(node.args, key=length, reverse=True) if total > _MAX_LENGTH + _slack(node) else ():
                part = arg.args[0] if arg.form is forms.SPLAT or arg.form in _MARKS else arg
                can_be_named = part.width and part.block and not part.is_place
                if total > _MAX_LENGTH and length(part) > 4 * _NAME_LENGTH and can_be_named:
                    total -= length(part) - _NAME_LENGTH
                    self._named.add(part)
            lengths[node] = total

    def _place(self, block: Block, nodes: list[Node], sites: dict[Node | None, _Site]) -> None:
        """Goes from users to operands, and names each node that cannot move to where it is used."""
        epoch = len(block.effects)
        # Whether something that an effect must not pass lies between here and the next statement that is an effect.
        is_pinned_next = False
        for node in reversed(nodes):
            motion = node.form.motion
            epoch -= motion is Motion.EFFECT
            site = sites.get(node)
            if site is None or node in self._named:
                site = _Site(block, epoch)
            elif node not in self._repeated and not _can_move(node, block, site, is_pinned_next):
                self._named.add(node)
                site = _Site(block, epoch)
            if motion is not Motion.PURE:
                is_pinned_next = motion is not Motion.EFFECT or site.epoch != epoch
            is_lazy = node.op in ("select", "&&", "||")
            for number, arg in enumerate(node.args):
                sites[arg] = site._replace(is_conditional=True) if is_lazy and number else site

    def _make_statements(self, orders: list[list[Node]]) -> None:
        variables = {
            node: _variable_for(node, node in self._last_precise) for node in self._nodes if node in self._named
        }
        for node in self._nodes:
            node.args = [variables[arg].node if arg in variables else arg for arg in node.args]
        for block, nodes in zip(self._blocks, orders, strict=True):
            for node in nodes:
                if node in variables:
                    block.statements.append(Assign(variables[node], value=node))
                elif node.form.motion is Motion.EFFECT and not self._uses[node]:
                    block.statements.append(Do(value=node))
            if block.value in variables:
                block.value = variables[block.value].node
            for phi in block.phis:
                for edge, arg in zip(block.incoming, phi.args, strict=True):
                    edge.copies.append(Assign(variables[phi], value=arg, sources=phi.sources))


def _returns_its_phi(block: Block) -> bool:
    return not block.edges and not block.effects and block.phis == [block.value]


def _position(node: Node) -> int:
    return node.position


def _operands_first(block: Block, roots: Iterable[Node]) -> list[Node]:
    order: list[Node] = []
    seen = set(block.phis)
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            order.append(node)
        elif node.block is block and node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending += [(arg, False) for arg in sorted(node.args, key=_position, reverse=True)]
    return order


def _can_move(node: Node, block: Block, site: _Site, is_pinned_next: bool) -> bool:
    motion = node.form.motion
    if motion is Motion.PURE:
        return site.block.loop is block.loop
    if site.block is not block or (site.is_conditional and motion is not Motion.READ):
        return False
    if motion is Motion.EFFECT:
        return site.epoch == node.epoch + 1 and not is_pinned_next and node.form is not forms.PSEUDO_CALL
    return site.epoch == node.epoch


def _needs_declaring(node: Node) -> bool:
    """An object that is made, not picked from those that are declared."""
    return not node.width


def _is_small_struct(node: Node) -> bool:
    if not isinstance(node.type, Struct) or node.type.size > 128:
        return False
    structs = (node.type, *nested_structs(node.type.members))
    return not any(isinstance(member.type, Array) for struct in structs for member in struct.members)


def _slack(node: Node) -> int:
    """A variable that is only stored would not make the line much shorter."""
    return _MAX_LENGTH // 2 if node.form is forms.STORE else 0


def _own_length(node: Node) -> int:
    if node.form is forms.NAME or node.form is forms.MEMBER:
        return min(len(node.data) + 1, 16)
    if node.form.syntax in ("call", "method") or node.form is forms.PACK:
        return min(len(node.op), 12) + 2 * len(node.args)
    return 3


def _variable_for(node: Node, is_precise: bool) -> Variable:
    assert node.type is not None
    variable = Variable(node.type, node.hint)
    variable.is_precise = is_precise
    variable.source = node.sources[0] if node.sources else None
    return variable
