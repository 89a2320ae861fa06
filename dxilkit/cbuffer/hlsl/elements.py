"""The structured buffers and payloads in HLSL source.

They are read only when asked for, so that a type which cannot be read costs the constant buffers nothing. Function
bodies are not parsed: the few declarations that matter are found by the words around them.
"""

import contextlib
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dxilkit.cbuffer.fields import check_expansion
from dxilkit.cbuffer.hlsl.bindings import Binding
from dxilkit.cbuffer.hlsl.parser import ConstantType, HlslParser, StructuredType
from dxilkit.cbuffer.hlsl.scopes import Scope
from dxilkit.cbuffer.hlsl.tokens import Token
from dxilkit.cbuffer.model import (
    STAGE_PARAMETERS,
    Array,
    BufferKind,
    Layout,
    Opaque,
    PayloadKind,
    Struct,
    Type,
    element_members,
    strip_arrays,
    type_text,
)
from dxilkit.cbuffer.rules import Rules
from dxilkit.cbuffer.stored import unique_names
from dxilkit.errors import DxilError, DxilWarning, LimitError

_HEAP = "ResourceDescriptorHeap"
# The intrinsics whose last argument is a payload.
_INTRINSICS: dict[str, PayloadKind] = {
    "TraceRay": "ray payload",
    "ReportHit": "hit attributes",
    "CallShader": "callable parameter",
    "DispatchMesh": "mesh payload",
}
# The same for the methods of `dx::HitObject`, whose names a function that does not mention it may use for its own.
_HIT_OBJECT_METHODS: dict[str, PayloadKind] = {
    "Invoke": "ray payload",
    "GetAttributes": "hit attributes",
    "FromRayQuery": "hit attributes",
}
_NODE_PORT = re.compile(r"(?:RW)?(?:Dispatch|Group|Thread)NodeInputRecords?|NodeOutput(?:Array)?")
_QUALIFIERS = ("in", "out", "inout", "const")
_STATEMENT_WORDS = ("return", "else", "do")


@dataclass(frozen=True)
class StructuredVariable:
    name: str
    token: Token
    type: StructuredType
    binding: Binding = field(default_factory=Binding)
    count: int | None = 1


class Place(NamedTuple):
    """Tokens from `start` up to `end`, and the scope that they are in."""

    start: int
    end: int
    scope: Scope


@dataclass
class ElementSources:
    """What the parser notes on its way."""

    variables: list[StructuredVariable] = field(default_factory=list)
    functions: list[Place] = field(default_factory=list)
    # The name of each struct that is marked `[raypayload]`.
    marked_payloads: list[Place] = field(default_factory=list)
    # Each `static ConstantBuffer<T>` that is taken from the heap, by its name and type.
    static_constants: dict[tuple[str, ConstantType], Token] = field(default_factory=dict)
    # A mesh payload is usually a groupshared variable.
    global_types: dict[str, Type] = field(default_factory=dict)


def element_layouts(parser: HlslParser, sources: ElementSources) -> list[Layout]:
    """Global structured buffers, then those that functions take from the heap, then payloads."""
    reader = _Reader(parser, sources)
    for variable in sources.variables:
        reader.add_buffer(variable)
    for function in sources.functions:
        reader.scan(function)
    for place in sources.marked_payloads:
        reader.add_payload("ray payload", reader.type_at(place.start, place.scope), parser.cursor.tokens[place.start])
    layouts = sorted(reader.found.values(), key=lambda layout: layout.is_payload)
    names = unique_names(layout.name for layout in layouts)
    return [replace(layout, name=name) for layout, name in zip(layouts, names, strict=True)]


def heap_constants(parser: HlslParser, sources: ElementSources) -> dict[tuple[str, ConstantType], Token]:
    """Each `ConstantBuffer<T>` from the heap, with a token of its name. `element_layouts` warns of what is unread."""
    reader, tokens, found = _Reader(parser, sources), parser.cursor.tokens, dict(sources.static_constants)
    for function in sources.functions:
        for position in (at for at in range(function.start, function.end) if tokens[at].text == _HEAP):
            with contextlib.suppress(DxilError):
                name, type_ = reader.taken_from_heap(position, function)
                if isinstance(type_, ConstantType):
                    found.setdefault((name, type_), tokens[position]._replace(text=name))
    return found


