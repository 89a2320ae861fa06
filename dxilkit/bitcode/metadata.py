"""METADATA and ATTACHMENTS blocks."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

from dxilkit.bitcode import codes
from dxilkit.bitcode.boilerplate import metadata_kinds
from dxilkit.bitcode.codes import BlockId, DebugLayout, FieldForm, MetadataCode
from dxilkit.bitcode.context import BadRecord, Context, ForwardReference, characters, require, text
from dxilkit.bitcode.record_names import NEWER_HINT
from dxilkit.bitstream.bits import Bits
from dxilkit.bitstream.reader import Block
from dxilkit.ir import names, types
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.metadata import DebugField, DINode, MDNode, MDString, MDTuple, MDValue, Metadata
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantInt, InvalidValue, Value
from dxilkit.ir.wording import brief, describe

_NEWER_STRINGS = 35
_NEWER_NODES = frozenset({33, 34, 37, 40, 41, 44, 45, 46, 47})
_NUMBER, _TEXT, _OPTIONAL_NODE, _REQUIRED_NODE, _SIGNED, _ROTATED = FieldForm


class MetadataReader:
    """Records may name later metadata and values, so call `link` when the module or the function ends."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._table = context.metadata
        # LLVM keeps one of each string, value and plain node, however many the file has.
        self._unique: dict[Hashable, Metadata] = {}
        self._unlinked: list[tuple[tuple[int, int, int] | None, Callable[[], None]]] = []
        self._locations: dict[tuple[DebugField, ...], DINode] = {}
        self._name: str | None = None
        self._kind_names = set(context.module.metadata_kinds)

    def read(self, block: Block) -> None:
        context = self._context
        is_first = context.function is None and not context.metadata_kinds
        if is_first and (kinds := metadata_kinds(context.stream, block)):
            context.metadata_kinds.update(kinds)
            self._list_kinds(kinds.values())
            return
        context.read_block(block, self._on_record)
        self._drop_name()

    def link(self) -> None:
        unlinked, self._unlinked = self._unlinked, []
        for record, fill in unlinked:
            self._context.record = record
            fill()

    def _later(self, fill: Callable[[], None]) -> None:
        self._unlinked.append((self._context.record, fill))

    def _on_record(self, code: int, operands: list[int]) -> None:
        if self._name is not None and code != MetadataCode.NAMED_NODE:
            self._drop_name()
        if code == MetadataCode.NODE:
            self._table.append(self._tuple(operands))
        elif code == MetadataCode.VALUE and len(operands) == 2 and (value := self._known_value(*operands)):
            self._table.append(value)
        elif code == MetadataCode.STRING:
            self._table.append(self._string(text(operands)))
        elif code == MetadataCode.KIND:
            self._kind(operands)
        elif code == MetadataCode.NAME:
            self._name = text(operands)
        elif code == MetadataCode.NAMED_NODE and self._name is not None:
            self._later(partial(self._fill_named, self._name, operands))
            self._name = None
        else:
            try:
                self._on_other_record(code, operands)
            except BadRecord:
                self._table.append(self._invalid(len(self._table)))
                raise

    def _on_other_record(self, code: int, operands: list[int]) -> None:
        if code == MetadataCode.VALUE:
            require(operands, 2, 2, "a metadata value's", "a type and a value")
            self._table.append(self._value(*operands))
        elif code in codes.DEBUG_LAYOUTS:
            self._table.append(self._debug_node(code, operands))
        elif code == MetadataCode.DISTINCT_NODE:
            self._table.append(self._tuple_for_later(operands, is_distinct=True))
        elif code in (MetadataCode.OLD_NODE, MetadataCode.OLD_FN_NODE):
            self._table.append(self._old_node(code == MetadataCode.OLD_FN_NODE, operands))
        else:
            self._context.ignore_record(BlockId.METADATA, code)
            # DXC gives these no id. Newer LLVM does, and its module is already refused, so follow its numbering.
            if self._context.version > 1 and code == _NEWER_STRINGS:
                self._table.extend(map(self._string, _string_table(operands)))
            elif self._context.version > 1 and code in _NEWER_NODES:
                self._table.append(MDTuple([]))

    def _drop_name(self) -> None:
        name, self._name = self._name, None
        if name is not None and not self._context.has_gaps:
            self._context.note(f"the name of named metadata !{brief(name)} is not followed by its NAMED_NODE record")

    def _string(self, string: str) -> Metadata:
        return self._unique.setdefault(string, MDString(string))

    def _known_value(self, type_number: int, number: int) -> Metadata | None:
        """None unless the value is already defined, and has that type."""
        try:
            type_, value = self._context.types[type_number], self._context.values[number]
        except IndexError:
            return None
        if value.type is not type_ or type_ is types.VOID or type_ is types.METADATA:
            return None
        return self._unique.setdefault((type_, value.value) if type(value) is ConstantInt else value, MDValue(value))

    def _value(self, type_number: int, number: int) -> Metadata:
        if known := self._known_value(type_number, number):
            return known
        type_ = self._context.type(type_number)
        if type_ is types.VOID or type_ is types.METADATA:
            raise BadRecord(f"a metadata value has the type {type_}, which no value has")
        reference = ForwardReference(type_, number)
        wrapper = MDValue(reference)
        self._later(partial(self._fill_value, wrapper, reference))
        return wrapper

    def _fill_value(self, wrapper: MDValue, reference: ForwardReference) -> None:
        values, number = self._context.values, reference.number
        if number >= len(values):
            self._context.note_missing("value", number, len(values), "a metadata value")
            return
        value = wrapper.value = values[number]
        if value.type is not reference.type and types.INVALID not in (value.type, reference.type):
            stated = brief(reference.type)
            self._context.note(f"a metadata value states the type {stated}, but value {number} is {describe(value)}")

    def _tuple(self, operands: list[int]) -> Metadata:
        table = self._table
        members: list[Metadata | None] = []
        try:
            for number in operands:
                members.append(table[number - 1] if number else None)
        except IndexError:
            return self._tuple_for_later(operands, is_distinct=False)
        return self._unique.setdefault(tuple(members), MDTuple(members))

    def _tuple_for_later(self, operands: list[int], is_distinct: bool) -> Metadata:
        node = MDTuple([], is_distinct)

        def fill() -> None:
            node.operands = [self.item(number - 1) if number else None for number in operands]
            # LLVM cannot keep one of a node that holds itself, so it makes each distinct.
            node.is_distinct = is_distinct or node in node.operands

        self._later(fill)
        return node

    def _old_node(self, is_local: bool, operands: list[int]) -> Metadata:
        """From before LLVM 3.6: a type and an id for each member."""
        if len(operands) % 2:
            raise BadRecord(f"an old-style metadata node has {len(operands)} operands, but they come in pairs")
        node = MDTuple([None] * (0 if is_local else len(operands) // 2))

        def fill(position: int, number: int) -> None:
            node.operands[position] = self.item(number)

        if is_local:
            is_value = len(operands) == 2 and self._context.type(operands[0]) not in (types.VOID, types.METADATA)
            return self._value(*operands) if is_value else node
        for position, (type_number, number) in enumerate(zip(operands[::2], operands[1::2], strict=True)):
            type_ = self._context.type(type_number)
            if type_ is types.METADATA:
                self._later(partial(fill, position, number))
            elif type_ is not types.VOID:
                node.operands[position] = self._value(type_number, number)
        return node

    def _debug_node(self, code: int, operands: list[int]) -> Metadata:
        layout = codes.DEBUG_LAYOUTS[code]
        count = len(layout.fields) + 1
        has_tail = code in (MetadataCode.EXPRESSION, MetadataCode.GENERIC_DEBUG)
        least, most = count - (code == MetadataCode.COMPILE_UNIT), count + (code == MetadataCode.LOCAL_VAR)
        if len(operands) < least or (len(operands) > most and not has_tail):
            message = f"a {layout.kind} metadata record has {len(operands)} operands, but in LLVM 3.7 it has {count}"
            self._context.note_once(message, f"Debug info records change with each version of LLVM. {NEWER_HINT}")
            return DINode(layout.kind, {})
        node = DINode(layout.kind, {}, bool(operands[0]))
        self._later(partial(self._fill_debug_node, node, layout, operands))
        return node

    def _fill_debug_node(self, node: DINode, layout: DebugLayout, operands: list[int]) -> None:
        fields = node.fields
        for (name, form), number in zip(layout.fields, operands[1:], strict=False):
            if number or form is _REQUIRED_NODE:
                fields[name] = number if form is _NUMBER else self._debug_field(node, name, form, number)
        rest = operands[len(layout.fields) + 1 :]
        if node.kind == "DIExpression":
            fields["elements"] = tuple(rest)
        elif node.kind == "DILocation" and not node.is_distinct:
            self._unique_location(node)
        elif node.kind == "GenericDINode":
            fields["operands"] = tuple(self.item(number - 1) if number else None for number in rest)
            if fields.pop("version", 0) or operands[1] >> 16:
                self._context.note("a GenericDINode must have version 0 and a tag below 65536")

    def location(self, line: int, column: int, scope: int, inlined_at: int) -> DINode | None:
        """The node for a DEBUG_LOC record, whose ids are stored plus one."""
        if not scope or (node := self.node(scope - 1, "the debug location's scope")) is None:
            return None
        fields: dict[str, DebugField] = {"line": line, "column": 0 if column >> 16 else column, "scope": node}
        if inlined_at:
            fields["inlinedAt"] = self.node(inlined_at - 1, "the debug location's inlined-at")
        return self._unique_location(DINode("DILocation", fields))

    def _unique_location(self, node: DINode) -> DINode:
        field = node.fields.get
        return self._locations.setdefault(
            (field("line", 0), field("column", 0), field("scope"), field("inlinedAt")), node
        )

    def _debug_field(self, node: DINode, name: str, form: FieldForm, number: int) -> DebugField:
        if form is _SIGNED:
            return number - (number >> 63 << 64)
        if form is _ROTATED:
            return ~(number >> 1) if number & 1 else number >> 1
        item = self.item(number if form is _REQUIRED_NODE else number - 1)
        if form is not _TEXT:
            return item
        if isinstance(item, MDString):
            return item.text
        if not is_invalid(item):
            self._context.note(f"the {name} of a {node.kind} is metadata {number - 1}, which is not a string")
        return ""

    def _fill_named(self, name: str, operands: list[int]) -> None:
        nodes = self._context.module.named_metadata.setdefault(name, [])
        user = f"named metadata !{brief(name)}"
        for number in operands:
            if node := self.node(number, user):
                nodes.append(node)

    def _kind(self, operands: list[int]) -> None:
        require(operands, 2, None, "a metadata kind's", "its id and its name")
        number, name, kinds = operands[0], text(operands[1:]), self._context.metadata_kinds
        if number in kinds:
            raise BadRecord(f"metadata kind {number} is declared as both !{brief(kinds[number])} and !{brief(name)}")
        kinds[number] = name
        self._list_kinds([name])

    def _list_kinds(self, kinds: Iterable[str]) -> None:
        for name in kinds:
            if name not in self._kind_names:
                self._kind_names.add(name)
                self._context.module.metadata_kinds.append(name)

    def item(self, number: int, user: str = "the record") -> Metadata:
        if number < len(self._table):
            return self._table[number]
        self._context.note_missing("metadata", number, len(self._table), user)
        return self._invalid(number)

    def node(self, number: int, user: str) -> MDNode | None:
        item = self.item(number, user)
        if isinstance(item, MDNode):
            return item
        if not is_invalid(item):
            found = "a string" if isinstance(item, MDString) else "a value"
            self._context.note(f"{user} needs a node, but metadata {number} is {found}")
        return None

    @staticmethod
    def _invalid(number: int) -> Metadata:
        return MDValue(InvalidValue(types.INVALID, f"<metadata {number}>"))

    def read_attachments(self, block: Block, function: Function, instructions: list[Instruction]) -> None:
        def on_record(code: int, operands: list[int]) -> None:
            if code != MetadataCode.ATTACHMENT:
                self._context.ignore_record(BlockId.ATTACHMENTS, code)
                return
            require(operands, 1, None, "a metadata attachment's", "an instruction, then kinds and nodes")
            if len(operands) % 2 == 0:
                function.metadata.update(self._attachments(operands, "function"))
            elif operands[0] >= len(instructions):
                self._context.note_missing("instruction", operands[0], len(instructions), "a metadata attachment")
            else:
                self._attach(instructions[operands[0]], operands[1:])

        self._context.read_block(block, on_record)

    def _attach(self, instruction: Instruction, pairs: list[int]) -> None:
        self._context.instruction = instruction.block.index, instruction.index
        attached = self._attachments(pairs, instruction.opcode)
        self._context.instruction = None, None
        if isinstance(location := attached.pop("dbg", None), DINode):
            instruction.location = location
        if instruction.metadata is None:
            instruction.metadata = attached or None
        else:
            instruction.metadata.update(attached)

    def _attachments(self, pairs: list[int], owner: str) -> dict[str, MDNode]:
        attached = {}
        for at in range(0, len(pairs), 2):
            kind, number = pairs[at], pairs[at + 1]
            name = self._context.metadata_kinds.get(kind)
            if name is None and not self._context.has_gaps:
                self._context.note(
                    f"metadata of kind {kind} is attached to the {owner}, but the module never declares that kind",
                    "Each kind that an attachment uses needs a KIND record in one of the module's METADATA blocks.",
                )
            elif name is not None and (node := self.node(number, f"the !{brief(name)} attachment")):
                attached[name] = node
        return attached


def is_invalid(item: Metadata | Value) -> bool:
    """Whether it stands in for what a fault has already been noted for."""
    return isinstance(item.value if isinstance(item, MDValue) else item, InvalidValue)


def _string_table(operands: list[int]) -> list[str]:
    """Newer LLVM's strings: their count, the size of their lengths, then one blob of lengths and characters."""
    require(operands, 2, None, "a metadata string table's", "a count, an offset and a blob")
    count, offset, blob = operands[0], operands[1], characters(operands[2:])
    try:
        lengths, _ = Bits(blob[:offset]).vbr_run(0, 6, count)
    except IndexError:
        raise BadRecord(f"a metadata string table has no room for the lengths of its {count} strings") from None
    strings = []
    for length in lengths:
        strings.append(names.decode(blob[offset : offset + length]))
        offset += length
    return strings
