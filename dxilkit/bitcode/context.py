"""What the readers of a module's blocks share: the numbered tables, and the place where a fault is noted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dxilkit.bitcode import codes
from dxilkit.bitcode.record_names import NEWER_BLOCKS, NEWER_HINT, block_name, newer_record, record_name
from dxilkit.bitstream.bits import StreamError
from dxilkit.bitstream.reader import SUB_BLOCK, Bitstream, Block, TruncatedError
from dxilkit.common.phrases import counted
from dxilkit.errors import Fault, Place
from dxilkit.ir import names, types, vocabulary
from dxilkit.ir.attributes import NO_ATTRIBUTES, AttributeList
from dxilkit.ir.instructions import BasicBlock
from dxilkit.ir.metadata import FIXED_KINDS, Metadata, MetadataOperand
from dxilkit.ir.module import Function, Module
from dxilkit.ir.types import Type
from dxilkit.ir.values import InvalidValue, Value

MAX_FAULTS = 1000
# Each failure may have scanned far ahead before the reader goes back to the block's stated end.
_MAX_BROKEN_BLOCKS = 20
# Of one kind of record, instructions aside.
_MAX_ALIKE = 5
_ALIKE_HINT = "So many usually have one cause: an earlier record is missing or extra, which shifts every later id."
WRITER_HINT = "The program that wrote this bitcode has a bug, or the file was damaged afterwards."
UINT32 = 0xFFFFFFFF
_CUT_HINT = "The file was cut short, or the size in its program header is too small. What precedes the cut was read."


class BadRecord(Exception):
    """This record cannot be used, but the next can be read."""

    def __init__(self, message: str, hint: str = WRITER_HINT) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class ForwardReference(InvalidValue):
    """Stands for a value until it is defined, and stays if it never is."""

    __slots__ = ("number",)

    def __init__(self, type_: Type, number: int) -> None:
        self.type, self.text, self.number = type_, f"<value {number}>", number


class Context:
    """A function's values and metadata are appended to the module's while its body is read."""

    def __init__(self, data: bytes) -> None:
        self.stream = Bitstream(data)
        self.module = Module(metadata_kinds=list(FIXED_KINDS))
        self.version = 0
        self.types: list[Type] = []
        self.values: list[Value] = []
        self.metadata: list[Metadata] = []
        # One for each item, however many debug calls name it.
        self.metadata_operands: dict[Metadata, MetadataOperand] = {}
        self.metadata_kinds: dict[int, str] = {}
        self.attribute_lists: list[AttributeList] = []
        # The blocks of the bodies read so far, and those that a blockaddress needed before its body was read.
        self.declared_blocks: dict[Function, list[BasicBlock]] = {}
        self.addressed_blocks: dict[Function, dict[int, BasicBlock]] = {}
        # Where the reader is: the function, the instruction's block and index, and the record's block, code and bit.
        self.function: Function | None = None
        self.instruction: tuple[int, int] | tuple[None, None] = (None, None)
        self.record: tuple[int, int, int] | None = None
        # Set when later faults would only echo an earlier one.
        self.is_muted = False
        self.is_truncated = False
        # No record may reach past this bit: the end of the body that is being read.
        self.limit = self.stream.size
        self._partly_read: set[Function | None] = set()
        self._broken_blocks = 0
        self._noted: set[str] = set()
        self._faults_by_record: dict[str, int] = {}

    def note(self, message: str, hint: str = WRITER_HINT, *, bit: int | None = None, tolerated: bool = False) -> None:
        """Note a fault in the current record, or at `bit`."""
        faults = self.module.faults
        if self.is_muted or len(faults) > MAX_FAULTS or (tolerated and len(faults) > MAX_FAULTS // 2):
            return
        if len(faults) == MAX_FAULTS:
            message, hint = f"there are more than {MAX_FAULTS:,} faults; the rest are not listed", WRITER_HINT
        record = None
        if bit is None and self.record is not None:
            block_id, code, bit = self.record
            record = f"{block_name(block_id)}.{record_name(block_id, code)}"
            if self.instruction[1] is None and not tolerated:
                count = self._faults_by_record[record] = self._faults_by_record.get(record, 0) + 1
                if count > _MAX_ALIKE + 1:
                    return
                if count > _MAX_ALIKE:
                    message, hint = f"more {record} records have faults, from this one on", _ALIKE_HINT
        function = self.function.name if self.function else None
        block, instruction = self.instruction
        faults.append(Fault(message, hint, Place(function, block, instruction, bit, record=record), tolerated))

    def mark_partial(self) -> None:
        self.module.is_partial = True
        self._partly_read.add(self.function)

    @property
    def has_gaps(self) -> bool:
        """Whether part of the declarations, or of this body, was lost. A missing id is then no fault of its own."""
        return None in self._partly_read or self.function in self._partly_read

    def note_once(self, message: str, hint: str = WRITER_HINT, *, tolerated: bool = False) -> None:
        if message not in self._noted:
            self._noted.add(message)
            self.note(message, hint, tolerated=tolerated)

    def ignore_record(self, block_id: int, code: int) -> None:
        """For the blocks in which DXC passes over records that it does not know."""
        place = f"record {code} of the {block_name(block_id)} block"
        if newer := newer_record(block_id, code):
            self.note_once(f"{place} is {newer}, which LLVM 3.7 lacks; DXC ignores it", NEWER_HINT, tolerated=True)
        else:
            self.note_once(f"{place} means nothing in LLVM 3.7; DXC ignores it", tolerated=True)

    def refuse_block(self, block: Block, place: str) -> None:
        if block.id in NEWER_BLOCKS:
            message = f"{place} has the {block_name(block.id)} block (id {block.id}), which LLVM 3.7 does not have"
            self.note(message, NEWER_HINT, bit=block.bit)
        else:
            hint = "LLVM skips a block that it does not expect, but DXC's validator refuses the shader for it."
            self.note(f"{place} has a block with id {block.id}, which does not belong there", hint, bit=block.bit)

    def read_block(
        self,
        block: Block,
        on_record: Callable[[int, list[int]], None],
        on_block: Callable[[Block], None] | None = None,
    ) -> None:
        """Hand over each entry, noting what goes wrong."""
        block_id = block.id
        # `surviving_damage` is written out, since a library has thousands of blocks.
        try:
            for code, operands, bit in self.stream.entries(block, self.limit):
                if code != SUB_BLOCK:
                    self.record = block_id, code, bit
                    try:
                        on_record(code, operands)
                    except BadRecord as bad:
                        self.note(bad.message, bad.hint)
                elif block.child is not None and on_block:
                    on_block(block.child)
                elif block.child is not None:
                    self.refuse_block(block.child, f"the {block_name(block_id)} block")
        except StreamError as error:
            self._note_stream_error(block, error)
        else:
            self._check_length(block)

    @contextmanager
    def surviving_damage(self, block: Block) -> Iterator[None]:
        """Note bits that make no sense, and leave `block.end` where the parent should go on."""
        try:
            yield
        except StreamError as error:
            self._note_stream_error(block, error)
        else:
            self._check_length(block)

    def _check_length(self, block: Block) -> None:
        if block.end and block.end != block.stated_end and block.id != codes.BlockId.FUNCTION:
            self.note_length(block, tolerated=True)

    def note_length(self, block: Block, tolerated: bool = False) -> None:
        stated, actual = ((end - block.start) // 32 for end in (block.stated_end, block.end))
        effect = "reads this block without using" if tolerated else "finds what follows a function's body by"
        self.note(
            f"the {block_name(block.id)} block states a length of {counted(stated, 'word')}, but it has {actual}",
            f"DXC {effect} that length. A writer fills it in after the block's end: check that step.",
            bit=block.bit,
            tolerated=tolerated,
        )

    def _note_stream_error(self, block: Block, error: StreamError) -> None:
        self.mark_partial()
        self._broken_blocks += 1
        name, size = block_name(block.id), self.stream.size
        is_cut = isinstance(error, TruncatedError) and block.stated_end > size
        if is_cut and not self.is_truncated:
            message = (
                f"the bitcode ends after {size // 8:,} bytes, in the middle of the {name} block, "
                f"whose stated length needs {block.stated_end // 8:,}"
            )
            self.note(message, _CUT_HINT, bit=error.bit)
        elif not self.is_truncated:
            reason = "a record runs past the end of the bitcode" if isinstance(error, TruncatedError) else error.message
            self.note(f"the {name} block cannot be read from here on: {reason}", bit=error.bit)
        if block.stated_end > size or self._broken_blocks > _MAX_BROKEN_BLOCKS:
            # The blocks around this one now end at once, and without a fault of their own.
            self.is_truncated, block.end = True, size

    def type(self, number: int) -> Type:
        if number < len(self.types):
            return self.types[number]
        self.note_missing("type", number, len(self.types))
        return types.INVALID

    def attributes(self, number: int) -> AttributeList:
        """Lists count from 1."""
        if number > len(self.attribute_lists):
            self.note_once(f"attribute list {number} does not exist; DXC reads it as no attributes", tolerated=True)
            return NO_ATTRIBUTES
        return self.attribute_lists[number - 1] if number else NO_ATTRIBUTES

    def alignment(self, stored: int) -> int:
        if stored > codes.MAX_STORED_ALIGNMENT:
            self.note(f"the alignment is stored as {stored}, which is 2 to the {stored - 1}; at most 2 to the 29 fits")
            return 0
        return 1 << stored >> 1

    def note_missing(self, what: str, number: int, count: int, user: str = "the record") -> None:
        """A reference past the end of a table, unless that is because part of the module could not be read."""
        if not self.has_gaps:
            self.note(f"{user} names {what} {number}, but there are only {count}, numbered from 0")


def require(operands: list[int], least: int, most: int | None, what: str, fields: str) -> None:
    """`most` is None where more operands are allowed."""
    if len(operands) < least or (most is not None and len(operands) > most):
        wanted = f"at least {least}" if most is None else str(least) if least == most else f"{least} to {most}"
        raise BadRecord(f"{what} record has {counted(len(operands), 'operand')}, but needs {wanted} ({fields})")


def characters(operands: list[int]) -> bytes:
    try:
        return bytes(operands)
    except ValueError:
        return bytes(number & 255 for number in operands)


def text(operands: list[int]) -> str:
    return names.decode(characters(operands))


def signed(number: int) -> int:
    """The sign is in bit 0; minus zero stands for the most negative 64-bit number."""
    if not number & 1:
        return number >> 1
    return -(number >> 1) or -(1 << 63)


def flag_words(words: tuple[str, ...], bits: int) -> tuple[str, ...]:
    if words is vocabulary.FAST_MATH_FLAGS and bits & 1:
        return words[:1]
    return tuple(word for position, word in enumerate(words) if bits >> position & 1)
