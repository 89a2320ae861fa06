"""Metadata: numbered and named nodes, operands and attachments."""

import re
from collections.abc import Callable, Iterable

from dxilkit.assembly.parsing.debug_info import DebugInfoReader
from dxilkit.assembly.parsing.state import State
from dxilkit.assembly.parsing.tokens import is_name, shorten
from dxilkit.assembly.parsing.uniquing import Uniquer
from dxilkit.ir.debug_fields import FIELDS
from dxilkit.ir.metadata import FIXED_KINDS, DINode, MDNode, MDString, MDTuple, MDValue, Metadata, MetadataOperand
from dxilkit.ir.values import Constant, Value

NUMBERED = re.compile(r"![0-9]+")
_DEBUG_KIND = re.compile(r"!(Generic)?DI[A-Z]\w*")


class MetadataReader:
    def __init__(self, state: State, read_constant: Callable[[], Value]) -> None:
        self._state = state
        self._cursor = state.cursor
        # Inside a function this is replaced by a reader that knows its locals.
        self.read_value = read_constant
        self._debug_info = DebugInfoReader(state, self._operand)
        self._uniquer = Uniquer()
        self._numbered: dict[str, MDNode] = {}
        self._undefined: dict[str, MDNode] = {}
        self._leaves: dict[str | Value, Metadata] = {}
        self._arguments: dict[Metadata, MetadataOperand] = {}
        self._kinds = dict.fromkeys(FIXED_KINDS)

    def announce(self, at: int) -> None:
        """Makes the empty node for the definition at this token, so that any node can refer to it."""
        cursor = self._cursor
        number = cursor.tokens[at]
        if number in self._numbered:
            raise cursor.error(f"{shorten(number)} is defined twice", "Give one of the two an unused number.", at)
        cursor.position = at + 2
        if cursor.peek() == "metadata":
            raise cursor.unexpected("a node", hint="This is the syntax of LLVM 3.5 and older: delete each 'metadata'.")
        self._numbered[number] = self._empty_node(cursor.accept("distinct"))

    def definition(self) -> None:
        cursor = self._cursor
        origin = cursor.place(cursor.position)
        node = self._numbered[cursor.take()]
        node.origin = origin
        cursor.expect("=")
        cursor.accept("distinct")
        self._fill(node)

    def merge_definitions(self) -> None:
        self._numbered = {number: self._uniquer.unique(node) for number, node in self._numbered.items()}

    def named_definition(self) -> None:
        cursor = self._cursor
        name = cursor.unescape(cursor.take()[1:])
        for token in ("=", "!", "{"):
            cursor.expect(token, "in named metadata, as in !name = !{!0}")
        nodes = cursor.items(self._listed_node, "}")
        self._state.module.named_metadata.setdefault(name, []).extend(nodes)

    def at_attachment(self, ahead: int = 0) -> bool:
        token = self._cursor.peek(ahead)
        return (
            is_name(token, "!") and token[1] != '"' and not token[1].isdigit() and self._cursor.peek(ahead + 1) != "="
        )

    def attachment(self, attached: dict[str, MDNode]) -> None:
        """Adds the next one, unless its node is never defined."""
        cursor = self._cursor
        kind = cursor.unescape(cursor.take()[1:])
        self._kinds[kind] = None
        token = cursor.peek()
        node = self._node()
        if token not in self._undefined:
            attached[kind] = node

    def argument(self) -> MetadataOperand:
        """What follows `metadata` in a call."""
        metadata = self._argument()
        return self._arguments.get(metadata) or self._arguments.setdefault(metadata, MetadataOperand(metadata))

    def _argument(self) -> Metadata:
        if self._cursor.peek() == "null":
            raise self._cursor.unexpected("metadata", hint="An argument cannot be null; the empty node is !{}.")
        metadata = self.operand()
        assert metadata is not None
        # LLVM unwraps a node that holds nothing but a constant.
        only = metadata.operands[0] if isinstance(metadata, MDTuple) and len(metadata.operands) == 1 else None
        return only if isinstance(only, MDValue) and isinstance(only.value, Constant) else metadata

    def operand(self) -> Metadata | None:
        """Outside a definition, where every numbered node is already complete."""
        metadata = self._operand()
        return self._uniquer.unique(metadata) if isinstance(metadata, MDNode) else metadata

    def wrappers_of(self, values: Iterable[Value]) -> list[MDValue]:
        return [wrapper for wrapper in map(self._leaves.get, values) if isinstance(wrapper, MDValue)]

    def finish(self) -> None:
        self._state.module.metadata_kinds = list(self._kinds)

    def _listed_node(self) -> MDNode:
        if not NUMBERED.fullmatch(self._cursor.peek()):
            hint = "Named metadata lists only numbered nodes: move this into one, as in !0 = !{...}."
            raise self._cursor.unexpected("a node such as !0", hint=hint)
        return self._node()

    def _node(self) -> MDNode:
        known = self._numbered.get(self._cursor.peek())
        if known is not None:
            self._cursor.position += 1
            return known
        at = self._cursor.position
        node = self.operand() if self._cursor.peek()[:1] == "!" else None
        if not isinstance(node, MDNode):
            self._cursor.position = at
            raise self._cursor.unexpected("a metadata node such as !0")
        return node

    def _operand(self) -> Metadata | None:
        cursor = self._cursor
        token = cursor.tokens[cursor.position]
        if token in self._numbered:
            return self._numbered[cursor.take()]
        if cursor.accept("null"):
            return None
        if token[:1] != "!":
            if cursor.at_string():
                raise cursor.unexpected("metadata", hint=f"A metadata string starts with '!': !{shorten(token)}.")
            value = self.read_value()
            return self._leaves.get(value) or self._leaves.setdefault(value, MDValue(value))
        if token[1:2] == '"' and token[-1] == '"':
            text = cursor.unescape(cursor.take()[2:-1])
            return self._leaves.setdefault(text, MDString(text))
        if NUMBERED.fullmatch(token):
            return self._dangling(cursor.take())
        node = self._empty_node(False)
        node.origin = cursor.place(cursor.position)
        self._fill(node)
        return node

    def _dangling(self, number: str) -> MDNode:
        if number not in self._undefined:
            self._undefined[number] = MDTuple([], is_distinct=True)
            hint = f"Add a line such as {shorten(number)} = !{{...}}, or remove the reference."
            message = f"the metadata node {shorten(number)} is used but never defined"
            self._state.undeclared(number, message, hint, self._cursor.position - 1)
        return self._undefined[number]

    def _empty_node(self, is_distinct: bool) -> MDNode:
        cursor = self._cursor
        if cursor.peek() == "!" and cursor.peek(1) == "{":
            return MDTuple([], is_distinct)
        if _DEBUG_KIND.fullmatch(cursor.peek()):
            return DINode(cursor.peek()[1:], {}, is_distinct)
        raise cursor.unexpected("a node, such as !{...} or !DILocation(...)", [f"!{kind}" for kind in FIELDS])

    def _fill(self, node: MDNode) -> None:
        self._cursor.take()
        if isinstance(node, DINode):
            self._debug_info.fill(node)
        elif isinstance(node, MDTuple):
            self._cursor.expect("{")
            node.operands = self._cursor.items(self._member, "}")

    def _member(self) -> Metadata | None:
        member = self._operand()
        if self._state.site[0] is not None and isinstance(member, MDValue) and not isinstance(member.value, Constant):
            self._state.fault("a metadata node can hold only constants", "Pass a local as 'metadata float %x'.")
        return member
