"""The type and attribute tables. Each gives an entry its id when it is first asked for."""

from collections.abc import Iterable

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import AttributeCode, AttributeForm, BlockId, TypeCode
from dxilkit.bitcode.writer.numbers import number_of, numbers_of, unwritable
from dxilkit.bitstream.writer import BlockWriter
from dxilkit.ir.attributes import Attribute, AttributeList, AttributeSet, in_listing_order
from dxilkit.ir.names import encode
from dxilkit.ir.types import ArrayType, FunctionType, IntType, PointerType, SequenceType, StructType, Type

_KEYWORD_CODES = numbers_of(codes.KEYWORD_TYPES)
_ATTRIBUTE_KINDS = numbers_of(codes.ATTRIBUTE_KINDS)


class TypeTable(dict[Type, int]):
    def __missing__(self, root: Type) -> int:
        """A type follows its parts. Only an identified struct may be named ahead, which breaks every cycle."""
        entered = {root}
        stack = [(root, iter(root.children))]
        while stack:
            type_, children = stack[-1]
            for child in children:
                if child not in self and not (child in entered and _is_identified(child)):
                    entered.add(child)
                    stack.append((child, iter(child.children)))
                    break
            else:
                stack.pop()
                self.setdefault(type_, len(self))
        return self[root]

    def include(self, types: Iterable[Type]) -> None:
        for type_ in types:
            if type_ not in self:
                self.__missing__(type_)

    def block(self) -> BlockWriter:
        block = BlockWriter(BlockId.TYPES)
        block.record(TypeCode.NUMENTRY, [len(self)])
        for type_ in self:
            if isinstance(type_, StructType) and type_.name:
                block.bytes_record(TypeCode.STRUCT_NAME, encode(type_.name))
            block.record(*self._record(type_))
        return block

    def _record(self, type_: Type) -> tuple[int, list[int]]:
        parts = [self[child] for child in type_.children]
        match type_:
            case IntType():
                return TypeCode.INTEGER, [type_.bits]
            case PointerType() if parts:
                return TypeCode.POINTER, [*parts, type_.address_space]
            case SequenceType():
                return TypeCode.ARRAY if isinstance(type_, ArrayType) else TypeCode.VECTOR, [type_.count, *parts]
            case FunctionType():
                return TypeCode.FUNCTION, [type_.is_variadic, *parts]
            case StructType():
                identified = TypeCode.OPAQUE if type_.is_opaque else TypeCode.STRUCT_NAMED
                return TypeCode.STRUCT_ANON if type_.is_literal else identified, [type_.is_packed, *parts]
        if type_ not in _KEYWORD_CODES:
            raise unwritable(f"the type {str(type_)[:80]}")
        return _KEYWORD_CODES[type_], []


def _is_identified(type_: Type) -> bool:
    return isinstance(type_, StructType) and not type_.is_literal


class AttributeTable(dict[AttributeList, int]):
    """Ids count from 1; an empty list is 0."""

    def __init__(self) -> None:
        self._groups: dict[tuple[int, AttributeSet], int] = {}
        self._lists: dict[tuple[int, ...], int] = {(): 0}

    def __missing__(self, attributes: AttributeList) -> int:
        parameters = [(position + 1, each) for position, each in sorted(attributes.parameters.items())]
        slots = [(0, attributes.result), *parameters, (codes.FUNCTION_SLOT, attributes.function)]
        groups = tuple(
            self._groups.setdefault((slot, in_listing_order(each)), len(self._groups) + 1)
            for slot, each in slots
            if each
        )
        self[attributes] = self._lists.setdefault(groups, len(self._lists))
        return self[attributes]

    def blocks(self) -> list[BlockWriter]:
        groups, lists = BlockWriter(BlockId.ATTRIBUTE_GROUPS), BlockWriter(BlockId.ATTRIBUTES)
        for (slot, attributes), number in self._groups.items():
            fields = [field for attribute in attributes for field in _attribute_fields(attribute)]
            groups.record(AttributeCode.GROUP_ENTRY, [number, slot, *fields])
        for members in filter(None, self._lists):
            lists.record(AttributeCode.ENTRY, members)
        return [groups, lists]


def _attribute_fields(attribute: Attribute) -> list[int]:
    name, value, is_string = attribute
    if not is_string:
        kind = number_of(name, _ATTRIBUTE_KINDS, "attribute")
        return [AttributeForm.NUMBER, kind, value] if isinstance(value, int) else [AttributeForm.KEYWORD, kind]
    if "\0" in f"{name}{value}":
        raise unwritable("an attribute with a zero byte in it")
    if value:
        return [AttributeForm.STRING_PAIR, *encode(name), 0, *encode(str(value)), 0]
    return [AttributeForm.STRING, *encode(name), 0]
