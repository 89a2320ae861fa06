"""Components back into vectors.

Wherever scalars are packed into a vector and come from operations that are alike, those become one operation on
vectors, whose operands are packed in turn. Each scalar stays behind as a component of it, for its other users.
"""

import heapq
from collections.abc import Sequence
from itertools import count, groupby, pairwise, permutations
from typing import Any, TypeAlias

from dxilkit.cbuffer.model import Kind, Matrix, Type
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.forms import Form, Motion
from dxilkit.decompiler.graph.idioms import MUL, flattened
from dxilkit.decompiler.graph.nodes import Block, Node, live_nodes
from dxilkit.decompiler.graph.numeric import is_float, matrix, numeric, with_sign
from dxilkit.decompiler.graph.vectors import finish_pack, recognise_vector_idioms

_Lanes: TypeAlias = tuple[Node, ...]
# How many operations deep it looks to judge whether a vector reads better than its scalars.
_LOOKAHEAD = 3
# Scalars that have more than this between them stay apart, which keeps the work linear.
_MAX_SEARCH = 400
_MAX_LEVELS = 12
_REDUCTIONS = {"||": "any", "&&": "all", "+": "dot"}
_CROSS = forms.function("cross")


def regroup(blocks: Sequence[Block]) -> None:
    regrouper = _Regrouper(live_nodes(blocks))
    regrouper.run()
    regrouper.find_reductions(live_nodes(blocks))
    regrouper.run()
    for node in live_nodes(blocks):
        if node.form is forms.PACK:
            finish_pack(node)
    recognise_vector_idioms(live_nodes(blocks))


