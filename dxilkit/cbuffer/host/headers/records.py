"""Clang's types as the layout tree's."""

from zlib import crc32

from clang.cindex import CursorKind, TypeKind, conf

from dxilkit.cbuffer.host.c_types import host_kind
from dxilkit.cbuffer.host.headers.soundness import Auditor, written_form
from dxilkit.cbuffer.host.headers.unit import CppType, Cursor, Unit, plain_spelling
from dxilkit.cbuffer.model import Array, Bits, Category, Kind, Matrix, Member, Scalar, Struct, Type, Vector
from dxilkit.common import limits
from dxilkit.errors import DxilError, LimitError

_CATEGORIES: dict[str, Category] = {
    "bool": "bool",
    **dict.fromkeys(("_Float16", "float", "double", "long double"), "float"),
    **dict.fromkeys(("char", "signed char", "short", "int", "long", "long long"), "int"),
    **dict.fromkeys(("wchar_t", "__wchar_t", "char8_t", "char16_t", "char32_t"), "uint"),
}
_ADDRESSES = (TypeKind.POINTER, TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
_ANONYMOUS = "(anonymous)"
# Any address but null, which a cast leaves null.
_ADDRESS = 4096


class Converter:
    """Converts one parse's types. The result is whole only if it leaves no `questions` for another parse."""

    def __init__(self, unit: Unit, auditor: Auditor) -> None:
        self._unit = unit
        self._auditor = auditor
        self._records: dict[str, Type] = {}
        self.questions: list[str] = []

    def convert(self, type_: CppType, owner: str, depth: int = 0) -> Type:
        """`owner` names the member that has this type, for errors."""
        if depth > limits.MAX_NESTING_DEPTH:
            raise LimitError(f"{owner[:200]} is nested more than {limits.MAX_NESTING_DEPTH} deep")
        type_ = type_.get_canonical()
        if type_.kind == TypeKind.RECORD:
            key = type_.get_declaration().get_usr() + type_.spelling
            if key not in self._records:
                self._records[key] = self._record(type_, owner, depth)
            return self._records[key]
        if type_.kind == TypeKind.CONSTANTARRAY:
            element = self.convert(type_.element_type, owner, depth + 1)
            return Array(element, type_.element_count, element.size, type_.get_size())
        if type_.kind in (TypeKind.VECTOR, TypeKind.EXTVECTOR):
            return Vector(_kind(type_.element_type, owner), type_.element_count)
        if type_.kind == TypeKind.ENUM:
            enum = type_.get_declaration()
            return Scalar(_kind(enum.enum_type, owner), _name(enum))
        return Scalar(Kind.UINT64 if type_.kind in _ADDRESSES else _kind(type_, owner))

    def _record(self, type_: CppType, owner: str, depth: int) -> Type:
        declaration, fields = type_.get_declaration(), list(type_.get_fields())
        self._auditor.audit(declaration, owner)
        if type_.get_size() < 0 and type_.get_num_template_arguments() > 0:
            # An alias alone does not instantiate a template.
            name = plain_spelling(type_.spelling)
            if self._answer(f"enum {{ dxilkit_size = sizeof({name}) }};") is None:
                return Struct(name, (), 0)
        if type_.get_size() < 0 or conf.lib.clang_isInvalidDeclaration(declaration):
            invalid = [field.spelling for field in fields if conf.lib.clang_isInvalidDeclaration(field)]
            subject = ".".join([owner, *invalid[:1]])
            raise DxilError(f"cannot lay out {subject}: {plain_spelling(type_.spelling)} is incomplete or has an error")
        members = self._bases(type_, owner, depth)
        for field in fields:
            is_named = field.spelling.isidentifier()
            member_type = self.convert(field.type, f"{owner}.{field.spelling}" if is_named else owner, depth + 1)
            members.append(_member(field, member_type, members[-1] if members else None))
        if self._unit.is_ours(declaration):
            return _stand_in(members[0], type_.get_size())
        return Struct(_name(declaration), tuple(members), type_.get_size())

    def _bases(self, type_: CppType, owner: str, depth: int) -> list[Member]:
        children = list(written_form(type_.get_declaration()).get_children())
        bases = [child for child in children if child.kind == CursorKind.CXX_BASE_SPECIFIER]
        if any(child.is_virtual_method() for child in children) or any(map(conf.lib.clang_isVirtualBase, bases)):
            raise DxilError(f"cannot lay out {owner}: a struct with virtual functions or bases has a hidden pointer")
        members = []
        for base in bases:
            is_plain = len(bases) == 1 and base.type.get_canonical().kind == TypeKind.RECORD
            if placed := (base.type, 0) if is_plain else self._ask_about_base(type_, base, owner):
                inner = self.convert(placed[0], owner, depth + 1)
                struct = inner if isinstance(inner, Struct) else Struct("", (Member("v", inner, 0),), inner.size)
                members.append(Member(struct.name, struct, placed[1], is_base=True))
        return members

    def _ask_about_base(self, derived: CppType, base: Cursor, owner: str) -> tuple[CppType, int] | None:
        """libclang gives neither a base's offset nor a template instance's bases, so clang is asked in C++."""
        derived_name, base_name = plain_spelling(derived.spelling).removeprefix("const "), _base_name(derived, base)
        address = f"(long long)static_cast<{base_name}*>(({derived_name}*){_ADDRESS})"
        answer = self._answer(f"typedef {base_name} dxilkit_base; enum {{ dxilkit_address = {address} }};")
        if answer is None:
            return None
        offset = answer[CursorKind.ENUM_CONSTANT_DECL].enum_value - _ADDRESS
        if offset < 0:
            raise DxilError(f"cannot lay out {owner}: the place of its base {base.spelling} cannot be worked out")
        return answer[CursorKind.TYPEDEF_DECL].underlying_typedef_type, offset

    def _answer(self, declarations: str) -> dict[object, Cursor] | None:
        """What clang made of some C++, by kind. None if it has yet to be asked."""
        label = f"question_{crc32(declarations.encode()):x}"
        if label not in self._unit.answers:
            self.questions.append(f"namespace {label} {{ {declarations} }}")
            return None
        return {cursor.kind: cursor for cursor in self._unit.answers[label].walk_preorder()}


def _base_name(derived: CppType, base: Cursor) -> str:
    type_ = base.type.get_canonical()
    if type_.kind == TypeKind.RECORD:
        return plain_spelling(type_.spelling)
    if type_.spelling.startswith("type-parameter-"):
        return plain_spelling(derived.get_template_argument_type(int(type_.spelling.rpartition("-")[2])).spelling)
    # A class knows each of its bases by the bare name of the base's template.
    return f"struct {plain_spelling(derived.spelling)}::{base.type.spelling.partition('<')[0].rpartition('::')[2]}"


def _member(field: Cursor, type_: Type, previous: Member | None) -> Member:
    bit, name = field.get_field_offsetof(), field.spelling if field.spelling.isidentifier() else ""
    if not field.is_bitfield():
        return Member(name or _ANONYMOUS, type_, bit // 8, is_base=not name)
    shares_unit = previous and previous.bits and previous.bits.width and previous.offset <= bit // 8 < previous.end
    unit = previous.offset if previous and shares_unit else bit // 8
    return Member(name, type_, unit, bits=Bits(bit - 8 * unit, field.get_bitfield_width()))


def _stand_in(member: Member, size: int) -> Type:
    match member.name, member.type:
        case "components", Array(Scalar(kind), count):
            return Vector(kind, count)
        case "rows", Array(Array(Scalar(kind), columns), rows, stride):
            return Matrix(kind, rows, columns, True, stride, size)
        case "columns", Array(Array(Scalar(kind), rows), columns, stride):
            return Matrix(kind, rows, columns, False, stride, size)
        case "elements", _:
            return member.type
        case _:
            return Struct("aligned", (member,), size)


def _kind(type_: CppType, owner: str) -> Kind:
    spelling = type_.get_canonical().spelling.removeprefix("const ").removeprefix("volatile ")
    kind = host_kind("uint" if spelling.startswith("unsigned ") else _CATEGORIES.get(spelling), type_.get_size())
    if kind is None:
        raise DxilError(f"cannot lay out {owner}: a buffer cannot hold a {plain_spelling(spelling)}")
    return kind


def _name(declaration: Cursor) -> str:
    return str(declaration.spelling) if declaration.spelling.isidentifier() else _ANONYMOUS
