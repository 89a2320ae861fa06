"""The TYPES block."""

from dxilkit.bitcode.borrowing import StoredTypes
from dxilkit.bitcode.codes import KEYWORD_TYPES, BlockId, TypeCode
from dxilkit.bitcode.context import BadRecord, Context, require, text
from dxilkit.bitcode.record_names import NEWER_HINT, newer_record
from dxilkit.bitstream.reader import Block
from dxilkit.errors import LimitError
from dxilkit.ir import types
from dxilkit.ir.types import FunctionType, StructType, Type
from dxilkit.ir.wording import brief

_LLVM_WIDEST_INTEGER = (1 << 23) - 1
# A negative constant of a few bits in the file takes its type's whole width in memory.
_WIDEST_INTEGER = 4096
_TOKEN, _BFLOAT, _OPAQUE_POINTER, _TARGET = 22, 23, 25, 26
_SIZELESS = (types.VOID, types.LABEL, types.METADATA)


class TypeTableReader:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._table = context.types
        self._stated_count = 0
        self._starts: list[int] = []
        self._name = ""
        self._awaited: dict[int, StructType] = {}
        self._by_name: dict[str, StructType] = {}
        self._renamed = 0

    def read(self, block: Block) -> StoredTypes | None:
        """Gives the table if it is fit to be lent to another module."""
        context = self._context
        context.read_block(block, self.on_record)
        if block.end_marker and self._stated_count != len(self._table):
            message = f"the type table states that it has {self._stated_count} types, but it has {len(self._table)}"
            context.note(message, bit=block.bit)
        if context.module.faults or len(self._starts) != len(self._table):
            return None
        starts = [*self._starts, block.end_marker]
        return StoredTypes(context.stream.bits, block.width, block.abbreviations, self._table, starts)

    def on_record(self, code: int, operands: list[int]) -> None:
        table = self._table
        if code == TypeCode.NUMENTRY:
            require(operands, 1, None, "the type table's size", "the number of types")
            self._stated_count = operands[0]
            return
        if len(self._starts) == len(table) and self._context.record:
            self._starts.append(self._context.record[2])
        if code == TypeCode.STRUCT_NAME:
            self._name += text(operands)
            return
        type_: Type = types.INVALID
        try:
            type_ = self._build(code, operands)
        finally:
            was_awaited = self._awaited.pop(len(table), None) is not None
            if was_awaited and type_ is not types.INVALID:
                self._context.note(
                    f"type {len(table)} ({brief(type_)}) is used before it is defined",
                    "Each type must come after its parts. Only a named struct may be used by an earlier type.",
                )
            table.append(type_)

    def _type(self, number: int) -> Type:
        if number < len(self._table):
            return self._table[number]
        if number < self._stated_count:
            return self._awaited.setdefault(number, types.named_struct(""))
        return self._context.type(number)

    def _build(self, code: int, operands: list[int]) -> Type:
        match code:
            case TypeCode.POINTER:
                return self._pointer(operands)
            case TypeCode.FUNCTION:
                return self._function(operands)
            case TypeCode.STRUCT_NAMED:
                require(operands, 1, None, "a struct type's", "whether it is packed, then its members")
                return self._named_struct(operands[1:], bool(operands[0]))
            case TypeCode.INTEGER:
                return _integer(operands)
            case TypeCode.FUNCTION_OLD:
                return self._function(operands[:1] + operands[2:])
            case TypeCode.ARRAY | TypeCode.VECTOR:
                return self._sequence(code == TypeCode.VECTOR, operands)
            case TypeCode.STRUCT_ANON:
                require(operands, 1, None, "a struct type's", "whether it is packed, then its members")
                return types.literal_struct(map(self._type, operands[1:]), bool(operands[0]))
            case TypeCode.OPAQUE:
                require(operands, 1, 1, "an opaque struct's", "whether it is packed")
                return self._named_struct(None, False)
        return KEYWORD_TYPES.get(code) or self._newer(code, operands)

    def _pointer(self, operands: list[int]) -> Type:
        require(operands, 1, None, "a pointer type's", "the pointee, then the address space")
        pointee = self._type(operands[0])
        if pointee in _SIZELESS:
            self._context.note(f"type {len(self._table)} is a pointer to {pointee}", "LLVM's untyped pointer is i8*.")
        return types.pointer(pointee, operands[1] & 0xFFFFFF if len(operands) == 2 else 0)

    def _function(self, operands: list[int]) -> Type:
        require(operands, 2, None, "a function type's", "whether it is variadic, its result, then its parameters")
        is_defined = max(operands) < len(self._table)
        parameters = list(map(self._table.__getitem__ if is_defined else self._type, operands[2:]))
        for position, parameter in enumerate(parameters):
            if parameter is types.VOID or type(parameter) is FunctionType:
                self._context.note(
                    f"parameter {position} of function type {len(self._table)} is {brief(parameter)}, "
                    "which no value can be"
                )
        return types.function(self._type(operands[1]), parameters, bool(operands[0]))

    def _sequence(self, is_vector: bool, operands: list[int]) -> Type:
        what = "a vector" if is_vector else "an array"
        require(operands, 2, None, f"{what} type's", "its length and its element")
        count, element = operands[0], self._type(operands[1])
        if element in _SIZELESS or isinstance(element, FunctionType):
            self._context.note(f"type {len(self._table)} is {what} of {brief(element)}, which has no size")
        if is_vector and not count:
            raise BadRecord(f"type {len(self._table)} is a vector of length 0")
        return types.vector(element, count) if is_vector else types.array(element, count)

    def _named_struct(self, members: list[int] | None, is_packed: bool) -> Type:
        struct = self._awaited.pop(len(self._table), None) or types.named_struct("")
        name, self._name = self._name, ""
        if members is not None:
            struct.define(map(self._type, members), is_packed)
        struct.name = name
        while name and struct.name in self._by_name:
            struct.name, self._renamed = f"{name}.{self._renamed}", self._renamed + 1
        self._by_name[struct.name] = struct
        first = self._by_name[name]
        # DXC takes a second struct with the same name and members for the first.
        if (
            first is not struct
            and members is not None
            and (first.members, first.is_packed) == (struct.members, is_packed)
        ):
            return first
        self._context.module.structs.append(struct)
        return struct

    def _newer(self, code: int, operands: list[int]) -> Type:
        newer = newer_record(BlockId.TYPES, code)
        if newer is None:
            raise BadRecord(f"type {len(self._table)} is type record {code}, which no version of LLVM is known to have")
        type_: Type = {_TOKEN: types.TOKEN, _BFLOAT: types.BFLOAT}.get(code, types.INVALID)
        if code == _OPAQUE_POINTER:
            type_ = types.pointer(None, operands[0] if operands else 0)
        elif code == _TARGET and operands:
            name, self._name, split = self._name, "", operands[0] + 1
            type_ = types.target(name, map(self._type, operands[1:split]), operands[split:])
            newer = f"{newer}, {brief(type_)}"
        message = f"type {len(self._table)} is {newer} (type record {code}), which LLVM 3.7 does not have"
        self._context.note(message, NEWER_HINT)
        return type_


def _integer(operands: list[int]) -> Type:
    require(operands, 1, None, "an integer type's", "its width")
    bits = operands[0]
    if not 1 <= bits <= _LLVM_WIDEST_INTEGER:
        raise BadRecord(f"an integer type is {bits} bits wide; LLVM allows 1 to {_LLVM_WIDEST_INTEGER:,}")
    if bits > _WIDEST_INTEGER:
        raise LimitError(f"an integer type is {bits:,} bits wide; the limit is {_WIDEST_INTEGER:,}")
    return types.integer(bits)
