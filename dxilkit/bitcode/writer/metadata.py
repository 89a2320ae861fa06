"""Metadata ids, and the module's blocks of metadata."""

from collections.abc import Iterable, Iterator

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId, FieldForm, MetadataCode
from dxilkit.bitcode.writer.constants import Record, ValueTable
from dxilkit.bitcode.writer.numbers import unwritable
from dxilkit.bitcode.writer.tables import TypeTable
from dxilkit.bitstream.writer import BlockWriter
from dxilkit.ir.debug_fields import operands_of
from dxilkit.ir.instructions import Call, Invoke
from dxilkit.ir.metadata import (
    FIXED_KINDS,
    DebugField,
    DINode,
    MDNode,
    MDString,
    MDTuple,
    MDValue,
    Metadata,
    MetadataOperand,
)
from dxilkit.ir.module import Function, Module
from dxilkit.ir.names import encode
from dxilkit.ir.values import Constant, Value

_LAYOUTS = {layout.kind: (code, layout.fields) for code, layout in codes.DEBUG_LAYOUTS.items()}
_WORD = 1 << 64

# Strings and values stand for their wrappers, so that equal ones are written once.
_Entry = MDNode | str | Value


class MetadataTable:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._ids: dict[_Entry, int] = {}
        self._entered: set[MDNode] = set()
        self._kinds = {
            kind: number for number, kind in enumerate(dict.fromkeys([*FIXED_KINDS, *module.metadata_kinds]))
        }
        for nodes in module.named_metadata.values():
            self._add(nodes)
        for function in module.definitions:
            self._add(_used_by(function))

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def values(self) -> list[Value]:
        return [entry for entry in self._ids if isinstance(entry, Value)]

    def id_of(self, metadata: Metadata) -> int:
        return self._ids[_entry(metadata)]

    def optional_id(self, field: DebugField) -> int:
        """One more than the id, so that 0 is null."""
        if isinstance(field, Metadata):
            return self.id_of(field) + 1
        return self._ids[field] + 1 if field and isinstance(field, str) else 0

    def attachments(self, attached: dict[str, MDNode]) -> list[int]:
        pairs = sorted(
            (self._kinds.setdefault(kind, len(self._kinds)), self.id_of(node)) for kind, node in attached.items()
        )
        return [field for pair in pairs for field in pair]

    def blocks(self, type_ids: TypeTable, values: ValueTable) -> list[BlockWriter]:
        """Call this after writing the functions, which may bring new kinds."""
        block, kinds = BlockWriter(BlockId.METADATA), BlockWriter(BlockId.METADATA)
        for entry in self._ids:
            if isinstance(entry, str):
                block.bytes_record(MetadataCode.STRING, encode(entry))
            elif isinstance(entry, Value):
                block.record(MetadataCode.VALUE, [type_ids[entry.type], values[entry]])
            else:
                block.record(*self._node(entry))
        for name, nodes in self._module.named_metadata.items():
            block.bytes_record(MetadataCode.NAME, encode(name))
            block.record(MetadataCode.NAMED_NODE, [self.id_of(node) for node in nodes])
        for kind, number in self._kinds.items():
            kinds.record(MetadataCode.KIND, [number, *encode(kind)])
        return [block, kinds]

    def _add(self, roots: Iterable[Metadata]) -> None:
        """A node follows its operands, unless they lead back to it."""
        ids = self._ids
        stack: list[tuple[MDNode | None, Iterator[Metadata]]] = [(None, iter(roots))]
        while stack:
            for metadata in stack[-1][1]:
                if not isinstance(metadata, MDNode):
                    ids.setdefault(_entry(metadata), len(ids))
                elif metadata not in self._entered:
                    self._entered.add(metadata)
                    stack.append((metadata, operands_of(metadata)))
                    break
            else:
                if (node := stack.pop()[0]) is not None:
                    for text in _strings(node):
                        ids.setdefault(text, len(ids))
                    ids[node] = len(ids)

    def _node(self, node: MDNode) -> Record:
        if isinstance(node, MDTuple):
            code = MetadataCode.DISTINCT_NODE if node.is_distinct else MetadataCode.NODE
            return code, [self.optional_id(operand) for operand in node.operands]
        assert isinstance(node, DINode)
        if node.kind not in _LAYOUTS:
            raise unwritable(f"a {node.kind} node")
        debug_code, layout = _LAYOUTS[node.kind]
        fields = [int(node.is_distinct), *(self._field(node, name, form) for name, form in layout)]
        rest = node.fields.get("elements" if node.kind == "DIExpression" else "operands")
        if isinstance(rest, tuple):
            fields += [each if isinstance(each, int) else self.optional_id(each) for each in rest]
        return debug_code, fields

    def _field(self, node: DINode, name: str, form: FieldForm) -> int:
        value = node.fields.get(name)
        if form in (FieldForm.STRING, FieldForm.NODE):
            return self.optional_id(value)
        if form is FieldForm.REQUIRED_NODE and isinstance(value, Metadata):
            return self.id_of(value)
        number = value or 0
        if form is FieldForm.REQUIRED_NODE or not isinstance(number, int):
            raise unwritable(f"a {node.kind} without a usable {name}")
        if form is FieldForm.ROTATED:
            number = ~(number << 1) if number < 0 else number << 1
        return number % _WORD


def local_value(operand: Value) -> Value | None:
    """The argument or instruction that a `metadata` operand wraps; each function has its own table of these."""
    wrapped = operand.metadata if isinstance(operand, MetadataOperand) else None
    return wrapped.value if isinstance(wrapped, MDValue) and not isinstance(wrapped.value, Constant) else None


def _used_by(function: Function) -> Iterator[Metadata]:
    yield from function.metadata.values()
    for instruction in function.instructions:
        if isinstance(instruction, Call | Invoke):
            for operand in instruction.operands:
                if isinstance(operand, MetadataOperand) and local_value(operand) is None:
                    yield operand.metadata
        if instruction.metadata:
            yield from instruction.metadata.values()
        # A location is a record of its function, and only its scopes are nodes.
        if instruction.location is not None:
            yield from operands_of(instruction.location)


def _entry(metadata: Metadata) -> _Entry:
    if isinstance(metadata, MDNode):
        return metadata
    assert isinstance(metadata, MDString | MDValue)
    return metadata.text if isinstance(metadata, MDString) else metadata.value


def _strings(node: MDNode) -> list[str]:
    return (
        [field for field in node.fields.values() if field and isinstance(field, str)]
        if isinstance(node, DINode)
        else []
    )
