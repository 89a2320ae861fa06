"""What is known while one function is lifted, and the operands of one DXIL operation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

from dxilkit.cbuffer.model import Kind, Type
from dxilkit.decompiler.declaring.heads import Head, Parameter
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.declaring.resources import ResourceType
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.forms import Form
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import UINT, InexpressibleError
from dxilkit.decompiler.lifting.addresses import Address, Memory
from dxilkit.ir import types as ir
from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantAggregate, ConstantFloat, ConstantInt, Undef, Value, Zero, int_value
from dxilkit.spec.operations import Operation

# A vector or a struct is a list, with None for each part that nothing uses.
Lifted: TypeAlias = "Node | Address | Sequence[Lifted] | None"
_MAX_PARTS = 1024


class Lifting:
    """`values` has what each value has been lifted to, and `taken` which parts of each struct the code uses."""

    def __init__(self, declarations: Declarations, heads: dict[Function, Head], head: Head, builder: Builder) -> None:
        self.declarations = declarations
        self.heads = heads
        self.head = head
        self.builder = builder
        self.memory = Memory(builder)
        self.values: dict[Value, Lifted] = {}
        self.taken: dict[Value, set[int]] = {}
        # For each load and store of a local that is written only once, the local; and what each such holds.
        self.tables: dict[Value, Value] = {}
        self.entries: dict[Value, dict[int, Node]] = defaultdict(dict)
        # The variables that the function returns or emits, by their port's role.
        self.locals: dict[str, Node] = {}

    def lifted(self, value: Value) -> Lifted:
        found = self.values.get(value)
        if found is None:
            found = self.values[value] = self._constant(value)
        return found

    def _constant(self, value: Value) -> Lifted:
        """What is undefined becomes zero."""
        type_ = value.type
        if isinstance(value, ConstantInt | ConstantFloat):
            kind = self.declarations.kind_of(type_)
            return self.builder.bits(kind, value.value if isinstance(value, ConstantInt) else value.bits)
        if isinstance(value, ConstantAggregate) and not any(each.type.children for each in value.operands):
            return [self.lifted(each) for each in value.operands]
        if not isinstance(value, Undef | Zero):
            raise InexpressibleError("an operand has no value here")
        zeros = [self.builder.bits(self.declarations.kind_of(each), 0) for each in parts_of(type_)]
        return zeros if type_.children else zeros[0]

    def node(self, value: Value) -> Node:
        """A scalar or an object."""
        found = self.lifted(value)
        if not isinstance(found, Node):
            raise InexpressibleError(f"an operand of type {value.type} is not expected here")
        return found

    def scalar(self, value: Value) -> Node:
        found = self.node(value)
        if found.width != 1:
            raise InexpressibleError("an operand is not a number")
        return found

    def lanes(self, value: Value) -> list[Node]:
        """The components of a vector, or a scalar alone."""
        found = self.lifted(value)
        listed = [found] if isinstance(found, Node | Address) or found is None else found
        nodes = [each for each in listed if isinstance(each, Node)]
        if not nodes or len(nodes) != len(listed):
            raise InexpressibleError(f"an operand of type {value.type} is not expected here")
        return nodes

    def each(self, work: Callable[..., Node], *operands: Value) -> Lifted:
        """Applies the work to each component. A scalar among vectors goes with all of them."""
        if not any(isinstance(operand.type, ir.VectorType) for operand in operands):
            return work(*map(self.node, operands))
        columns = [self.lanes(operand) for operand in operands]
        width = max(map(len, columns))
        if any(len(column) not in (1, width) for column in columns):
            raise InexpressibleError("the operands are vectors of different lengths")
        return [work(*(column[number % len(column)] for column in columns)) for number in range(width)]

    def spread(self, node: Node, type_: ir.Type) -> Lifted:
        """A value of HLSL's as the IR has it."""
        return self.builder.lanes(node) if isinstance(type_, ir.VectorType) else node

    def parameter(self, parameter: Parameter) -> Node:
        return self.builder.name(parameter.name, parameter.type, is_place=parameter.is_place)

    def object(self, role: str) -> Node:
        if role not in self.head.objects:
            raise InexpressibleError("the entry point has nothing that this could refer to")
        return self.parameter(self.head.objects[role])


def parts_of(type_: ir.Type) -> Sequence[ir.Type]:
    """The types of a vector's or a struct's parts, or a scalar's own."""
    if isinstance(type_, ir.SequenceType) and 0 < type_.count <= _MAX_PARTS:
        return [type_.element] * type_.count
    return type_.members if isinstance(type_, ir.StructType) and type_.members else [type_]


class Use:
    """One call of a DXIL operation. Its operands go by their names, and `use["name"]` is a scalar."""

    def __init__(self, state: Lifting, call: Call, operation: Operation) -> None:
        self.state = state
        self.builder = state.builder
        self.call = call
        self.operation = operation
        self.name = operation.name

    def value(self, name: str) -> Value:
        return self.call.operands[self.operation.positions[name]]

    def __getitem__(self, name: str) -> Node:
        return self.state.scalar(self.value(name))

    def has(self, name: str) -> bool:
        return name in self.operation.positions and not isinstance(self.value(name), Undef)

    def named(self, prefix: str) -> list[str]:
        """The operands whose names start so."""
        return [name for name in self.operation.positions if name.startswith(prefix)]

    def vector(self, prefix: str, width: int | None = None) -> Node:
        return self.builder.pack([self[name] for name in self.named(prefix)[:width]])

    def constant(self, name: str) -> int:
        number = int_value(self.value(name))
        if number is None:
            raise InexpressibleError(f"its {name} is not a constant")
        return number

    def resource(self, position: int = 1) -> tuple[Node, ResourceType]:
        node = self.state.node(self.call.operands[position])
        if not isinstance(node.type, ResourceType):
            raise InexpressibleError("its handle is not that of a known resource")
        return node, node.type

    @property
    def kind(self) -> Kind:
        """Of its result, or of the first part of it."""
        return self.state.declarations.kind_of(parts_of(self.call.type)[0])

    def takes(self, part: int) -> bool:
        """Whether the code uses that part of its result."""
        taken = self.state.taken.get(self.call, ())
        return part in taken or -1 in taken

    def make(self, form: Form, type_: Type | None, *args: Node) -> Node:
        return self.builder.make(form, type_, args)

    def flags(self, name: str, words: Sequence[str]) -> Node:
        """Constant flags by HLSL's names for their bits."""
        node = self[name]
        if node.form is not forms.CONSTANT or not node.data or node.data >> len(words):
            return node
        first, *others = (self.builder.name(word, UINT) for bit, word in enumerate(words) if node.data >> bit & 1)
        for other in others:
            first = self.builder.make(forms.infix("|"), UINT, (first, other))
        return first


Handler: TypeAlias = Callable[[Use], Lifted]