class _Regrouper:
    def __init__(self, nodes: list[Node]) -> None:
        self._queue: list[tuple[int, int, int, Node]] = []
        self._arrivals = count()
        self._packs: dict[tuple[Block | None, _Lanes], Node] = {}
        self._gains: dict[tuple[_Lanes, int], int] = {}
        self._by_number = {node.sources[0].index: node for node in nodes if node.sources and node.form.elementwise}
        for node in nodes:
            if node.form is forms.PACK and len(node.args) == node.width:
                self._enqueue(node)

    def _enqueue(self, pack: Node) -> None:
        self._packs[pack.block, tuple(pack.args)] = pack
        # Wide vectors first, since a component joins only one; then from the end, where whole results are stored.
        width = min(len(set(pack.args)), 3)
        heapq.heappush(self._queue, (-width, -pack.position, next(self._arrivals), pack))

    def run(self) -> None:
        while self._queue:
            pack = heapq.heappop(self._queue)[-1]
            lanes = tuple(dict.fromkeys(pack.args))
            for shape, alike in groupby(lanes, _shape):
                if shape is not None:
                    self._group_best(tuple(alike), len(lanes))

    def find_reductions(self, nodes: list[Node]) -> None:
        """A chain of `||`, `&&` or `+` over the components of vectors is `any`, `all` or `dot`."""
        inner = {arg for node in nodes if node.op in _REDUCTIONS for arg in node.args if arg.form is node.form}
        for node in nodes:
            if node.op not in _REDUCTIONS or node.width > 1 or node in inner or node.kind is Kind.DOUBLE:
                continue
            terms = tuple(sorted(flattened(node, node.op, 4), key=_component_order))
            if node.op != "+":
                sides = [terms]
            elif (
                len(terms) > 2 and all(term.op == "*" and not term.is_precise for term in terms) and is_float(node.kind)
            ):
                sides = _operands(terms)
            else:
                continue
            least = (4 if node.op == "+" or len(terms) > 2 else 7) * (len(terms) - 1)
            if terms and all(len(set(each)) == len(terms) and self._gain(each, 1) >= least for each in sides):
                node.become(forms.function(_REDUCTIONS[node.op]), [self._pack(each, node) for each in sides])

    def _group_best(self, lanes: _Lanes, width: int) -> None:
        """Group all these, or the part of them that gains most."""
        size = len(lanes)
        parts = [lanes[:3], lanes[1:], lanes[:2], lanes[2:]] if size == 4 else [lanes[:2], lanes[1:]] * (size == 3)
        worth: list[tuple[int, _Lanes]] = []
        for part in [lanes, *parts] if size > 1 else ():
            gain = self._gain_as_one(part, _LOOKAHEAD) + (
                _constructor_cost(width) if len(part) == width and part[0].form is not forms.PHI else 0
            )
            if gain > 0:
                worth.append((gain, part))
            if part is lanes and gain >= 4 * size:
                break
        for _, part in sorted(worth, key=lambda each: -each[0]):
            if all(map(_shape, part)):
                part = part if _cross_operands(part) else _in_natural_order(part)
                wider = self._widened(part)
                if chosen := next((each for each in dict.fromkeys((wider, part)) if _make_room(each)), None):
                    self._group(chosen)

    def _widened(self, lanes: _Lanes) -> _Lanes:
        """With the components that this use leaves out: like instructions that carry on at the same spacing."""
        while len(lanes) < 4 and lanes[0].form is not forms.PHI and all(lane.sources for lane in lanes):
            numbers = [lane.sources[0].index for lane in lanes]
            spacing, shape = abs(numbers[1] - numbers[0]), _shape(lanes[0])
            after, before = (self._by_number.get(each) for each in (max(numbers) + spacing, min(numbers) - spacing))
            options = [(*lanes, after)] if after and _shape(after) == shape else []
            options += [(before, *lanes)] if before and _shape(before) == shape else []
            least = self._gain_as_one(lanes, _LOOKAHEAD) + 3 if options else 0
            wider = next((each for each in options if self._gain_as_one(each, _LOOKAHEAD) >= least > 3), None)
            if wider is None or len(set(wider)) < len(wider):
                break
            lanes = wider
        return lanes

    def _gain(self, lanes: _Lanes, depth: int) -> int:
        """About how many tokens these save as one vector operand."""
        first, others = lanes[0], len(lanes) - 1
        if lanes.count(first) == len(lanes):
            return others * (3 if first.form is forms.LANE else 2)
        key = lanes, depth
        if key not in self._gains:
            shapes = [_shape(lane) or (lane.form is forms.LANE and lane.args[0]) for lane in lanes]
            neighbours = sum(bool(one) and one == other for one, other in pairwise(shapes))
            gain = 3 * neighbours - _constructor_cost(len(lanes))
            if neighbours == others and first.form is forms.LANE:
                gain = others * (4 if len(set(lanes)) == len(lanes) else 1)
            elif neighbours == others and len(set(lanes)) == len(lanes):
                gain = max(
                    -_constructor_cost(len(lanes)),
                    self._gain_as_one(lanes, depth - 1) if depth else others * (first.form is not forms.PHI),
                )
            elif all(lane.form is forms.CONSTANT for lane in lanes):
                gain += others
            self._gains[key] = gain
        return self._gains[key]

    def _gain_as_one(self, lanes: _Lanes, depth: int) -> int:
        form = lanes[0].form
        if form is forms.PHI:
            # Each operand is an assignment, and a few of them are enough to judge by.
            operands = list(zip(*(lane.args[:3] for lane in lanes), strict=True))
            return sum(len(lanes) - 1 + self._gain(each, min(depth, 1)) for each in operands)
        if _cross_operands(lanes):
            return 20
        own = (len(lanes) - 1) * (1 if form.syntax in ("infix", "prefix") else 3)
        return own + sum(self._gain(each, depth) for each in _operands(lanes)[: form.elementwise])

    def _group(self, lanes: _Lanes) -> None:
        first = lanes[0]
        vector = _beside(first, first.form, numeric(first.kind, len(lanes)))
        vector.position = min(lane.position for lane in lanes)
        vector.after, vector.is_precise = first.after, first.is_precise
        vector.may_wrap = any(lane.may_wrap for lane in lanes)
        vector.sources = [source for lane in lanes for source in lane.sources]
        vector.hint = first.hint if all(lane.hint == first.hint for lane in lanes) else ""
        if first.form is forms.PHI and first.block:
            ways_in = zip(first.block.incoming, zip(*(lane.args for lane in lanes), strict=True), strict=True)
            vector.args = [self._pack(each, vector, edge.source) for edge, each in ways_in]
        elif crossed := _cross_operands(lanes):
            vector.become(_CROSS, [self._pack(each, vector) for each in crossed])
        elif product := _product_operands(lanes):
            self._become_product(vector, *product)
        else:
            vector.args = [
                self._pack(each, vector) if number < first.form.elementwise else each[0]
                for number, each in enumerate(_operands(lanes))
            ]
        for number, lane in enumerate(lanes):
            lane.become(forms.LANE, (vector,), number)
            lane.sources = ()

    def _become_product(self, vector: Node, scales: _Lanes, rows: list[_Lanes]) -> None:
        columns = list(zip(*rows, strict=True))
        is_on_left = sum(self._gain(each, 1) for each in rows) >= sum(self._gain(each, 1) for each in columns)
        parts = rows if is_on_left else columns
        factor = _beside(vector, forms.PACK, matrix(vector.kind, len(parts), len(parts[0])))
        factor.args = [self._pack(each, vector) for each in parts]
        scale = self._pack(scales, vector)
        vector.become(MUL, (scale, factor) if is_on_left else (factor, scale))

    def _pack(self, lanes: _Lanes, user: Node, end_of: Block | None = None) -> Node:
        """`end_of` is the block that a phi's operand comes from."""
        block = end_of or user.block
        pack = self._packs.get((block, lanes))
        if pack is None:
            pack = _beside(user, forms.PACK, numeric(with_sign(lanes[0].kind, False), len(lanes)))
            pack.block, pack.args = block, lanes
            if end_of:
                pack.position = max(lane.position for lane in lanes)
            self._enqueue(pack)
        pack.rank = max((lane.rank for lane in lanes if lane.block is block), default=0)
        return pack


def _beside(other: Node, form: Form, type_: Type) -> Node:
    node = Node(form, type_)
    node.block, node.epoch, node.position, node.rank = other.block, other.epoch, other.position, other.rank
    return node