class _Reader:
    def __init__(self, parser: HlslParser, sources: ElementSources) -> None:
        self.found: dict[tuple[str, Type], Layout] = {}
        self._parser = parser
        self._tokens = parser.cursor.tokens
        self._global_types = sources.global_types
        self._rules = Rules()

    def add_buffer(self, variable: StructuredVariable) -> None:
        element = self._parser.element_of(variable.type)
        if isinstance(strip_arrays(element)[0], Opaque):
            raise variable.token.error(f"a structured buffer cannot hold a {type_text(element)}")
        self._add(variable.name, variable.type.kind, element, variable.token, variable.binding, variable.count)

    def add_payload(self, kind: PayloadKind, type_: Type | None, token: Token) -> None:
        if isinstance(type_, Struct):
            self._add(type_.name, kind, type_, token, Binding(), 1)

    def type_at(self, position: int, scope: Scope) -> Type:
        parser = self._parser
        with parser.cursor.revisiting(position), parser.inside(scope):
            while parser.cursor.accept(*_QUALIFIERS, "static"):
                pass
            return parser.type_name().type

    def scan(self, function: Place) -> None:
        """What cannot be read in a function is left out with a warning: it may use a type that the body declares."""
        has_hit_object = any(token.text == "HitObject" for token in self._tokens[function.start : function.end])
        intrinsics = _INTRINSICS | _HIT_OBJECT_METHODS if has_hit_object else _INTRINSICS
        for position in range(function.start, function.end):
            try:
                self._look_at(position, function, intrinsics)
            except LimitError:
                raise
            except DxilError as error:
                message = f"line {error.line}: a buffer or payload is left out, since {error.message}"
                warnings.warn(message, DxilWarning, stacklevel=2)

    def _look_at(self, position: int, function: Place, intrinsics: dict[str, PayloadKind]) -> None:
        token, following = self._tokens[position], self._tokens[position + 1]
        if token.text == _HEAP:
            name, type_ = self.taken_from_heap(position, function)
            if isinstance(type_, StructuredType):
                self.add_buffer(StructuredVariable(name, token, type_))
        elif token.text in intrinsics and following.text == "(":
            *_, last = self._items(position + 1)
            self.add_payload(intrinsics[token.text], self._argument_type(last, function), token)
        elif token.text == "payload" and following.is_name and self._tokens[position - 1].text in ("(", ",", "in"):
            self.add_payload("mesh payload", self.type_at(position + 1, function.scope), token)
        elif token.text == "shader" and following.text == "(" and self._tokens[position - 1].text == "[":
            kinds = STAGE_PARAMETERS.get(self._tokens[position + 2].text.strip('"').lower(), ())
            for kind, start in zip(kinds, self._parameters(function), strict=False):
                self.add_payload(kind, self.type_at(start, function.scope), token)
        elif following.text == "<" and _NODE_PORT.fullmatch(token.text):
            self.add_payload("node record", self.type_at(position + 2, function.scope), token)

    def taken_from_heap(self, position: int, function: Place) -> tuple[str, Type | None]:
        """Named after the variable that takes it, the function that returns it, or else the type it is cast to."""
        before = self._tokens[position - 1].text
        if before == "=":
            return self._tokens[position - 2].text, self._variable_type(position - 2, function)
        if before == "return":
            at = next(self._parameters(function)) - 2
            return self._tokens[at].text, self._type_before(at, function)
        if before == ")" and self._tokens[self._type_start(position - 1, function) - 1].text == "(":
            type_ = self._type_before(position - 1, function)
            return type_text(type_), type_
        return "", None

    def _add(self, name: str, kind: BufferKind, type_: Type, token: Token, binding: Binding, count: int | None) -> None:
        if (name, type_) in self.found:
            return
        element, is_zpr = self._rules.convert(type_), self._parser.options.is_row_major
        register = None if binding.register is None else binding.register + binding.extra
        members, type_name = element_members(element), type_text(element)
        layout = Layout(
            name, kind, binding.space, register, element.size, members, "declared", type_name, count, is_zpr
        )
        try:
            check_expansion(layout)
        except LimitError as error:
            raise token.error(error.message, kind=LimitError) from None
        self.found[name, type_] = layout

    def _argument_type(self, position: int, function: Place) -> Type | None:
        """Of a variable or a part of one, such as `shared[i].payload`. None for any other expression."""
        type_ = self._variable_type(position, function) if self._tokens[position].is_name else None
        position += 1
        while type_ is not None and self._tokens[position].text != ")":
            text, following = self._tokens[position].text, self._tokens[position + 1].text
            if text == "[" and isinstance(type_, Array):
                type_, position = type_.element, self._after_brackets(position)
            elif text == "." and isinstance(type_, Struct):
                type_ = next((member.type for member in type_.members if member.name == following), None)
                position += 2
            else:
                return None
        return type_

    def _variable_type(self, position: int, function: Place) -> Type | None:
        """From the nearest declaration of the name that is at this position."""
        name = self._tokens[position].text
        for at in range(position, function.start, -1):
            if self._tokens[at].text == name and self._is_declared_at(at, function):
                element = self._type_before(at, function)
                # Only the element's type matters, whatever the length.
                return Array.in_rows(element, 1) if self._tokens[at + 1].text == "[" else element
        return self._global_types.get(name)

    def _is_declared_at(self, position: int, function: Place) -> bool:
        before, parser = self._tokens[position - 1], self._parser
        if self._tokens[position + 1].text not in ("=", ";", ",", ")", ":", "["):
            return False
        if before.text != ">":
            return before.is_name and before.text not in _STATEMENT_WORDS
        # It may be a comparison instead.
        start = self._type_start(position, function)
        with parser.cursor.revisiting(start), parser.inside(function.scope):
            return start > function.start and parser.at_type()

    def _type_before(self, position: int, function: Place) -> Type:
        return self.type_at(self._type_start(position, function), function.scope)

    def _type_start(self, end: int, function: Place) -> int:
        """Steps back over a name such as `fx::Ring<float, 3>`."""
        depth = 0
        for at in range(end - 1, function.start, -1):
            text = self._tokens[at].text
            depth += (text == ">") - (text == "<")
            if not depth and text not in ("<", "::") and self._tokens[at - 1].text != "::":
                return at
        return function.start

    def _after_brackets(self, position: int) -> int:
        cursor = self._parser.cursor
        with cursor.revisiting(position):
            cursor.skip()
            return cursor.position

    def _parameters(self, function: Place) -> Iterator[int]:
        position = function.start
        while self._tokens[position].text != "(":
            position = self._after_brackets(position)
        return self._items(position, ("<", ">"))

    def _items(self, position: int, angles: tuple[str, ...] = ()) -> Iterator[int]:
        """Where each item starts in the brackets at a position. `angles` are brackets among types, but not values."""
        depth = 0
        for at in range(position, self._after_brackets(position)):
            text = self._tokens[at].text
            depth += (text in ("(", "[", *angles[:1])) - (text in (")", "]", *angles[1:]))
            if at == position or (depth == 1 and text == ","):
                yield at + 1
