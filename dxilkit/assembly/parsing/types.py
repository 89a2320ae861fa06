"""Types, and the definitions of named structs."""

import re

from dxilkit.assembly.parsing.dxil_structs import known_members
from dxilkit.assembly.parsing.state import State
from dxilkit.assembly.parsing.tokens import is_name, name_of, shorten
from dxilkit.errors import DxilError, LimitError
from dxilkit.ir import types
from dxilkit.ir.types import FloatType, FunctionType, IntType, PointerType, StructType, Type

_KEYWORDS = (
    types.VOID, types.LABEL, types.METADATA, types.X86_MMX, types.HALF, types.FLOAT, types.DOUBLE,
    types.X86_FP80, types.FP128, types.PPC_FP128, types.I1, types.I8, types.I16, types.I32, types.I64,
)  # fmt: skip
_MODERN_KEYWORDS = {"token": types.TOKEN, "bfloat": types.BFLOAT}
_SUFFIXES = frozenset(("*", "(", "addrspace", "="))
_INTEGER = re.compile(r"i([0-9]{1,9})")
_HLSL_TYPE = re.compile(r"(u?int|bool|dword|float|half|double|min1[026]\w+?)((16|32|64)_t)?([1-4](x[1-4])?)?")
_MAX_INTEGER_BITS = (1 << 23) - 1
# An alias is written out at each use, so a chain of them could grow exponentially.
_MAX_ALIAS_LENGTH = 1000
_NOT_VALUES = (types.VOID, types.LABEL, types.METADATA)


