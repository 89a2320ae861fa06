"""The order in which a listing gives attribute groups and metadata nodes."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from dxilkit.analysis.inventory import Inventories, Inventory, in_order
from dxilkit.assembly.keywords import INLINE_NODES
from dxilkit.ir.attributes import AttributeList, AttributeSet, in_listing_order
from dxilkit.ir.debug_fields import operands_of
from dxilkit.ir.metadata import FIXED_KINDS, DINode, MDNode, Metadata, MetadataOperand
from dxilkit.ir.module import Function, Module


class Attachments:
    """Sorts an object's metadata attachments by the ids of their kinds."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def _ranks(self) -> dict[str, int]:
        kinds = dict.fromkeys([*FIXED_KINDS, *self._module.metadata_kinds])
        return {kind: rank for rank, kind in enumerate(kinds)}

    def in_order(self, metadata: dict[str, MDNode]) -> list[tuple[str, MDNode]]:
        if len(metadata) < 2:
            return list(metadata.items())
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
        firsts = {call.attributes: call for call in reversed(inventory.calls) if call.attributes not in self.group_of}
        for call in in_order(firsts.values()):
            self._add_group(call.attributes)
        naming = [
            inventory.inputs[each][0]
            for each in inventory.unusual_inputs
            if type(each) is MetadataOperand and isinstance(each.metadata, MDNode)
        ]
        records = function.debug_records
        attached = [first for node, first in inventory.attachments.items() if node not in self.nodes]
        # Only a first use numbers a node.
        for instruction in in_order(records, naming, inventory.locations.values(), attached):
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
