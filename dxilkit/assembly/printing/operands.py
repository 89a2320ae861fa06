"""How types, values and references to metadata are spelt. Each is worked out once."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import chain, count
from typing import Generic, TypeVar

from dxilkit.analysis.inventory import Inventories
from dxilkit.assembly.floats import spell_float
from dxilkit.assembly.printing.debug_info import spell_debug_node
from dxilkit.assembly.printing.numbering import Numbering
from dxilkit.assembly.printing.structs import listed_structs
from dxilkit.assembly.printing.words import metadata_name
from dxilkit.common.limits import MAX_FILE_BYTES
from dxilkit.errors import LimitError
from dxilkit.ir import types
from dxilkit.ir.instructions import BasicBlock, BlockAddress, Instruction
from dxilkit.ir.metadata import DINode, MDNode, MDString, MDTuple, MDValue, Metadata, MetadataOperand
from dxilkit.ir.module import Function, GlobalValue, Module
from dxilkit.ir.names import escape, quote_name, quote_string
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.ir.types import ArrayType, PointerType, StructType, Type
from dxilkit.ir.values import (
    Argument,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    InlineAsm,
    InvalidValue,
    Poison,
    Undef,
    Value,
    Zero,
)

_K = TypeVar("_K")
_UNKNOWN = "<badref>"
# Python refuses to write an integer of more than about 14,000 bits in decimal.
_MAX_DECIMAL_BITS = 8192
_FIRST_NUMERALS = [f"%{number}" for number in range(500)]
_LAST_DIGITS = [f"{number:02}" for number in range(100)]


class Memo(dict[_K, str], Generic[_K]):
    """A cache whose hits cost one dictionary lookup and no Python call."""

    def __init__(self, make: Callable[[_K], str]) -> None:
        self._make = make

    def __missing__(self, key: _K) -> str:
        text = self[key] = self._make(key)
        return text

    def of_all(self, keys: Collection[_K]) -> dict[_K, str]:
        return dict(zip(keys, map(self.__getitem__, keys), strict=True))


class Operands:
    """`types[t]` is `i32`, `names[v]` is `%3`, `typed[v]` is `i32 %3` and `references[m]` is `!7`."""

    def __init__(self, module: Module, inventories: Inventories) -> None:
        self.module = module
        self.inventories = inventories
        self.is_modern = bool(module.modern_constructs)
        has_numbered_structs = any(not struct.name for struct in module.structs)
        self.types: Memo[Type] = Memo(self._type_with_numbers if has_numbered_structs else str)
        self.names: Memo[Value] = Memo(self._name)
        self.typed: Memo[Value] = Memo(self._typed)
        self.references: Memo[Metadata | None] = Memo(self._reference)
        self.flags: Memo[tuple[str, ...]] = Memo(lambda flags: "".join(f" {flag}" for flag in flags))
        self._kind_names = Memo(metadata_name)
        self._local_names: dict[Function, dict[Value, str]] = {}

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self.module, self.inventories)

    @cached_property
    def structs(self) -> list[StructType]:
        """In the listing's order, which has the numbered ones first."""
        return sorted(listed_structs(self.module, self.inventories), key=lambda struct: bool(struct.name))

    def local_names(self, function: Function) -> dict[Value, str]:
        """Of its arguments, blocks and results."""
        if function in self._local_names:
            return self._local_names[function]
        locals_: list[Argument | BasicBlock | Instruction] = list(function.arguments)
        for block in function.blocks:
            locals_.append(block)
            locals_ += block.instructions
        names: dict[Value, str] = {}
        void, numerals = types.VOID, _numerals()
        for local in locals_:
            if local.name:
                names[local] = f"%{quote_name(local.name)}"
            elif local.type is not void:
                names[local] = next(numerals)
        return self._local_names.setdefault(function, names)

    def attachments(self, metadata: dict[str, MDNode]) -> list[str]:
        in_order = self.numbering.attachments.in_order(metadata)
        return [f"{self._kind_names[kind]} {self.references[node]}" for kind, node in in_order]

    def node_body(self, node: MDNode) -> str:
        """What follows `!7 = `."""
        if isinstance(node, MDTuple):
            body = f"!{{{', '.join(map(self.references.__getitem__, node.operands))}}}"
        else:
            assert isinstance(node, DINode)
            body = spell_debug_node(node, self.references.__getitem__, self.is_modern)
        return f"distinct {body}" if node.is_distinct else body

    def _reference(self, metadata: Metadata | None) -> str:
        if isinstance(metadata, MDValue):
            return self._typed(metadata.value)
        if isinstance(metadata, MDString):
            return f"!{quote_string(metadata.text)}"
        if not isinstance(metadata, MDNode):
            return "null"
        number = self.numbering.nodes.get(metadata)
        if number is not None:
            return f"!{number}"
        # Marked first, so that an unnumbered node that holds itself still ends.
        self.references[metadata] = _UNKNOWN
        return self.node_body(metadata) if self.is_modern and isinstance(metadata, DINode) else _UNKNOWN

    @cached_property
    def _struct_numbers(self) -> dict[Type, int]:
        return {struct: number for number, struct in enumerate(self.structs)}

    def _type_with_numbers(self, type_: Type) -> str:
        if isinstance(type_, StructType) and not type_.is_literal and not type_.name:
            return f"%{self._struct_numbers.get(type_, _UNKNOWN)}"
        return type_.spell(self.types.__getitem__)

    @cached_property
    def _global_numbers(self) -> dict[Value, int]:
        module = self.module
        unnamed = (value for value in (*module.globals, *module.aliases, *module.functions) if not value.name)
        return {value: number for number, value in enumerate(unnamed)}

    @cached_property
    def _argument_owners(self) -> dict[Value, Function]:
        return {argument: function for function in self.module.functions for argument in function.arguments}

    def _typed(self, value: Value) -> str:
        if type(value) is ConstantInt:
            return f"{self.types[value.type]} {_integer(value)}"
        if value.type is types.INVALID and not isinstance(value, (Instruction, Argument)):
            return self.names[value]
        return f"{self.types[value.type]} {self.names[value]}"

    def _name(self, value: Value) -> str:
        if type(value) is MetadataOperand:
            return self.references[value.metadata]
        if type(value) is ConstantInt:
            return _integer(value)
        if type(value) is ConstantFloat:
            return spell_float(value)
        if isinstance(value, GlobalValue):
            return f"@{quote_name(value.name) if value.name else self._global_numbers.get(value, _UNKNOWN)}"
        if isinstance(value, (Instruction, BasicBlock, Argument)):
            return self._local(value)
        return self._other_constant(value)

    def _local(self, value: Instruction | BasicBlock | Argument) -> str:
        place = getattr(value, "block", None) if isinstance(value, Instruction) else value
        function = place.function if isinstance(place, BasicBlock) else self._argument_owners.get(value)
        return _UNKNOWN if function is None else self.local_names(function).get(value, _UNKNOWN)

    def _other_constant(self, value: Value) -> str:
        match value:
            case Undef():
                return "poison" if isinstance(value, Poison) else "undef"
            case Zero() if value.type is types.TOKEN:
                return "none"
            case Zero():
                return "null" if isinstance(value.type, PointerType) else "zeroinitializer"
            case ConstantAggregate():
                return self._aggregate(value)
            case ConstantExpr():
                return self._expression(value)
            case BlockAddress():
                return f"blockaddress({self.names[value.function]}, {self.names[value.block]})"
            case InlineAsm():
                return " ".join(["asm", *value.flags, f"{quote_string(value.text)},", quote_string(value.constraints)])
            case InvalidValue():
                return " ".join(value.text.split())
        return _UNKNOWN

    def _joined(self, operands: list[Value]) -> str:
        texts = list(map(self.typed.__getitem__, operands))
        # Constants share their parts in bitcode, so their text can be exponentially longer than the file.
        if sum(map(len, texts)) > MAX_FILE_BYTES // 8:
            raise LimitError(f"a constant takes more than {MAX_FILE_BYTES // 8:,} characters to write out")
        return ", ".join(texts)

    def _aggregate(self, value: ConstantAggregate) -> str:
        type_, operands = value.type, value.operands
        if isinstance(type_, ArrayType) and type_.element is types.I8:
            data = [each.value for each in operands if isinstance(each, ConstantInt) and each.type is types.I8]
            if len(data) == len(operands):
                return f'c"{escape(bytes(data))}"'
        items = self._joined(operands)
        if isinstance(type_, StructType):
            body = f"{{ {items} }}" if items else "{}"
            return f"<{body}>" if type_.is_packed else body
        return f"[{items}]" if isinstance(type_, ArrayType) else f"<{items}>"

    def _expression(self, value: ConstantExpr) -> str:
        head = " ".join(filter(None, [value.opcode, *value.flags, value.predicate]))
        items = [self._joined(value.operands), *map(str, value.indices)]
        if value.source_type is not None and value.opcode == "getelementptr":
            items.insert(0, self.types[value.source_type])
        result = f" to {self.types[value.type]}" if value.opcode in CAST_OPCODES else ""
        return f"{head} ({', '.join(items)}{result})"


def _numerals() -> Iterator[str]:
    """`%0`, `%1` and so on. Joining two strings is several times faster than writing a number."""
    hundreds = ([start + digits for digits in _LAST_DIGITS] for start in map("%{}".format, count(5)))
    return chain(_FIRST_NUMERALS, chain.from_iterable(hundreds))


def _integer(value: ConstantInt) -> str:
    if value.type.bits == 1:
        return "true" if value.value else "false"
    signed = value.signed
    return str(signed) if signed.bit_length() <= _MAX_DECIMAL_BITS else f"u0x{value.value:X}"
