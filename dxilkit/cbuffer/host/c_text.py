"""A host struct from C or C++ text, laid out as on 64-bit Windows."""

import re
from dataclasses import replace

from dxilkit.cbuffer.hlsl.expressions import Constant
from dxilkit.cbuffer.hlsl.grammar import Grammar
from dxilkit.cbuffer.hlsl.options import Options
from dxilkit.cbuffer.hlsl.scopes import NamedType
from dxilkit.cbuffer.hlsl.syntax import Specifiers, StructBody, Variable
from dxilkit.cbuffer.hlsl.tokens import Cursor
from dxilkit.cbuffer.host.rules import CRules
from dxilkit.cbuffer.model import Kind, Matrix, Member, Scalar, Struct, Type, Vector
from dxilkit.errors import DxilError

_SPELLINGS = {
    Kind.BOOL8: "bool _Bool",
    Kind.INT8: "int8_t INT8 CHAR int8 i8",
    Kind.UINT8: "uint8_t UINT8 BYTE byte uint8 u8",
    Kind.INT16: "int16_t INT16 SHORT int16 i16",
    Kind.UINT16: "uint16_t UINT16 USHORT WORD uint16 u16",
    Kind.INT: "int32_t INT32 INT LONG BOOL int32 i32",
    Kind.UINT: "uint32_t UINT32 UINT ULONG DWORD uint32 u32 uint",
    Kind.INT64: "int64_t INT64 LONGLONG ptrdiff_t intptr_t int64 i64",
    Kind.UINT64: "uint64_t UINT64 ULONGLONG size_t SIZE_T uintptr_t D3D12_GPU_VIRTUAL_ADDRESS uint64 u64",
    Kind.HALF: "HALF half _Float16 float16_t",
    Kind.FLOAT: "float FLOAT f32",
    Kind.DOUBLE: "double DOUBLE f64",
}
_SCALARS = {name: kind for kind, names in _SPELLINGS.items() for name in names.split()}
_INTEGER_WORDS = ("unsigned", "signed", "char", "short", "int", "long")
_NAMESPACES = ("std", "DirectX", "PackedVector", "SimpleMath", "glm")
_SHAPED_KINDS = {
    Kind.FLOAT: "XMFLOAT float vec mat Vector",
    Kind.INT: "XMINT int ivec",
    Kind.UINT: "XMUINT uint uvec",
    Kind.HALF: "XMHALF half",
    Kind.DOUBLE: "double dvec dmat",
}
_STEMS = {stem: kind for kind, stems in _SHAPED_KINDS.items() for stem in stems.split()}
_SHAPED = re.compile(rf"({'|'.join(_STEMS)})([1-4])(?:[xX]([1-4]))?(A?)")
_ALIASES = {"XMVECTOR": "XMFLOAT4A", "__m128": "XMFLOAT4A", "XMMATRIX": "XMFLOAT4X4A", "quat": "vec4"}


def read_c_struct(text: str, preferred_names: tuple[str, ...] = ()) -> Struct:
    """The struct with one of the preferred names, or else the last one that the text defines."""
    # pcpp is slow to import, and most users never read source.
    from dxilkit.cbuffer.hlsl.preprocessor import preprocess

    options = Options(macros={"__cplusplus": "201703L"})
    parser = _CParser(Cursor(preprocess(text, options, skip_missing_includes=True)))
    parser.read_all()
    if not parser.structs:
        raise DxilError("the text defines no struct", hint="Pass it whole: struct Name { ... };")
    named = [struct for struct in parser.structs if struct.name.rpartition("::")[2] in preferred_names]
    return (named or parser.structs)[-1]


