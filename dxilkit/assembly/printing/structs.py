"""The order in which a listing gives struct types."""

from collections.abc import Iterable, Iterator

from dxilkit.analysis.inventory import Inventories, Inventory, in_order
from dxilkit.assembly.printing.numbering import Attachments
from dxilkit.ir.debug_fields import operands_of
from dxilkit.ir.instructions import Call
from dxilkit.ir.metadata import DINode, MDNode, MDTuple, MDValue, Metadata, MetadataOperand
from dxilkit.ir.module import Function, Module
from dxilkit.ir.types import FloatType, IntType, StructType, Type
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Poison, Undef, Value, Zero


def listed_structs(module: Module, inventories: Inventories) -> list[StructType]:
    """The identified structs that the module uses, as they are first met. Reads every function body."""
    if module.modern_constructs:
        return module.structs
    finder = _StructFinder(Attachments(module))
    for variable in module.globals:
        finder.add_type(variable.type)
        finder.add_type(variable.value_type)
        finder.add([variable.initializer])
    for alias in module.aliases:
        finder.add_type(alias.type)
        finder.add([alias.aliasee])
    for function in module.functions:
        finder.add_type(function.value_type)
        finder.add(function.extra_operands.values())
        if not function.is_declaration:
            finder.add_body(inventories[function])
    for nodes in module.named_metadata.values():
        finder.add(nodes)
    return finder.structs


# The only operands that can bring in a struct.
_HOLDERS = frozenset((Undef, Poison, Zero, ConstantAggregate, ConstantExpr, MetadataOperand))
_ENTERED = _HOLDERS | {MDTuple, DINode}


def _may_bring_a_struct(holder: Value) -> bool:
    if type(holder) is MetadataOperand:
        return type(holder.metadata) is not MDValue or type(holder.metadata.value) in _HOLDERS
    return type(holder) is ConstantExpr or not isinstance(holder.type, (IntType, FloatType))


class _StructFinder:
    def __init__(self, attachments: Attachments) -> None:
        self.structs: list[StructType] = []
        self._attachments = attachments
        self._seen: set[object] = set()

    def add_body(self, inventory: Inventory) -> None:
        """Only the first use of a type or an operand can bring in a struct."""
        holders = [each for each in inventory.unusual_inputs if type(each) in _HOLDERS and each not in self._seen]
        for instruction in in_order(
            [first for type_, first in inventory.result_types.items() if type_ not in self._seen],
            [inventory.inputs[each][0] for each in holders if _may_bring_a_struct(each)],
            [call for call in inventory.calls if type(call.callee) is not Function],
            [first for node, first in inventory.attachments.items() if node not in self._seen],
        ):
            self.add_type(instruction.type)
            self.add(instruction.operands)
            if type(instruction) is Call:
                self.add((instruction.callee,))
            if instruction.metadata:
                self.add([node for _, node in self._attachments.in_order(instruction.metadata)])

    def add_type(self, root: Type) -> None:
        seen = self._seen
        if root in seen:
            return
        seen.add(root)
        stack = [root]
        while stack:
            type_ = stack.pop()
            if isinstance(type_, StructType) and not type_.is_literal:
                self.structs.append(type_)
            for child in reversed(type_.children):
                if child not in seen:
                    seen.add(child)
                    stack.append(child)

    def add(self, roots: Iterable[Value | Metadata | None]) -> None:
        stack: list[Iterator[Value | Metadata | None]] = [iter(roots)]
        while stack:
            for item in stack[-1]:
                if type(item) is MDValue:
                    item = item.value
                if type(item) in _ENTERED and item not in self._seen:
                    self._seen.add(item)
                    stack.append(self._enter(item))
                    break
            else:
                stack.pop()

    def _enter(self, item: Value | Metadata | None) -> Iterator[Value | Metadata]:
        if isinstance(item, MDNode):
            return operands_of(item)
        if isinstance(item, MetadataOperand):
            return iter((item.metadata,))
        assert isinstance(item, Value)
        self.add_type(item.type)
        return iter(item.operands if isinstance(item, ConstantAggregate | ConstantExpr) else ())
