"""A cursor over the operands of an instruction's record."""

from dataclasses import dataclass

from dxilkit.bitcode.codes import BlockId
from dxilkit.bitcode.context import UINT32, BadRecord, Context, ForwardReference, signed
from dxilkit.bitcode.metadata import MetadataReader
from dxilkit.bitcode.record_names import record_name
from dxilkit.common.phrases import counted
from dxilkit.ir import types
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MetadataOperand
from dxilkit.ir.module import Function
from dxilkit.ir.types import Type
from dxilkit.ir.values import InvalidValue, Value


@dataclass(slots=True)
class Operands:
    """Each `role` says what the operand is, for the message when it is missing or wrong.

    A decoder sets `result` as soon as it knows the instruction's type, so that the values after an
    unusable record keep their numbers, and `implied` to an instruction that goes before its own.
    """

    context: Context
    metadata: MetadataReader
    function: Function
    blocks: list[BasicBlock]
    code: int
    numbers: list[int]
    position: int = 0
    result: Type | None = None
    implied: Instruction | None = None

    @property
    def remaining(self) -> int:
        return len(self.numbers) - self.position

    def number(self, role: str) -> int:
        if self.position >= len(self.numbers):
            name = record_name(BlockId.FUNCTION, self.code).removeprefix("INST_").lower()
            raise BadRecord(f"the {name} record has {counted(len(self.numbers), 'operand')} and ends before {role}")
        self.position += 1
        return self.numbers[self.position - 1]

    def optional(self) -> int:
        return self.number("") if self.remaining else 0

    def rest(self) -> list[int]:
        rest, self.position = self.numbers[self.position :], len(self.numbers)
        return rest

    def finish(self, opcode: str) -> None:
        if self.remaining:
            count = counted(len(self.numbers), "operand")
            self.context.note(f"the record has {count}, but this {opcode} takes {self.position}")

    def type(self, role: str) -> Type:
        number, table = self.number(role), self.context.types
        if number < len(table):
            return table[number]
        self.context.note_missing("type", number, len(table), role)
        return types.INVALID

    def restated_type(self, role: str) -> Type | None:
        """A type that repeats what a pointer points to. Where it does not exist, DXC goes by the pointer."""
        number, table = self.number(role), self.context.types
        if number >= len(table) and not self.context.has_gaps:
            self.context.note(f"{role} is type {number}, which does not exist; DXC uses the pointer's", tolerated=True)
        return table[number] if number < len(table) else None

    def block(self, role: str) -> Value:
        number = self.number(role)
        if number < len(self.blocks):
            return self.blocks[number]
        self.context.note(
            f"{role} is block {number}, but the function has {counted(len(self.blocks), 'block')}, numbered from 0",
            "The function's DECLAREBLOCKS record is too small, or the block was removed while still in use.",
        )
        return InvalidValue(types.LABEL, f"<block {number}>")

    def value(self, type_: Type, role: str) -> Value:
        """A value whose type the instruction implies. The type is not checked here."""
        return self.value_by_id(self._id(self.number(role)), type_)

    def typed_value(self, role: str) -> Value:
        """A value that is followed by its type if it is not yet defined."""
        number, values = self._id(self.number(role)), self.context.values
        if number < len(values):
            return values[number]
        return self.value_by_id(number, self.type(f"the type of {role} (value {number}, not yet defined)"))

    def signed_value(self, type_: Type, role: str) -> Value:
        number = self.number(role)
        return self.value_by_id(self._id(signed(number)) if self.context.version else number, type_)

    def value_by_id(self, number: int, type_: Type) -> Value:
        if type_ is types.METADATA:
            return MetadataOperand(self.metadata.item(number, "a metadata operand"))
        values = self.context.values
        return values[number] if number < len(values) else ForwardReference(type_, number)

    def _id(self, number: int) -> int:
        """From version 1 on, an operand counts back from the next value, in 32 bits."""
        return (len(self.context.values) - number if self.context.version else number) & UINT32