class TypeReader:
    def __init__(self, state: State) -> None:
        self._state = state
        self._cursor = state.cursor
        self._known: dict[str, Type] = {str(type_): type_ for type_ in _KEYWORDS}
        # Where each struct that has no definition yet was first mentioned.
        self._undefined: dict[str, int] = {}

    def read(self) -> Type:
        cursor = self._cursor
        tokens, start = cursor.tokens, cursor.position
        type_ = self._known.get(tokens[start])
        if type_ is not None and tokens[start + 1] not in _SUFFIXES:
            cursor.position = start + 1
            return type_
        try:
            return self._suffixes(self._base())
        except LimitError as error:
            raise error if error.line else cursor.error(error.message, at=start, kind=LimitError) from None

    def read_sized(self, role: str) -> Type:
        """A type that a member, an element or a variable can have."""
        at = self._cursor.position
        type_ = self.read()
        if type_ in _NOT_VALUES or isinstance(type_, FunctionType):
            self._state.fault(f"{role} cannot have the type {shorten(type_)}", at=at)
        return type_

    def address_space(self) -> int:
        cursor = self._cursor
        return (
            cursor.parenthesized(lambda: cursor.unsigned("an address space", 24)) if cursor.accept("addrspace") else 0
        )

    def definition(self) -> None:
        cursor = self._cursor
        at, key = cursor.position, cursor.key(cursor.take())
        cursor.expect("=")
        cursor.expect("type")
        if key in self._known and key not in self._undefined:
            raise cursor.error(f"the type {shorten(key)} is defined twice", "Delete or rename one of the two.", at)
        is_packed = cursor.peek() == "<" and cursor.peek(1) == "{"
        if not is_packed and cursor.peek() not in ("{", "opaque"):
            aliased = self.read()
            if key in self._known:
                raise cursor.error(f"{shorten(key)} is not a struct, so it must be defined before it is used", at=at)
            if len(str(aliased)) > _MAX_ALIAS_LENGTH:
                raise cursor.error(f"{shorten(key)} stands for a very long type", at=at, kind=LimitError)
            self._known[key] = aliased
            return
        struct = self._struct(key, at)
        assert isinstance(struct, StructType)
        del self._undefined[key]
        self._state.module.structs.append(struct)
        if not cursor.accept("opaque"):
            struct.define(self._members(), is_packed)

    def finish(self) -> None:
        defined = [key for key in self._known if key not in self._undefined]
        for key, at in self._undefined.items():
            struct = self._known[key]
            assert isinstance(struct, StructType)
            self._state.module.structs.append(struct)
            hint = self._state.suggest(key, defined) or f"Add a line such as: {shorten(key)} = type {{ ... }}"
            self._state.undeclared(key, f"the type {shorten(key)} is used but never defined", hint, at)

    def _base(self) -> Type:
        cursor = self._cursor
        token = cursor.peek()
        if is_name(token, "%"):
            if cursor.peek(1) == "=" and cursor.peek(2) == "type" and not self._is_next_statement():
                raise self._nested_definition()
            if cursor.peek(1) == "=":
                raise cursor.unexpected("a type")
            if token not in self._known and token in self._state.locals:
                raise cursor.unexpected("a type", hint=self._needs_type(token))
            type_ = self._struct(cursor.key(cursor.take()), cursor.position - 1)
            if token[1] == '"':
                self._known[token] = type_
            return type_
        if token in self._known:
            return self._known[cursor.take()]
        if token == "{" or (token == "<" and cursor.peek(1) == "{"):
            return types.literal_struct(self._members(), token == "<")
        if token in ("[", "<"):
            return self._sequence()
        if match := _INTEGER.fullmatch(token):
            if not 0 < int(match[1]) <= _MAX_INTEGER_BITS:
                raise cursor.error(f"an integer type has from 1 to {_MAX_INTEGER_BITS} bits, not {match[1]}")
            return self._known.setdefault(cursor.take(), types.integer(int(match[1])))
        return self._modern_base()

    def _modern_base(self) -> Type:
        cursor, state = self._cursor, self._state
        token = cursor.peek()
        if cursor.accept("ptr"):
            state.modern("opaque pointers (ptr)")
            return types.pointer(None, self.address_space())
        if cursor.accept("target"):
            state.modern("target types")
            return self._target()
        if token in _MODERN_KEYWORDS:
            state.modern(f"the type {cursor.take()}")
            return _MODERN_KEYWORDS[token]
        if _HLSL_TYPE.fullmatch(token):
            raise cursor.unexpected("a type", hint="That is HLSL's name. IR has i1, i32, float, <4 x float> and so on.")
        if token[:1].isdigit() or token[:1] in ("-", "@") or token in ("undef", "null", "true", "false"):
            raise cursor.unexpected("a type", hint=self._needs_type(token))
        raise cursor.unexpected("a type", self._known)

    def _needs_type(self, token: str) -> str:
        value = self._state.locals.get(token) or self._state.globals.get(token)
        type_ = value.type if value else "float" if "." in token else "i32"
        return f"A value needs its type before it, as in '{shorten(type_)} {shorten(token)}'."

    def _suffixes(self, type_: Type) -> Type:
        cursor = self._cursor
        while True:
            if cursor.accept("("):
                type_ = self._function(type_)
            elif cursor.peek() in ("*", "addrspace"):
                space = self.address_space()
                cursor.expect("*", "after the address space")
                if type_ in _NOT_VALUES:
                    self._state.fault(f"a pointer cannot point to {type_}", "For untyped memory, use i8*.")
                type_ = self._state.pointer_to(type_, space)
            else:
                return type_

    def _struct(self, key: str, at: int) -> Type:
        if key not in self._known:
            struct = self._known[key] = types.named_struct(name_of(key))
            self._undefined[key] = at
            if members := known_members(struct.name):
                struct.define(members)
        return self._known[key]

    def _members(self) -> list[Type]:
        cursor = self._cursor
        is_packed = cursor.accept("<")
        cursor.expect("{")
        members = cursor.items(lambda: self.read_sized("a struct member"), "}")
        if is_packed:
            cursor.expect(">", "to close the packed struct")
        return members

    def _sequence(self) -> Type:
        cursor = self._cursor
        at, is_vector = cursor.position, cursor.take() == "<"
        cursor.descend()
        count = cursor.unsigned("the number of elements", 32 if is_vector else 64)
        cursor.expect("x", "after the number of elements")
        element = self.read_sized("an element")
        cursor.expect(">" if is_vector else "]", "after the element type")
        cursor.ascend()
        if not is_vector:
            return types.array(element, count)
        if not count or not isinstance(element, IntType | FloatType | PointerType):
            self._state.fault(
                f"a vector holds one or more numbers or pointers, not {count} of {shorten(element)}", at=at
            )
        return types.vector(element, count)

    def _function(self, returns: Type) -> Type:
        cursor = self._cursor
        listed = cursor.items(lambda: None if cursor.accept("...") else self.read(), ")")
        if None in listed[:-1]:
            raise cursor.error("'...' must be the last parameter", at=cursor.position - 1)
        return types.function(returns, filter(None, listed), None in listed)

    def _target(self) -> Type:
        cursor = self._cursor
        cursor.expect("(")
        name = cursor.string("the target type's name in double quotes")
        listed: list[Type | int] = []
        if cursor.accept(","):
            listed = cursor.items(lambda: cursor.unsigned("a number") if cursor.peek().isdigit() else self.read(), ")")
        else:
            cursor.expect(")")
        numbers = [each for each in listed if isinstance(each, int)]
        return types.target(name, [each for each in listed if isinstance(each, Type)], numbers)

    def _is_next_statement(self) -> bool:
        """A definition at the margin means that the line before it was cut short."""
        return self._cursor.place(self._cursor.position)[1] == 1

    def _nested_definition(self) -> DxilError:
        cursor = self._cursor
        at, name = cursor.position, shorten(cursor.peek())
        error = cursor.error(f"the definition of {name} stands here, where only its name may")
        end = _end_of_body(cursor.tokens, at + 3)
        (line, first), (last_line, last) = cursor.place(at), cursor.place_after(end)
        error.hint = f"Define {name} once, on a line of its own, and write only {name} here."
        if line == last_line and error.source_line is not None:
            before, after = error.source_line[: first - 1], error.source_line[last - 1 :]
            definition = shorten(error.source_line[first - 1 : last - 1], 200)
            error.hint += f" Corrected:\n  {definition}\n  {before[-200:].lstrip()}{name}{after[:200].rstrip()}"
        return error


def _end_of_body(tokens: list[str], start: int) -> int:
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in ("{", "<")) - (tokens[at] in ("}", ">"))
        if depth <= 0:
            return at
    return start
