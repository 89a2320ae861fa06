"""The order in which a listing gives struct types, attribute groups and metadata nodes."""

from collections.abc import Iterable, Iterator

from dxilkit.analysis.inventory import Inventories, Inventory, in_order
from dxilkit.assembly.keywords import INLINE_NODES
from dxilkit.ir.attributes import AttributeList, AttributeSet, in_listing_order
from dxilkit.ir.debug_fields import operands_of
from dxilkit.ir.instructions import Call
from dxilkit.ir.metadata import FIXED_KINDS, DINode, MDNode, MDValue, Metadata, MetadataOperand
from dxilkit.ir.module import Function, Module
from dxilkit.ir.types import FloatType, IntType, StructType, Type
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Poison, Undef, Value, Zero


class Attachments:
    """Sorts an object's metadata attachments by the ids of their kinds."""

    def __init__(self, module: Module) -> None:
        kinds = dict.fromkeys([*FIXED_KINDS, *module.metadata_kinds])
        self._ranks = {kind: rank for rank, kind in enumerate(kinds)}

    def in_order(self, metadata: dict[str, MDNode]) -> list[tuple[str, MDNode]]:
        return sorted(metadata.items(), key=lambda item: self._ranks.get(item[0], len(self._ranks)))


class Numbering:
    """Numbers attribute groups and metadata nodes as they are first met. Reads every function body."""

    def __init__(self, module: Module, inventories: Inventories) -> None:
        module.load_bodies()
        self.attachments = Attachments(module)
        self.groups: dict[AttributeSet, int] = {}
        self.group_of: dict[AttributeList, int | None] = {}
        self.nodes: dict[MDNode, int] = {}
        self._unnumbered = INLINE_NODES if module.modern_constructs else ()
        for variable in module.globals:
            self._add_attached(variable.metadata)
        for nodes in module.named_metadata.values():
            self._add_nodes(nodes)
        for function in module.functions:
            self._add_group(function.attributes)
        for function in module.functions:
            self._add_attached(function.metadata)
            if not function.is_declaration:
                self._add_body(function, inventories[function])

    def _add_body(self, function: Function, inventory: Inventory) -> None:
        for call in in_order({call.attributes: call for call in reversed(inventory.calls)}.values()):
            if call.attributes not in self.group_of:
                self._add_group(call.attributes)
        naming = [users[0] for each, users in inventory.inputs.items() if _names_a_node(each)]
        records = function.debug_records
        # Only a first use numbers a node.
        for instruction in in_order(records, naming, inventory.locations.values(), inventory.with_attachments):
            roots = [each for record in records.get(instruction, ()) for each in record.operands] if records else []
            roots += [each.metadata for each in instruction.operands if type(each) is MetadataOperand]
            self._add_nodes([*roots, instruction.location])
            if instruction.metadata:
                self._add_attached(instruction.metadata)

    def _add_group(self, attributes: AttributeList) -> None:
        group = in_listing_order(attributes.function)
        self.group_of[attributes] = self.groups.setdefault(group, len(self.groups)) if group else None

    def _add_attached(self, metadata: dict[str, MDNode]) -> None:
        if metadata:
            self._add_nodes([node for _, node in self.attachments.in_order(metadata)])

    def _add_nodes(self, roots: Iterable[Metadata | None]) -> None:
        nodes = self.nodes
        stack: list[Iterator[Metadata | None]] = [iter(roots)]
        while stack:
            for node in stack[-1]:
                if isinstance(node, MDNode) and node not in nodes:
                    if isinstance(node, DINode) and node.kind in self._unnumbered:
                        continue
                    nodes[node] = len(nodes)
                    stack.append(operands_of(node))
                    break
            else:
                stack.pop()


def _names_a_node(operand: Value) -> bool:
    return type(operand) is MetadataOperand and isinstance(operand.metadata, MDNode)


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
        holders = [each for each in inventory.inputs if type(each) in _HOLDERS and each not in self._seen]
        for instruction in in_order(
            [first for type_, first in inventory.result_types.items() if type_ not in self._seen],
            [inventory.inputs[each][0] for each in holders if _may_bring_a_struct(each)],
            [call for call in inventory.calls if type(call.callee) is not Function],
            inventory.with_attachments,
        ):
            self.add_type(instruction.type)
            self.add(instruction.operands)
            if type(instruction) is Call:
                self.add((instruction.callee,))
            if instruction.metadata:
                self.add([node for _, node in self._attachments.in_order(instruction.metadata)])

    def add_type(self, root: Type) -> None:
        seen = self._seen
        stack = [] if root in seen else [root]
        seen.add(root)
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
                if isinstance(item, MDValue):
                    item = item.value
                if (type(item) in _HOLDERS or isinstance(item, MDNode)) and item not in self._seen:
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