class _CParser(Grammar):
    modifiers = frozenset(
        ("static", "const", "constexpr", "extern", "volatile", "mutable", "inline", "typedef", "typename", "explicit")
    )

    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        self._rules = CRules()
        self.structs: list[Struct] = []

    def array_of(self, element: Type, count: int) -> Type:
        return self._rules.array(element, count)

    def struct_of(self, body: StructBody) -> Struct:
        is_union, pack = body.keyword == "union", body.opening.pragmas.pack
        struct = self._rules.struct(body.name, body.members, is_union=is_union, pack=pack, alignas=body.alignas)
        self.structs.append(struct)
        return struct

    def struct_named(self, struct: Struct, name: str) -> Struct:
        self.structs.append(self._rules.renamed(struct, name))
        return self.structs[-1]

    def size_of(self, type_: Type) -> int:
        return type_.size

    def is_constant(self, variable: Variable) -> bool:
        return bool(variable.specifiers.words & {"const", "constexpr"})

    def unknown_name_hint(self, name: str) -> str:
        return "Paste its definition above the struct."

    def own_declaration(self) -> bool:
        cursor = self.cursor
        if cursor.at("virtual"):
            raise cursor.peek().error("a struct with virtual functions starts with a hidden pointer")
        if cursor.at("extern") and cursor.peek(1).text.startswith('"'):
            cursor.position += 2
            if cursor.at("{"):
                self.braced_declarations(self.scope)
            return True
        if not cursor.accept("friend"):
            return False
        cursor.skip_to(";", "{")
        cursor.skip()
        return True

    def attribute(self, specifiers: Specifiers) -> bool:
        cursor, token = self.cursor, self.cursor.peek()
        if not cursor.accept("alignas", "_Alignas", "__declspec", "__attribute__"):
            return super().attribute(specifiers)
        start = cursor.position
        cursor.skip()
        words = [word.text.strip("_") for word in cursor.tokens[start - 1 : cursor.position]]
        if "packed" in words:
            raise token.error("the packed attribute is not supported", "Write #pragma pack(push, 1) before the struct.")
        for index, word in enumerate(words):
            if word.lower() in ("alignas", "align", "aligned"):
                with cursor.revisiting(start + index):
                    specifiers.alignment = max(specifiers.alignment, self._alignment())
        return True

    def _alignment(self) -> int:
        token = self.cursor.expect("(")
        value = self._rules.alignment(self.type_name().type) if self.at_type() else self.integer("an alignment")
        if value < 1 or value & (value - 1):
            raise token.error(f"an alignment must be a power of two, and this is {value}")
        return value

    def declarator_prefix(self, named: NamedType) -> NamedType:
        while self.cursor.accept("*", "&"):
            named = NamedType(Scalar(Kind.UINT64))
            self.cursor.accept("const")
        return named

    def declarator_suffix(self, variable: Variable) -> None:
        while self.attribute(variable.specifiers):
            pass
        if self.cursor.accept(":"):
            variable.bit_width = self.integer("a bitfield's width")

    def is_builtin_type(self, name: str) -> bool:
        is_listed = name in _SCALARS or name in _ALIASES or name in (*_INTEGER_WORDS, *_NAMESPACES, "array", "void")
        return is_listed or bool(_SHAPED.fullmatch(name))

    def builtin_type(self) -> NamedType | None:
        cursor = self.cursor
        while cursor.at(*_NAMESPACES) and cursor.peek(1).text == "::":
            cursor.position += 2
        if cursor.at(*_INTEGER_WORDS):
            return NamedType(Scalar(self._integer_kind()))
        name = cursor.peek().text
        if name in _SCALARS or (name == "void" and cursor.peek(1).text == "*"):
            return NamedType(Scalar(_SCALARS.get(cursor.take().text, Kind.UINT8)))
        if name == "array":
            return self._std_array()
        shape = _SHAPED.fullmatch(_ALIASES.get(name, name))
        return NamedType(self._shaped(cursor.take().text, shape)) if shape else None

    def _integer_kind(self) -> Kind:
        words = []
        while self.cursor.at(*_INTEGER_WORDS):
            words.append(self.cursor.take().text)
        bits = 8 if "char" in words else 16 if "short" in words else 64 if words.count("long") == 2 else 32
        return _SCALARS[f"{'u' * ('unsigned' in words)}int{bits}_t"]

    def _std_array(self) -> NamedType:
        token = self.cursor.take()
        match self.template_arguments():
            case [NamedType() as element, Constant(value=int(count))] if count > 0:
                return self.complete_type(Variable(token, element, Specifiers(), [count]))
            case _:
                raise token.error("std::array takes a type and a positive size")

    def _shaped(self, name: str, shape: re.Match[str]) -> Type:
        stem, first, second, is_aligned = shape.groups()
        kind, vectors, length = _STEMS[stem], int(first), int(second or first)
        type_: Type = Vector(kind, length)
        if second or stem.endswith("mat"):
            matrix = Matrix(kind, vectors, length, True, type_.size, type_.size * vectors)
            # GLM's matCxR stores columns.
            type_ = replace(matrix, rows=length, columns=vectors, is_row_major=False) if "mat" in stem else matrix
        return self._rules.struct(name, [Member("v", type_, 0)], alignas={"": 16}) if is_aligned else type_
