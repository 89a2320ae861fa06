"""One instruction, from its opcode up to its attachments."""

from collections.abc import Callable

from dxilkit.assembly.keywords import TAIL_MARKERS
from dxilkit.assembly.parsing.calls import CallReader
from dxilkit.assembly.parsing.hints import did_you_mean
from dxilkit.assembly.parsing.memory import MemoryReader
from dxilkit.assembly.parsing.opcodes import read_flags
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.scope import Scope
from dxilkit.assembly.parsing.tokens import END, shorten
from dxilkit.errors import DxilError
from dxilkit.ir import types
from dxilkit.ir.instructions import AggregateAccess, Compare, Instruction, Invoke, LandingPad, Phi, Terminator
from dxilkit.ir.type_rules import CAST_OPCODES, OPERAND_COUNTS, access_result, compare_result, selection_result
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value
from dxilkit.ir.vocabulary import FLOAT_OPERATORS, INTEGER_OPERATORS, PREDICATES

_STATEMENTS = (END, "define", "declare", "attributes")


class InstructionReader:
    """Each private method reads from just after its opcode."""

    def __init__(self, readers: Readers, scope: Scope) -> None:
        self._state = readers.state
        self._cursor = readers.cursor
        self._type = readers.types.read
        self._scope = scope
        self._calls = CallReader(readers, scope)
        self._memory = memory = MemoryReader(readers, scope)
        self._by_opcode: dict[str, Callable[[str], Instruction]] = {
            **dict.fromkeys((*INTEGER_OPERATORS, *FLOAT_OPERATORS), self._binary),
            **dict.fromkeys(PREDICATES, self._compare),
            **dict.fromkeys(CAST_OPCODES, self._cast),
            **dict.fromkeys(OPERAND_COUNTS, self._selection),
            **dict.fromkeys(("extractvalue", "insertvalue"), self._aggregate_access),
            **dict.fromkeys(("fneg", "freeze"), self._unary),
            **dict.fromkeys(("call", *TAIL_MARKERS), self._call),
            "phi": self._phi,
            "va_arg": self._variadic_argument,
            "landingpad": self._landing_pad,
            "alloca": memory.alloca,
            "getelementptr": memory.element_pointer,
            "load": memory.load,
            "store": memory.store,
            "atomicrmw": memory.read_modify_write,
            "cmpxchg": memory.compare_exchange,
            "fence": memory.fence,
            "ret": self._return,
            "br": self._branch,
            "switch": self._switch,
            "indirectbr": self._indirect_branch,
            "invoke": self._invoke,
            "resume": lambda opcode: Terminator(opcode, [scope.typed_operand()], []),
            "unreachable": lambda opcode: Terminator(opcode, [], []),
        }

    def read(self) -> Instruction:
        cursor = self._cursor
        opcode = cursor.tokens[cursor.position]
        read = self._by_opcode.get(opcode)
        if read is None:
            raise self._unknown(opcode)
        cursor.position += 1
        return read(opcode)

    def _unknown(self, token: str) -> DxilError:
        cursor = self._cursor
        if token in _STATEMENTS or (token[:1] in "!@" and cursor.peek(1) == "="):
            return cursor.unexpected("an instruction or '}'", hint="The function above has no closing brace.")
        if cursor.peek(-1) != "=" and not cursor.starts_line(cursor.position):
            return cursor.unexpected("the end of the instruction", hint="Is a comma missing, or is this left over?")
        if token[0] == "%":
            return cursor.unexpected("an instruction", hint="A result is written '%name = ...', and a label 'name:'.")
        if token.isidentifier():
            hint = did_you_mean(token, self._by_opcode) or "DXIL's own operations are calls to @dx.op.* functions."
            return cursor.error(f"'{shorten(token)}' is not an instruction", hint)
        return cursor.unexpected("an instruction")

    def _pair(self, type_: Type) -> list[Value]:
        left = self._scope.operand(type_)
        self._cursor.expect(",", "and a second operand")
        return [left, self._scope.operand(type_)]

    def _binary(self, opcode: str) -> Instruction:
        flags = read_flags(self._state, opcode)
        type_ = self._type()
        return Instruction(opcode, type_, self._pair(type_), flags)

    def _compare(self, opcode: str) -> Instruction:
        flags = read_flags(self._state, opcode)
        predicates = PREDICATES[opcode]
        if self._cursor.peek() not in predicates:
            raise self._cursor.unexpected(f"a predicate of {opcode}", hint=f"They are: {', '.join(predicates)}.")
        predicate, type_ = self._cursor.take(), self._type()
        return Compare(opcode, compare_result(type_), predicate, self._pair(type_), flags)

    def _unary(self, opcode: str) -> Instruction:
        self._state.modern(opcode)
        flags = read_flags(self._state, opcode)
        operand = self._scope.typed_operand()
        return Instruction(opcode, operand.type, [operand], flags)

    def _cast(self, opcode: str) -> Instruction:
        at, flags = self._cursor.position - 1, read_flags(self._state, opcode)
        operand = self._scope.typed_operand()
        self._cursor.expect("to", "and the type to cast to")
        return self._state.checked(Instruction(opcode, self._type(), [operand], flags), at)

    def _selection(self, opcode: str) -> Instruction:
        at, flags = self._cursor.position - 1, read_flags(self._state, opcode)
        operands = self._memory.operands(OPERAND_COUNTS[opcode])
        return self._state.checked(Instruction(opcode, selection_result(opcode, operands), operands, flags), at)

    def _aggregate_access(self, opcode: str) -> Instruction:
        cursor, at = self._cursor, self._cursor.position - 1
        operands = self._memory.operands(1 if opcode == "extractvalue" else 2)
        numbers: list[int] = []
        while not numbers or self._memory.at_another_operand():
            cursor.expect(",", "and an index")
            numbers.append(cursor.unsigned("an index, which is a plain number", 32))
        indices = tuple(numbers)
        type_ = access_result(opcode, operands[0].type, indices)
        return self._state.checked(AggregateAccess(opcode, type_, operands, indices), at)

    def _phi(self, opcode: str) -> Instruction:
        cursor, flags = self._cursor, read_flags(self._state, opcode)
        phi = Phi(self._type(), [], [])
        phi.flags = flags
        while not phi.operands or (self._memory.at_another_operand() and cursor.take()):
            cursor.expect("[", "to open a value and the block that it comes from")
            phi.operands.append(self._scope.operand(phi.type))
            cursor.expect(",", "and the block that the value comes from")
            phi.sources.append(self._scope.operand(types.LABEL))
            cursor.expect("]")
        return phi

    def _call(self, word: str) -> Instruction:
        if word == "call":
            return self._calls.read()
        if word == "notail":
            self._state.modern("notail")
        self._cursor.expect("call", f"after {word}")
        return self._calls.read((word,))

    def _variadic_argument(self, opcode: str) -> Instruction:
        operand = self._scope.typed_operand()
        self._cursor.expect(",", "and the argument's type")
        return Instruction(opcode, self._type(), [operand])

    def _landing_pad(self, opcode: str) -> Instruction:
        pad = LandingPad(self._type(), [], [], ("cleanup",) if self._cursor.accept("cleanup") else ())
        while self._cursor.peek() in ("catch", "filter"):
            pad.clauses.append(self._cursor.take())
            pad.operands.append(self._scope.typed_operand())
        return pad

    def _return(self, opcode: str) -> Instruction:
        type_ = self._type()
        return Terminator(opcode, [] if type_ is types.VOID else [self._scope.operand(type_)], [])

    def _label(self, after: str = "") -> Value:
        if after:
            self._cursor.expect(after, "and a label")
        self._cursor.expect("label", "before the block's name")
        return self._scope.operand(types.LABEL)

    def _branch(self, opcode: str) -> Instruction:
        if self._cursor.peek() == "label":
            return Terminator(opcode, [], [self._label()])
        return Terminator(opcode, [self._scope.typed_operand()], [self._label(","), self._label(",")])

    def _switch(self, opcode: str) -> Instruction:
        switch = Terminator(opcode, [self._scope.typed_operand()], [self._label(",")])
        self._cursor.expect("[", "to open the cases")
        while not self._cursor.accept("]"):
            switch.operands.append(self._scope.typed_operand())
            switch.targets.append(self._label(","))
        return switch

    def _indirect_branch(self, opcode: str) -> Instruction:
        address = self._scope.typed_operand()
        self._cursor.expect(",")
        self._cursor.expect("[")
        return Terminator(opcode, [address], self._cursor.items(self._label, "]"))

    def _invoke(self, opcode: str) -> Instruction:
        return Invoke(self._calls.read(), [self._label("to"), self._label("unwind")])