def _in_natural_order(lanes: _Lanes) -> _Lanes:
    """In the listing's order, if the components of a vector that they are computed from are in that order too."""
    listed = tuple(sorted(lanes, key=lambda lane: lane.position))
    levels = [listed] if listed != lanes else []
    for level in levels:
        if all(each.form is forms.LANE and each.args[0] is level[0].args[0] for each in level):
            if all(one.data < other.data for one, other in pairwise(level)):
                return listed
        elif len(levels) < _MAX_LEVELS and level[0].form is not forms.PHI and _shape(level[0]):
            levels += _operands(level) if all(each.form is level[0].form for each in level) else []
    return lanes


def _component_order(term: Node) -> tuple[int, int]:
    lane = next((each for each in (term, *term.args) if each.form is forms.LANE), None)
    return lane.data if lane else 0, term.position


def _constructor_cost(width: int) -> int:
    return width + 2


def _shape(node: Node) -> tuple[Any, ...] | None:
    """Equal for scalars that can be components of one operation; None for one that cannot."""
    form = node.form
    if not form.elementwise or node.width != 1 or isinstance(node.type, Matrix):
        return None
    if form is forms.PHI:
        return form, node.block, id(node.type)
    operand = with_sign(node.args[0].kind, False)
    epoch = None if form.motion is Motion.PURE else node.epoch
    return form, node.block, id(node.type), operand, node.is_precise, epoch, *node.args[form.elementwise :]


def _operands(lanes: _Lanes) -> list[_Lanes]:
    """For each operand its components, with those of a commutative operation turned to match the first."""
    model = lanes[0].args
    rows = [model]
    for lane in lanes[1:]:
        args = lane.args
        if lane.form.is_commutative:
            kept = _likeness(model[0], args[0], 2) + _likeness(model[1], args[1], 2)
            if _likeness(model[0], args[1], 2) + _likeness(model[1], args[0], 2) > kept:
                args = (args[1], args[0], *args[2:])
        rows.append(args)
    return list(zip(*rows, strict=True))


def _likeness(one: Node, other: Node, depth: int) -> int:
    if one is other:
        return 8
    if one.form is not other.form:
        return 0
    if one.form is forms.LANE:
        return 7 if one.args[0] is other.args[0] else 1
    if not depth or not one.args or not other.args or one.form is forms.PHI:
        return 3
    return 2 + max(_likeness(one.args[0], each, depth - 1) for each in other.args[:2]) // 2


def _make_room(lanes: _Lanes) -> bool:
    """Whether no lane depends on another. If so, all that they depend on is ranked no later than the first of them."""
    if lanes[0].form is forms.PHI:
        return True
    block, lowest = lanes[0].block, min(lane.rank for lane in lanes)
    seen: set[Node] = set()
    pending = [each for lane in lanes for each in (*lane.args, *lane.after)]
    while pending:
        node = pending.pop()
        if node.block is not block or node.rank < lowest or node in seen:
            continue
        if node in lanes or len(seen) > _MAX_SEARCH:
            return False
        seen.add(node)
        if node.form is not forms.PHI:
            pending += node.args
            pending += node.after
    for node in (*seen, *lanes):
        node.rank = lowest
    return True


def _cross_operands(lanes: _Lanes) -> tuple[_Lanes, _Lanes] | None:
    if len(lanes) != 3 or lanes[0].op != "-" or lanes[0].is_precise or not is_float(lanes[0].kind):
        return None
    if any(product.op != "*" for lane in lanes for product in lane.args):
        return None
    products = [[set(product.args) for product in lane.args] for lane in lanes]
    for ay, bz in permutations(lanes[0].args[0].args):
        for az, by in permutations(lanes[0].args[1].args):
            for bx, ax in ((one, other) for one in products[1][0] for other in products[1][1]):
                if products[1:] == [[{az, bx}, {ax, bz}], [{ax, by}, {ay, bx}]]:
                    return (ax, ay, az), (bx, by, bz)
    return None


def _product_operands(lanes: _Lanes) -> tuple[_Lanes, list[_Lanes]] | None:
    """For a sum of vectors that are each scaled by one number, as `mul` leaves it: the numbers and the vectors."""
    scales: list[Node] = []
    rows: list[_Lanes] = []
    if lanes[0].op != "mad" or len(lanes) > 4 or lanes[0].is_precise or not is_float(lanes[0].kind):
        return None
    while len(rows) < 4 and len({lane.form for lane in lanes}) == 1 and lanes[0].op in ("mad", "*"):
        shared = [each for each in lanes[0].args[:2] if all(each in lane.args[:2] for lane in lanes)]
        if not shared:
            break
        scales.insert(0, shared[0])
        rows.insert(0, tuple(lane.args[1] if lane.args[0] is shared[0] else lane.args[0] for lane in lanes))
        if lanes[0].op == "*":
            return tuple(scales), rows
        lanes = tuple(lane.args[2] for lane in lanes)
    return None
