"""HLSL's own types, modifiers and annotations, on top of the shared grammar."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from dxilkit.cbuffer.hlsl import builtins
from dxilkit.cbuffer.hlsl.expressions import Constant
from dxilkit.cbuffer.hlsl.grammar import Grammar
from dxilkit.cbuffer.hlsl.options import Options
from dxilkit.cbuffer.hlsl.scopes import NamedType, Scope
from dxilkit.cbuffer.hlsl.syntax import Specifiers, StructBody, Variable
from dxilkit.cbuffer.hlsl.tokens import Cursor, Token
from dxilkit.cbuffer.model import (
    STRUCTURED_KINDS,
    Array,
    BufferKind,
    Kind,
    Matrix,
    Member,
    Opaque,
    Scalar,
    Struct,
    StructuredKind,
    Type,
    Vector,
    strip_arrays,
)
from dxilkit.cbuffer.packing import pack_struct
from dxilkit.cbuffer.rules import Rules

_KEYWORD_TYPES = ("vector", "matrix", "unsigned", "signed", "ConstantBuffer", "TextureBuffer")
_COMMON_TYPES = [scalar + shape for scalar in builtins.SCALARS for shape in ("", "2", "3", "4", "3x3", "4x4")]


@dataclass(frozen=True, slots=True, kw_only=True)
class StructuredType(Opaque):
    """`StructuredBuffer<T>` or one of its kin. T is still unread, at a token position and in a scope."""

    kind: StructuredKind
    position: int = field(compare=False)
    scope: Scope = field(compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class ConstantType(Opaque):
    """`ConstantBuffer<T>` or `TextureBuffer<T>`."""

    kind: BufferKind
    struct: Struct


class HlslParser(Grammar):
    """Reads HLSL's types, packed as a constant buffer holds them."""

    modifiers = builtins.MODIFIERS

    def __init__(self, cursor: Cursor, options: Options) -> None:
        super().__init__(cursor)
        self.options = options
        self._structured = Rules()

    def array_of(self, element: Type, count: int) -> Type:
        """An array whose elements each start a row."""
        return Array.in_rows(element, count)

    def struct_of(self, body: StructBody) -> Struct:
        """A struct packed into rows."""
        if body.keyword == "union":
            raise body.opening.error("HLSL has no unions")
        return pack_struct(body.name, body.members, self.options.is_row_major)

    def size_of(self, type_: Type) -> int:
        """`sizeof` measures a type as a structured buffer holds it."""
        return self._structured.convert(type_).size

    def is_constant(self, variable: Variable) -> bool:
        """A `const` global without `static` is a member of `$Globals`, whatever its initialiser."""
        return {"static", "const"} <= variable.specifiers.words

    def unknown_name_hint(self, name: str) -> str:
        """Suggest a near spelling, or the ways to bring a declaration in."""
        near = get_close_matches(name[:100], [*self.root.symbols, *_COMMON_TYPES], n=1, cutoff=0.75)
        return f"Did you mean '{near[0]}'?" if near else "Declare it above this line, or pass -D or -I in args."

    def is_builtin_type(self, name: str) -> bool:
        """Whether a type of HLSL's own starts with this name."""
        is_listed = name in _KEYWORD_TYPES or name in builtins.STRUCTS or name in builtins.UINT_TYPEDEFS
        return is_listed or bool(builtins.NUMERIC.fullmatch(name) or builtins.OBJECT.fullmatch(name))

    def builtin_type(self) -> NamedType | None:
        """Read one of HLSL's own types if it is next."""
        cursor, start = self.cursor, self.cursor.position
        if not self.is_builtin_type(cursor.peek().text):
            return None
        token = cursor.take()
        if token.text in ("ConstantBuffer", "TextureBuffer"):
            return self._buffer_view(token, start)
        if token.text in ("unsigned", "signed"):
            return NamedType(self._with_sign(token))
        if token.text in ("vector", "matrix"):
            type_ = self._vector_or_matrix(token)
            # The pragma does not reach a matrix that depends on a template's parameter.
            words = cursor.tokens[start : cursor.position]
            return NamedType(type_, is_oriented=any(self.scope.is_parameter(word.text) for word in words))
        if token.text in builtins.STRUCTS:
            members = [
                Member(name, self._numeric(token._replace(text=text)), 0) for text, name in builtins.STRUCTS[token.text]
            ]
            return NamedType(pack_struct(token.text, members))
        if token.text in builtins.UINT_TYPEDEFS:
            return NamedType(Scalar(Kind.UINT))
        if builtins.NUMERIC.fullmatch(token.text):
            return NamedType(self._numeric(token))
        if cursor.at("<"):
            cursor.skip_angles()
        name = cursor.text_since(start)
        for kind in STRUCTURED_KINDS:
            if kind == token.text:
                return NamedType(StructuredType(name, kind=kind, position=start + 1, scope=self.scope))
        return NamedType(Opaque(name))

    def element_of(self, buffer: StructuredType) -> Type:
        """Read a structured buffer's T. A matrix loses its own orientation, as in any template."""
        with self.cursor.revisiting(buffer.position), self.inside(buffer.scope):
            self.cursor.expect("<")
            element = self.as_template_argument(self.type_name()).type
            self.cursor.expect(">")
        return element

    def _numeric(self, token: Token) -> Scalar | Vector | Matrix:
        found = builtins.NUMERIC.fullmatch(token.text)
        if found is None:
            raise token.error(f"expected a scalar, vector or matrix type, found {token}")
        scalar, rows, columns = found.groups()
        kind = builtins.SCALARS[scalar]
        if self.options.has_16bit_types:
            kind = builtins.NATIVE_16BIT.get(scalar, kind)
        elif kind.size == 2:
            raise token.error(f"{token} exists only with 16-bit types", "Pass -enable-16bit-types in args.")
        is_promoted = scalar.startswith("min") and self.options.has_16bit_types
        if columns:
            return Matrix.in_rows(kind, int(rows), int(columns), self.options.is_row_major, is_promoted)
        return Vector(kind, int(rows), is_promoted) if rows else Scalar(kind, None, is_promoted)

    def _with_sign(self, sign: Token) -> Type:
        has_type = builtins.NUMERIC.fullmatch(self.cursor.peek().text)
        type_ = self._numeric(self.cursor.take()) if has_type else Scalar(Kind.INT)
        if type_.kind.category not in ("int", "uint"):
            raise sign.error(f"{sign} applies only to integers")
        return replace(type_, kind=builtins.UNSIGNED.get(type_.kind, type_.kind)) if sign.text == "unsigned" else type_

    def _vector_or_matrix(self, token: Token) -> Type:
        arguments = self.template_arguments() if self.cursor.at("<") else []
        element, *given = arguments or [NamedType(Scalar(Kind.FLOAT))]
        rank, longest = (1, 1024) if token.text == "vector" else (2, 4)
        sizes = [int(size.value) for size in given if isinstance(size, Constant) and 1 <= size.value <= longest]
        if not isinstance(element, NamedType) or not isinstance(element.type, Scalar):
            raise token.error(f"the components of a {token.text} must be scalars")
        if len(sizes) != len(given) or len(sizes) > rank:
            raise token.error(f"a {token.text} takes {('one size', 'two sizes')[rank - 1]} from 1 to {longest}")
        rows, columns = [*sizes, 4, 4][:2]
        kind, is_promoted = element.type.kind, element.type.is_promoted
        if rank == 1:
            return Vector(kind, rows, is_promoted)
        return Matrix.in_rows(kind, rows, columns, self.options.is_row_major, is_promoted)

    def _buffer_view(self, token: Token, start: int) -> NamedType:
        match self.template_arguments():
            case [NamedType(type=Struct() as struct)]:
                kind: BufferKind = "TextureBuffer" if token.text == "TextureBuffer" else "ConstantBuffer"
                return NamedType(ConstantType(self.cursor.text_since(start), kind=kind, struct=struct))
            case _:
                raise token.error(f"{token.text} takes one struct between its angle brackets")

    def qualified(self, named: NamedType, specifiers: Specifiers, token: Token) -> NamedType:
        """Orient a matrix: by its modifier, else by its typedef, else by the pragma, else by the command line."""
        asked = specifiers.words & {"row_major", "column_major"}
        if len(asked) > 1:
            raise token.error("a matrix cannot be both row_major and column_major")
        if asked:
            return self._oriented(named, "row_major" in asked)
        if isinstance(named.type, Matrix) and not named.is_oriented and token.pragmas.is_row_major is not None:
            return self._oriented(named, token.pragmas.is_row_major)
        return named

    def as_template_argument(self, named: NamedType) -> NamedType:
        """A matrix loses its orientation on the way into a template."""
        return self._oriented(named, self.options.is_row_major)

    def _oriented(self, named: NamedType, is_row_major: bool) -> NamedType:
        element, arrays = strip_arrays(named.type)
        if not isinstance(element, Matrix):
            return named
        type_: Type = Matrix.in_rows(element.kind, element.rows, element.columns, is_row_major, element.is_promoted)
        for array in reversed(arrays):
            type_ = Array.in_rows(type_, array.count)
        return replace(named, type=type_, is_oriented=True)

    def declarator_suffix(self, variable: Variable) -> None:
        """Read semantics, bindings, a bitfield's width, and the annotations of the old effects syntax."""
        cursor = self.cursor
        while cursor.at(":", "<"):
            if cursor.at("<"):
                cursor.skip_angles()
            elif cursor.peek(1).text in ("register", "packoffset", "read", "write") and cursor.peek(2).text == "(":
                self.annotation(variable.annotations)
            elif cursor.take() and self._at_semantic():
                cursor.take()
            else:
                variable.bit_width = self.integer("a bitfield's width")

    def _at_semantic(self) -> bool:
        """A lone name after a colon is a semantic, even if a constant has that name."""
        return self.cursor.peek().is_name and self.cursor.peek(1).text not in ("::", "(")

    def annotation(self, annotations: dict[str, list[Token]]) -> None:
        """Read `: register(...)`, `: packoffset(...)` or a payload qualifier."""
        cursor = self.cursor
        cursor.expect(":")
        keyword, start = cursor.take(), cursor.position
        if not cursor.at("("):
            raise cursor.unexpected("'('")
        cursor.skip()
        if keyword.text in ("register", "packoffset"):
            annotations[keyword.text] = list(cursor.tokens[start : cursor.position])
