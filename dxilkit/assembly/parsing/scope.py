"""The values and blocks of one function, by the names that its text gives them."""

from typing import NamedTuple

from dxilkit.assembly.parsing.block_numbers import BlockNumbers
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.state import Site, agree
from dxilkit.assembly.parsing.tokens import is_name, name_of, shorten
from dxilkit.ir import types
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Invoke, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.types import Type
from dxilkit.ir.values import Argument, InvalidValue, Value

_MAX_DIGITS = 18


class _Forward(NamedTuple):
    stand_in: InvalidValue
    key: str
    at: int
    site: Site


class Scope:
    def __init__(self, readers: Readers, function: Function) -> None:
        self.function = function
        self.numbers = BlockNumbers()
        self._readers = readers
        self._state = readers.state
        self._cursor = readers.cursor
        self._read_type = readers.types.read
        self._read_constant = readers.constants.read
        self._values: dict[str, Value] = {}
        self._state.locals = self._values
        # Numbers that the text left implicit, which a stated number may take over.
        self._implied: set[str] = set()
        self._forward: list[_Forward] = []
        self._unlabelled: dict[int, BasicBlock] = {}

    def typed_operand(self) -> Value:
        return self.operand(self._read_type())

    def operand(self, type_: Type) -> Value:
        cursor = self._cursor
        at = cursor.position
        token = cursor.tokens[at]
        value = self._values.get(token)
        if value is not None and value.type is type_:
            cursor.position = at + 1
            return value
        if type_ is types.METADATA:
            return self._readers.metadata.argument()
        if token[:1] != "%":
            return self._read_constant(type_)
        if not is_name(token, "%") or cursor.peek(1) == "=":
            raise cursor.unexpected(f"a value of type {shorten(type_)}")
        key = cursor.key(cursor.take())
        value = self._values.get(key)
        if value is not None and type_ is not types.LABEL:
            return self._checked(value, type_, key, at)
        stand_in = InvalidValue(type_, key if name_of(key) else f"<undefined {key}>")
        self._forward.append(_Forward(stand_in, key, at, self._state.site))
        return stand_in

    def define(self, key: str | None, value: Argument | BasicBlock | Instruction, at: int) -> None:
        """`key` is None where the text leaves the number implicit."""
        if key is None:
            key = f"%{self.numbers.next}"
            self.numbers.next += 1
            if self._values.setdefault(key, value) is value:
                self._implied.add(key)
            return
        if (number := _number(key)) is None:
            value.name = name_of(key)
        else:
            self.numbers.stated(number)
        if key in self._values and key not in self._implied:
            hint = "Each value is assigned once: give this one a new name, or any unused number."
            self._state.fault(f"{shorten(key)} is defined twice", hint, at)
        self._implied.discard(key)
        self._values[key] = value

    def block(self, key: str) -> BasicBlock | None:
        number = _number(key)
        found = self._values.get(key)
        if isinstance(found, BasicBlock):
            return found
        return None if number is None else self._unlabelled.get(number)

    def resolve(self) -> None:
        """Replaces the stand-ins for what was used before its definition."""
        labels = [each.key for each in self._forward if each.stand_in.type is types.LABEL and not self.block(each.key)]
        self._unlabelled = self.numbers.assign({number for number in map(_number, labels) if number is not None})
        found: dict[Value, Value] = {}
        users = set()
        for forward in self._forward:
            self._state.site = forward.site
            found[forward.stand_in] = self._look_up(forward)
            users.add(forward.site[2])
        for index, instruction in enumerate(self.function.instructions):
            if index in users:
                _replace_operands(instruction, found)
        for wrapper in self._readers.metadata.wrappers_of(found):
            wrapper.value = found[wrapper.value]

    def _look_up(self, forward: _Forward) -> Value:
        stand_in, key, at, _ = forward
        is_label = stand_in.type is types.LABEL
        if is_label and (block := self.block(key)):
            return block
        value = self._values.get(key)
        if value is not None and is_label == isinstance(value, BasicBlock):
            return self._checked(value, stand_in.type, key, at)
        what = "block" if is_label else "value"
        where = f"@{shorten(self.function.name)}" if self.function.name else "this function"
        self._state.fault(f"{where} has no {what} {shorten(key)}", self._why_missing(key, is_label), at)
        return stand_in

    def _why_missing(self, key: str, is_label: bool) -> str:
        if key in self._values:
            return f"{shorten(key)} is a {'value' if is_label else 'block'}."
        if name_of(key):
            return self._state.suggest(key, reversed(self._values))
        if is_label:
            return "A numbered block starts only after a br, switch or ret: was the one before it deleted?"
        return "Was the line that defined it deleted?"

    def _checked(self, value: Value, stated: Type, key: str, at: int) -> Value:
        if value.type is types.INVALID:
            # Its own line could not tell, so its first use does.
            value.type = stated
        elif not agree(value.type, stated):
            hint = "LLVM never converts a value by itself: correct the type here, or add a cast."
            self._state.fault(f"{shorten(key)} is {shorten(value.type)}, but is used as {shorten(stated)}", hint, at)
        return value


def _number(key: str) -> int | None:
    digits = key[1:]
    return int(digits) if digits.isdigit() and len(digits) <= _MAX_DIGITS else None


def _replace_operands(instruction: Instruction, found: dict[Value, Value]) -> None:
    lists = [instruction.operands]
    if isinstance(instruction, Phi):
        lists.append(instruction.sources)
    if isinstance(instruction, Terminator):
        lists.append(instruction.targets)
    call = instruction.call if isinstance(instruction, Invoke) else instruction
    if isinstance(call, Call):
        call.callee = found.get(call.callee, call.callee)
        lists += [values for _, values in call.bundles]
    for values in lists:
        values[:] = [found.get(value, value) for value in values]
