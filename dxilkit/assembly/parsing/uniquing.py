"""Merges equal metadata nodes, as LLVM does for all that are not `distinct`."""

from collections.abc import Hashable
from typing import Any

from dxilkit.ir.debug_fields import operands_of
from dxilkit.ir.metadata import DINode, MDNode, MDTuple


class Uniquer:
    def __init__(self) -> None:
        # Keyed by anything, so that an operand need not be tested before it is looked up.
        self._merged: dict[Any, Any] = {}
        self._by_content: dict[Hashable, MDNode] = {}
        self._open: set[MDNode] = set()
        self._on_cycle: set[MDNode] = set()

    def unique(self, root: MDNode) -> MDNode:
        """The node that stands for this one. All that it leads to is merged as well."""
        pending = [] if root in self._merged else [root]
        while pending:
            node = pending.pop()
            if node not in self._merged:
                self._visit(node, pending)
        found: MDNode = self._merged[root]
        return found

    def _visit(self, root: MDNode, pending: list[MDNode]) -> None:
        stack = [(root, operands_of(root))]
        self._open.add(root)
        while stack:
            node, operands = stack[-1]
            for operand in operands:
                if not isinstance(operand, MDNode) or operand in self._merged:
                    continue
                if operand is node:
                    node.is_distinct = True
                elif operand.is_distinct:
                    # Its identity is settled, so nothing waits for it; this breaks most cycles.
                    pending.append(operand)
                elif operand in self._open:
                    self._on_cycle.add(operand)
                else:
                    self._open.add(operand)
                    stack.append((operand, operands_of(operand)))
                    break
            else:
                stack.pop()
                self._close(node)

    def _close(self, node: MDNode) -> None:
        self._open.remove(node)
        content = self._rewrite(node)
        first = node if node.is_distinct else self._by_content.setdefault(content, node)
        self._merged[node] = node if node in self._on_cycle else first

    def _rewrite(self, node: MDNode) -> Hashable:
        merged = self._merged.get
        if isinstance(node, MDTuple):
            node.operands = [merged(operand, operand) for operand in node.operands]
            return tuple(node.operands)
        assert isinstance(node, DINode)
        for name, value in node.fields.items():
            if isinstance(value, MDNode):
                node.fields[name] = merged(value, value)
            elif isinstance(value, tuple):
                node.fields[name] = tuple(merged(item, item) for item in value)
        return node.kind, frozenset(item for item in node.fields.items() if item[1])
