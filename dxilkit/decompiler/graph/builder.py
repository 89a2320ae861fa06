"""Making nodes: each value once, in its block, and in its place among the block's effects."""

from collections.abc import Callable, Sequence
from typing import Any

from dxilkit.cbuffer.model import Array, Kind, Matrix, Member, Type, Vector
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.forms import Form, Motion
from dxilkit.decompiler.graph.nodes import Block, Node, Variable
from dxilkit.decompiler.graph.numeric import (
    InexpressibleError,
    bits_of,
    float_bits,
    is_float,
    numeric,
    with_sign,
)
from dxilkit.ir.instructions import Instruction


class Builder:
    """`source` is the instruction that is being lifted, and `is_precise` whether its arithmetic must stay as it is."""

    def __init__(self, entry: Block, dominates: Callable[[int, int], bool]) -> None:
        self.block = entry
        self.source: Instruction | None = None
        self.is_precise = False
        self._dominates = dominates
        self._made: dict[tuple[Any, ...], Node] = {}
        self._reads: list[Node] = []
        self._count = 0

    def enter(self, block: Block) -> None:
        self.block = block
        self._reads = []

    def make(self, form: Form, type_: Type | None, args: Sequence[Node] = (), data: Any = None) -> Node:
        """The node that already stands for this value here, or else a new one."""
        if form.motion is Motion.EFFECT:
            return self._effect(self.fresh(form, type_, args, data))
        block = self.block
        key = (form, id(type_), data, self.is_precise, *args)
        if form.motion is not Motion.PURE:
            key += (block, len(block.effects))
        node = self._made.get(key)
        if node and node.block and (node.block is block or self._dominates(node.block.index, block.index)):
            return node
        node = self._made[key] = self.fresh(form, type_, args, data)
        if form.motion is not Motion.PURE:
            node.after = block.effects[-1:]
            self._reads.append(node)
        return node

    def fresh(self, form: Form, type_: Type | None, args: Sequence[Node] = (), data: Any = None) -> Node:
        node = Node(form, type_, args, data)
        self._count += 1
        node.position = node.rank = self._count
        node.block, node.epoch = self.block, len(self.block.effects)
        node.is_precise = self.is_precise and form.syntax != "special"
        node.sources = [self.source] if self.source else []
        return node

    def _effect(self, node: Node) -> Node:
        node.after = [*self.block.effects[-1:], *self._reads]
        self._reads = []
        self.block.effects.append(node)
        return node

    def _derived(self, form: Form, type_: Type, base: Node | None, data: Any, *rest: Node) -> Node:
        """A node that costs nothing, so that it can live wherever its base does."""
        key = (form, base or id(type_), data, *rest)
        node = self._made.get(key)
        if node is None:
            node = self._made[key] = Node(form, type_, (base, *rest) if base else (), data)
            if base:
                node.block, node.is_place = base.block, base.is_place
                node.position, node.rank = base.position, base.rank
        return node

    def bits(self, kind: Kind, bits: int) -> Node:
        """The constant with these bits."""
        return self._derived(forms.CONSTANT, numeric(with_sign(kind, False)), None, bits & ((1 << bits_of(kind)) - 1))

    def constant(self, kind: Kind, number: float) -> Node:
        return self.bits(kind, float_bits(number, kind) if is_float(kind) else int(number))

    def name(self, text: str, type_: Type, *, is_place: bool = False) -> Node:
        node = self._derived(forms.NAME, type_, None, text)
        node.is_place = is_place
        return node

    def local(self, type_: Type, hint: str) -> Node:
        """A new place in the function's own memory."""
        variable = Variable(type_, hint, is_memory=True)
        variable.source = self.source
        variable.node.is_place = True
        return variable.node

    def output_argument(self, type_: Type, hint: str) -> Node:
        """A place for one call to write to; `result_in` then gives its value."""
        node = self.local(type_, hint)
        node.data.is_memory = False
        return node

    def result_in(self, argument: Node, call: Node) -> Node:
        node = self.fresh(forms.VARIABLE, argument.type, (), argument.data)
        node.after = [call]
        return node

    def member(self, base: Node, member: Member) -> Node:
        return self._derived(forms.MEMBER, member.type, base, member.name)

    def index(self, base: Node, index: Node, element: Type | None = None) -> Node:
        """`element` is needed where the base is a resource."""
        if element is None:
            if isinstance(base.type, Array):
                element = base.type.element
            elif isinstance(base.type, Matrix):
                element = numeric(base.kind, base.type.columns)
            elif isinstance(base.type, Vector):
                element = numeric(base.kind)
            else:
                raise InexpressibleError("what is indexed is no array")
        if index.form is forms.CONSTANT:
            is_lane = isinstance(base.type, Vector)
            return self.lane(base, index.data) if is_lane else self._derived(forms.INDEX, element, base, None, index)
        node = self.make(forms.INDEX, element, (base, index))
        node.is_place = base.is_place
        return node

    def lane(self, vector: Node, number: int) -> Node:
        if not 0 <= number < vector.width:
            raise InexpressibleError(f"component {number} is taken from a value that has {vector.width}")
        if vector.form is forms.PACK and len(vector.args) == vector.width:
            return vector.args[number]
        if vector.width == 1 and not isinstance(vector.type, Matrix):
            return vector
        return self._derived(forms.LANE, numeric(vector.kind), vector, number)

    def lanes(self, vector: Node) -> list[Node]:
        return [self.lane(vector, number) for number in range(vector.width)]

    def pack(self, lanes: Sequence[Node]) -> Node:
        if not lanes or any(lane.width != 1 for lane in lanes):
            raise InexpressibleError("a vector is made of something other than numbers")
        if len(lanes) == 1:
            return lanes[0]
        return self.make(forms.PACK, numeric(with_sign(lanes[0].kind, False), len(lanes)), tuple(lanes))

    def value_of(self, path: Node) -> Node:
        """What is at a path now. A component is read with its vector, so that the others can share the read."""
        if not path.is_place:
            return path
        if path.form is forms.LANE:
            return self.lane(self.value_of(path.args[0]), path.data)
        return self.make(forms.READ, path.type, (path,))

    def store(self, place: Node, value: Node) -> None:
        """Stores to the components of one vector become one store, if nothing was read between them."""
        if not place.is_place:
            raise InexpressibleError("the store is to memory that is read-only")
        if place.form is not forms.LANE:
            self.make(forms.STORE, None, (place, value))
            return
        vector = place.args[0]
        earlier = self._take_last_store(vector)
        written = {**(earlier.data[1] if earlier else {}), place.data: value}
        numbers = tuple(sorted(written))
        if len(numbers) == vector.width and not isinstance(vector.type, Matrix):
            place = vector
        elif len(numbers) > 1:
            place = self._derived(forms.SWIZZLE, numeric(vector.kind, len(numbers)), vector, numbers)
        packed = self.pack([written[number] for number in numbers])
        store = self.make(forms.STORE, None, (place, packed), (vector, written))
        store.sources = [*(earlier.sources if earlier else ()), *store.sources]

    def _take_last_store(self, vector: Node) -> Node | None:
        """Removes the store just before, if it is to components of this vector and one more can join it."""
        last = self.block.effects[-1] if self.block.effects and not self._reads else None
        if last is None or last.form is not forms.STORE or not last.data or last.data[0] is not vector:
            return None
        # A swizzle has at most four components, and a long vector has none.
        if len(last.data[1]) == 4 or (isinstance(vector.type, Vector) and vector.width > 4):
            return None
        self._reads = [node for node in last.after if node.form.motion is not Motion.EFFECT]
        return self.block.effects.pop()
