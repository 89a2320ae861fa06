"""A function's body: blocks, results, attachments and debug records."""

from dxilkit.assembly.parsing.instructions import InstructionReader
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.scope import Scope
from dxilkit.assembly.parsing.state import NOWHERE
from dxilkit.assembly.parsing.tokens import is_name, shorten
from dxilkit.errors import DxilError
from dxilkit.ir import types
from dxilkit.ir.instructions import BasicBlock, Instruction, Invoke, Terminator
from dxilkit.ir.metadata import DebugRecord, DINode, MDNode

_DEBUG_RECORDS = ("#dbg_value", "#dbg_declare", "#dbg_declare_value", "#dbg_assign", "#dbg_label")


class BodyReader:
    def __init__(self, readers: Readers, scope: Scope) -> None:
        self._readers = readers
        self._state = readers.state
        self._cursor = readers.cursor
        self._scope = scope
        self._function = scope.function
        self._blocks = scope.function.blocks
        self._instructions = scope.function.instructions
        self._read_instruction = InstructionReader(readers, scope).read

    def read(self) -> None:
        cursor, metadata = self._cursor, self._readers.metadata
        cursor.expect("{", "to open the function's body")
        if cursor.peek() == "}":
            raise cursor.error("a function's body needs at least one instruction", "Add 'ret void'.")
        metadata.read_value = self._scope.typed_operand
        while not cursor.accept("}"):
            if cursor.peek() == "uselistorder":
                skip_use_list_order(self._readers)
            else:
                self._block()
        metadata.read_value = self._readers.constants.read_typed
        self._scope.resolve()
        self._state.site, self._state.locals = NOWHERE, {}

    def _block(self) -> None:
        cursor, state, name = self._cursor, self._state, self._function.name
        tokens, instructions = cursor.tokens, self._instructions
        block = self._open_block()
        while True:
            state.site = (name, block.index, len(instructions))
            token = tokens[cursor.position]
            if token == "}" or token[-1:] == ":":
                self._unterminated(block)
                return
            records = self._debug_records() if token[:1] == "#" else None
            start = cursor.position
            try:
                instruction = self._instruction(block)
            except DxilError as error:
                raise cursor.unfinished(error, start) from None
            if records:
                self._function.debug_records[instruction] = records
            if isinstance(instruction, Terminator):
                return

    def _open_block(self) -> BasicBlock:
        cursor, at = self._cursor, self._cursor.position
        block = BasicBlock(self._function, len(self._blocks))
        self._blocks.append(block)
        self._state.site = (self._function.name, block.index, None)
        token = cursor.peek()
        if token[-1:] != ":":
            self._scope.numbers.add(block, cursor.label_comments.get(at))
            return block
        if token[0] in "%@!#^:":
            raise cursor.unexpected("a label", hint="A label is written without '%' where its block starts: 'name:'.")
        cursor.take()
        if token[:-1].isdigit():
            self._state.modern("numbered labels")
        self._scope.define(cursor.key(f"%{token[:-1]}"), block, at)
        return block

    def _unterminated(self, block: BasicBlock) -> None:
        last = block.instructions[-1].index if block.instructions else None
        self._state.site = (self._function.name, block.index, last)
        which = f"the block {shorten(block.name)}" if block.name else "this block"
        hint = "Control never falls through to the next block: end it with br, switch, ret or unreachable."
        self._state.fault(f"{which} does not end in a terminator", hint)

    def _instruction(self, block: BasicBlock) -> Instruction:
        cursor = self._cursor
        tokens, at = cursor.tokens, cursor.position
        key = None
        if tokens[at + 1] == "=" and is_name(tokens[at], "%"):
            cursor.position = at + 2
            key = cursor.key(tokens[at])
        instruction = self._read_instruction()
        instruction.block = block
        instruction.index = len(self._instructions)
        instruction.origin = cursor.place(at)
        if type(instruction) is Invoke:
            call = instruction.call
            call.block, call.index, call.origin = block, instruction.index, instruction.origin
        block.instructions.append(instruction)
        self._instructions.append(instruction)
        if instruction.type is not types.VOID:
            self._scope.define(key, instruction, at)
        elif key is not None:
            self._state.fault(f"this {instruction.opcode} has no result to name", f"Delete '{shorten(key)} ='.", at)
        if tokens[cursor.position] == ",":
            self._attachments(instruction)
        return instruction

    def _attachments(self, instruction: Instruction) -> None:
        cursor, metadata = self._cursor, self._readers.metadata
        attached: dict[str, MDNode] = {}
        while cursor.accept(","):
            if not metadata.at_attachment():
                hint = "" if cursor.starts_line(cursor.position) else f"{instruction.opcode} takes no more operands."
                raise cursor.unexpected("an attachment such as !dbg !0", hint=hint)
            metadata.attachment(attached)
        location = attached.pop("dbg", None)
        if isinstance(location, DINode) and location.kind == "DILocation":
            instruction.location = location
        elif location is not None:
            self._state.fault("the !dbg of an instruction must be a DILocation")
        instruction.metadata = attached or None

    def _debug_records(self) -> list[DebugRecord]:
        cursor = self._cursor
        records = []
        while cursor.peek()[:1] == "#":
            kind = cursor.one_of(_DEBUG_RECORDS, "an instruction or a debug record")
            self._state.modern("debug records")
            cursor.expect("(")
            records.append(DebugRecord(kind[1:], cursor.items(self._readers.metadata.operand, ")")))
        return records


def skip_use_list_order(readers: Readers) -> None:
    """The order of a value's uses changes nothing that we show."""
    cursor = readers.cursor
    while not cursor.accept_pair(",", "{"):
        if cursor.position >= cursor.end:
            raise cursor.unexpected("the indices of uselistorder")
        cursor.take()
    cursor.items(lambda: cursor.unsigned("an index"), "}")
