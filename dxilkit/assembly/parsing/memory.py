"""The instructions that allocate, address and access memory."""

from dxilkit.assembly.parsing.opcodes import read_flags
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.scope import Scope
from dxilkit.ir import types
from dxilkit.ir.instructions import Alloca, GetElementPtr, Instruction, MemoryAccess
from dxilkit.ir.type_rules import element_pointer
from dxilkit.ir.types import PointerType, Type
from dxilkit.ir.values import Value
from dxilkit.ir.vocabulary import ATOMIC_OPERATIONS

_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_MODERN_OPERATIONS = (
    "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat",
)  # fmt: skip


class MemoryReader:
    """Each method reads from just after its opcode."""

    def __init__(self, readers: Readers, scope: Scope) -> None:
        self._readers = readers
        self._state = readers.state
        self._cursor = readers.cursor
        self._operand = scope.typed_operand

    def alloca(self, opcode: str) -> Instruction:
        cursor = self._cursor
        flags = tuple(cursor.any_of(("inalloca",))[:1])
        allocated = self._readers.types.read_sized("an alloca")
        count: Value = self._readers.constants.pool.integer(types.I32, 1)
        if self.at_another_operand() and cursor.peek(1) not in ("align", "addrspace"):
            cursor.take()
            count = self._operand()
        alignment, space = self._alignment(), 0
        if cursor.peek(1) == "addrspace" and cursor.accept(","):
            space = self._readers.types.address_space()
            self._state.modern("an address space on alloca")
        return Alloca(self._state.pointer_to(allocated, space), allocated, count, alignment, flags)

    def element_pointer(self, opcode: str) -> Instruction:
        at, flags = self._cursor.position - 1, read_flags(self._state, opcode)
        source = self._stated_type(opcode)
        operands = [self._operand()]
        while self.at_another_operand():
            self._cursor.take()
            operands.append(self._operand())
        result = element_pointer(source, operands) or types.INVALID
        return self._state.checked(GetElementPtr(result, source, operands, flags), at)

    def load(self, opcode: str) -> Instruction:
        at, is_atomic, flags = self._cursor.position - 1, self._cursor.accept("atomic"), self._flags("volatile")
        type_ = self._stated_type(opcode)
        pointer = self._operand()
        return self._finish(self._state.checked(MemoryAccess(opcode, type_, [pointer], flags), at), int(is_atomic))

    def store(self, opcode: str) -> Instruction:
        at, is_atomic, flags = self._cursor.position - 1, self._cursor.accept("atomic"), self._flags("volatile")
        store = MemoryAccess(opcode, types.VOID, self.operands(2), flags)
        return self._finish(self._state.checked(store, at), int(is_atomic))

    def read_modify_write(self, opcode: str) -> Instruction:
        flags = self._flags("volatile")
        operation = self._cursor.one_of(ATOMIC_OPERATIONS + _MODERN_OPERATIONS, "an atomic operation")
        if operation in _MODERN_OPERATIONS:
            self._state.modern(f"atomicrmw {operation}")
        operands = self.operands(2)
        return self._finish(MemoryAccess(opcode, operands[1].type, operands, flags, operation=operation), 1)

    def compare_exchange(self, opcode: str) -> Instruction:
        flags = self._flags("weak", "volatile")
        operands = self.operands(3)
        return self._finish(
            MemoryAccess(opcode, types.literal_struct((operands[1].type, types.I1)), operands, flags), 2
        )

    def fence(self, opcode: str) -> Instruction:
        return self._finish(MemoryAccess(opcode, types.VOID, []), 1)

    def operands(self, count: int) -> list[Value]:
        found = [self._operand()]
        while len(found) < count:
            self._cursor.expect(",", "and another operand")
            found.append(self._operand())
        return found

    def at_another_operand(self) -> bool:
        """A comma may also start the attachments."""
        return self._cursor.peek() == "," and self._cursor.peek(1)[:1] != "!"

    def _flags(self, *allowed: str) -> tuple[str, ...]:
        return tuple(flag for flag in allowed if self._cursor.accept(flag))

    def _stated_type(self, opcode: str) -> Type:
        type_ = self._readers.types.read()
        if not self._cursor.accept(","):
            pointee = type_.pointee if isinstance(type_, PointerType) else None
            example = f"{opcode} {pointee or 'float'}, {type_ if pointee else 'float*'} %p"
            raise self._cursor.unexpected("','", hint=f"State the type before the pointer, as in: {example[:200]}")
        return type_

    def _alignment(self) -> int:
        return self._readers.attributes.alignment() if self._cursor.accept_pair(",", "align") else 0

    def _finish(self, access: MemoryAccess, orderings: int) -> MemoryAccess:
        cursor = self._cursor
        if orderings:
            if cursor.accept("singlethread"):
                access.scope = "singlethread"
            elif cursor.accept("syncscope"):
                self._state.modern("syncscope")
                access.scope = cursor.parenthesized(cursor.string)
            access.orderings = tuple(cursor.one_of(_ORDERINGS, "an ordering such as seq_cst") for _ in range(orderings))
        access.alignment = self._alignment()
        if access.alignment and access.opcode not in ("load", "store"):
            self._state.modern(f"an alignment on {access.opcode}")
        return access
