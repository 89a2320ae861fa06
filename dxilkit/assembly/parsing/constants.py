"""Constants, constant expressions and references to globals."""

import re

from dxilkit.assembly import floats
from dxilkit.assembly.parsing.folding import fold
from dxilkit.assembly.parsing.opcodes import read_flags
from dxilkit.assembly.parsing.pool import ConstantPool
from dxilkit.assembly.parsing.state import State, agree
from dxilkit.assembly.parsing.tokens import is_name, name_of, shorten
from dxilkit.assembly.parsing.types import TypeReader
from dxilkit.errors import LimitError
from dxilkit.ir import types
from dxilkit.ir.evaluation import nearest_bits
from dxilkit.ir.instructions import BlockAddress
from dxilkit.ir.module import Function, GlobalValue, GlobalVariable
from dxilkit.ir.names import encode
from dxilkit.ir.type_rules import (
    CAST_OPCODES,
    OPERAND_COUNTS,
    access_result,
    compare_result,
    element_pointer,
    selection_result,
)
from dxilkit.ir.types import (
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    SequenceType,
    StructType,
    Type,
    VectorType,
)
from dxilkit.ir.values import ConstantExpr, ConstantFloat, InlineAsm, InvalidValue, Value
from dxilkit.ir.vocabulary import FLOAT_OPERATORS, INTEGER_OPERATORS, PREDICATES

_INTEGER = re.compile(r"-?[0-9]{1,2500}|[us]0x[0-9A-Fa-f]+")
_FLOAT = re.compile(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|0x[HRKLM]?[0-9A-Fa-f]+")
_C_FLOAT = re.compile(r"[-+]?([0-9.]+([eE]-?[0-9]*)?[fhl]?|nan|inf)", re.IGNORECASE)
_WORDS = ("true", "false", "null", "undef", "poison", "zeroinitializer", "none")
_BINARY = frozenset((*INTEGER_OPERATORS, *FLOAT_OPERATORS, *PREDICATES))
_EXPRESSIONS = _BINARY | {*CAST_OPCODES, *OPERAND_COUNTS, "getelementptr", "extractvalue", "insertvalue"}
_CLOSERS = {"[": "]", "<": ">", "{": "}"}
# A short token can ask for a constant this large, so both are bounded.
_MAX_INTEGER_BITS = 8192
_MAX_SPLAT_LANES = 4096


class ConstantReader:
    def __init__(self, state: State, type_reader: TypeReader) -> None:
        self._state = state
        self._cursor = state.cursor
        self._types = type_reader
        self.pool = ConstantPool()
        self._literals: dict[tuple[Type, str], Value] = {}
        # Each with its block's key and its token, until the functions have been read.
        self.block_addresses: list[tuple[BlockAddress, str, int]] = []

    def read_typed(self) -> Value:
        return self.read(self._types.read())

    def read(self, type_: Type) -> Value:
        cursor = self._cursor
        token = cursor.tokens[cursor.position]
        known = self._literals.get((type_, token))
        if known is not None:
            cursor.position += 1
            return known
        if isinstance(type_, IntType) and type_.bits > _MAX_INTEGER_BITS:
            raise cursor.error(f"a constant has more than {_MAX_INTEGER_BITS} bits", kind=LimitError)
        if is_name(token, "@"):
            return self._global(type_)
        if token in _WORDS or _INTEGER.fullmatch(token) or _FLOAT.fullmatch(token):
            return self._literal(type_, cursor.take())
        at = cursor.position
        value = self._compound(type_, token)
        if not agree(value.type, type_) and value.type is not types.INVALID:
            self._state.fault(f"this constant is {shorten(value.type)}, but {shorten(type_)} is stated", at=at)
        return value

    def declare(self, key: str, value_type: Type, type_: PointerType, at: int) -> GlobalValue:
        """Stands in for a global that the text uses and never declares."""
        state, name = self._state, name_of(key)
        is_function = isinstance(value_type, FunctionType)
        # Newer LLVM declares its intrinsics by itself.
        if not (is_function and name.startswith("llvm.") and (state.looks_modern or name.startswith("llvm.dx."))):
            hint = (
                f"{state.suggest(key, state.globals)} To declare it, add: {shorten(_declaration(key, value_type), 300)}"
            )
            state.undeclared(key, f"{shorten(key)} is used but never declared", hint.lstrip(), at)
        value: GlobalValue
        if isinstance(value_type, FunctionType):
            value = Function(name, value_type, type_)
            state.module.functions.append(value)
        else:
            value = GlobalVariable(name, type_, value_type)
            state.module.globals.append(value)
        value.origin = self._cursor.place(at)
        state.register(key, value, at)
        return value

    def inline_assembly(self, type_: Type) -> Value:
        cursor = self._cursor
        cursor.expect("asm")
        flags = tuple(cursor.any_of(("sideeffect", "alignstack", "inteldialect")))
        text = cursor.string()
        cursor.expect(",")
        return InlineAsm(type_, text, cursor.string(), flags)

    def _global(self, type_: Type) -> Value:
        at, key = self._cursor.position, self._cursor.key(self._cursor.take())
        value = self._state.globals.get(key)
        if value is None:
            if not isinstance(type_, PointerType):
                return self._misfit(type_, key, "a global's name stands for its address", "Use a pointer type.")
            return self.declare(key, type_.pointee or types.I8, type_, at)
        if not agree(value.type, type_):
            self._state.fault(f"{shorten(key)} is {shorten(value.type)}, but is used as {shorten(type_)}")
        return value

    def _misfit(self, type_: Type, token: str, reason: str, hint: str = "") -> Value:
        self._state.fault(f"{shorten(token)} cannot be {shorten(type_)}: {reason}", hint)
        return InvalidValue(type_, token)

    def _literal(self, type_: Type, token: str) -> Value:
        if token in _WORDS:
            value = self._word(type_, token)
        elif _INTEGER.fullmatch(token):
            value = self._integer(type_, token)
        else:
            value = self._float(type_, token)
        if not isinstance(value, InvalidValue) and token != "poison":
            self._literals[type_, token] = value
        return value

    def _word(self, type_: Type, token: str) -> Value:
        if token in ("true", "false"):
            if type_ is not types.I1:
                return self._misfit(type_, token, "only i1 has true and false", "Write 1 or 0.")
            return self.pool.integer(types.I1, token == "true")
        if type_ in (types.VOID, types.LABEL, types.METADATA) or isinstance(type_, FunctionType):
            return self._misfit(type_, token, "that type has no constants")
        if token == "undef":
            return self.pool.undef(type_)
        if token == "poison":
            self._state.modern("poison")
            return self.pool.poison(type_)
        if token == "null" and not isinstance(type_, PointerType):
            return self._misfit(type_, token, "only a pointer can be null", "Write zeroinitializer or undef.")
        if token == "none" and type_ is not types.TOKEN:
            return self._misfit(type_, token, "only a token can be none")
        return self.pool.zero(type_)

    def _integer(self, type_: Type, token: str) -> Value:
        if not isinstance(type_, IntType):
            hint = f"Write {shorten(token)}.0." if isinstance(type_, FloatType) else ""
            return self._misfit(type_, token, "it is an integer", hint)
        if token[0] not in "us":
            return self.pool.integer(type_, int(token))
        number = int(token[3:], 16)
        # A signed hexadecimal number's highest set bit is its sign.
        return self.pool.integer(type_, number - (1 << number.bit_length()) if token[0] == "s" and number else number)

    def _float(self, type_: Type, token: str) -> Value:
        if not isinstance(type_, FloatType):
            hint = f"Write an integer in decimal, or as u{shorten(token)}." if token.startswith("0x") else ""
            return self._misfit(type_, token, "it is a floating-point number", hint)
        bits = floats.read_float(type_, token)
        if bits is not None:
            return self.pool.real(type_, bits)
        hint = "Hexadecimal gives the bits of the same number as a double; a half's own bits follow 0xH."
        if not token.startswith("0x"):
            nearest = ConstantFloat(type_, nearest_bits(type_, float(token)))
            hint = f"LLVM does not round. The nearest {type_} is written {floats.spell_float(nearest)}."
        return self._misfit(type_, token, "that type cannot hold it exactly", hint)

    def _compound(self, type_: Type, token: str) -> Value:
        cursor = self._cursor
        if token in _CLOSERS:
            return self._aggregate(type_)
        if token in _EXPRESSIONS:
            return self.expression()
        if cursor.accept("c"):
            data = encode(cursor.string())
            bytes_: list[Value] = [self.pool.integer(types.I8, byte) for byte in data]
            return self.pool.aggregate(types.array(types.I8, len(data)), bytes_)
        if token == "splat":
            return self._splat(type_)
        if token == "blockaddress":
            return self._block_address(type_)
        if is_name(token, "%") and cursor.peek(1) != "=" and self._state.site[0] is None:
            raise cursor.unexpected("a constant", hint="A name with '%' means a value only inside a function.")
        if token == str(type_):
            raise cursor.unexpected("a value", hint="The type is stated only once here, before the first operand.")
        if token == str(type_):
            raise cursor.unexpected("a value", hint="The type is stated only once here, before the first operand.")
        if _C_FLOAT.fullmatch(token):
            hint = "Write a number as 0.5 or 1.0e-03, with no suffix; infinity and NaN are written in hexadecimal."
            raise cursor.unexpected("a value", hint=hint)
        hint = f"A local value is written %{shorten(token)}." if token.isidentifier() else ""
        raise cursor.unexpected(
            f"a value of type {shorten(type_)}", _WORDS, "" if cursor.starts_line(cursor.position) else hint
        )

    def _aggregate(self, type_: Type) -> Value:
        cursor = self._cursor
        at, opener = cursor.position, cursor.take()
        is_packed = opener == "<" and cursor.accept("{")
        operands = cursor.items(self.read_typed, "}" if is_packed else _CLOSERS[opener])
        if is_packed:
            cursor.expect(">", "to close the packed struct")
        kind = StructType if is_packed or opener == "{" else ArrayType if opener == "[" else VectorType
        problem = _aggregate_problem(type_, kind, is_packed, operands)
        if problem is None or (self._state.is_fragment and isinstance(type_, StructType) and type_.is_opaque):
            return self.pool.aggregate(type_, operands)
        self._state.fault(f"this constant does not fit {shorten(type_)}: {problem}", at=at)
        return InvalidValue(type_, "<constant of another type>")

    def _splat(self, type_: Type) -> Value:
        cursor = self._cursor
        cursor.expect("splat")
        self._state.modern("splat constants")
        if not isinstance(type_, VectorType):
            raise cursor.error(f"splat makes a vector, but {shorten(type_)} is stated", at=cursor.position - 1)
        if type_.count > _MAX_SPLAT_LANES:
            raise cursor.error(f"a splat has more than {_MAX_SPLAT_LANES} elements", kind=LimitError)
        cursor.descend()
        lane = cursor.parenthesized(self.read_typed)
        cursor.ascend()
        return self.pool.aggregate(types.vector(lane.type, type_.count), [lane] * type_.count)

    def _block_address(self, type_: Type) -> Value:
        cursor = self._cursor
        cursor.expect("blockaddress")
        cursor.expect("(")
        function = self._state.globals.get(cursor.key(cursor.peek()))
        if not isinstance(function, Function):
            raise cursor.unexpected("the name of a function")
        cursor.take()
        cursor.expect(",")
        if not is_name(cursor.peek(), "%"):
            raise cursor.unexpected("the name of a block")
        at, key = cursor.position, cursor.key(cursor.take())
        cursor.expect(")")
        address = BlockAddress(type_, function, InvalidValue(types.LABEL, key))
        self.block_addresses.append((address, key, at))
        return address

    def expression(self) -> Value:
        cursor, state = self._cursor, self._state
        at, opcode, faults = cursor.position, cursor.take(), len(state.module.faults)
        made = ConstantExpr(types.INVALID, opcode, [], read_flags(state, opcode))
        if opcode in PREDICATES:
            made.predicate = cursor.one_of(PREDICATES[opcode], f"a predicate of {opcode}")
        cursor.expect("(", f"after {opcode} in a constant")
        cursor.descend()
        if opcode == "getelementptr":
            made.source_type = self._types.read()
            cursor.expect(",", "after the type that getelementptr indexes")
        made.operands.append(self.read_typed())
        while cursor.accept(","):
            if opcode.endswith("value") and cursor.peek().isdigit():
                made.indices += (cursor.unsigned("an index", 32),)
            else:
                made.operands.append(self.read_typed())
        self._check_operand_count(made, at)
        made.type = self._result_type(made)
        state.checked(made, at)
        cursor.expect(")", f"to close the constant {opcode}")
        cursor.ascend()
        if state.looks_modern or made.type is types.INVALID or len(state.module.faults) > faults:
            return self.pool.expression(made)
        return fold(self.pool, made)

    def _check_operand_count(self, made: ConstantExpr, at: int) -> None:
        opcode, count = made.opcode, len(made.operands)
        wanted = OPERAND_COUNTS.get(opcode, 2 if opcode in _BINARY or opcode == "insertvalue" else 1)
        if count != wanted and opcode != "getelementptr":
            raise self._cursor.error(f"{opcode} takes {wanted} operand(s), but has {count}", at=at)

    def _result_type(self, made: ConstantExpr) -> Type:
        opcode, operands = made.opcode, made.operands
        first = operands[0].type
        if opcode in CAST_OPCODES:
            self._cursor.expect("to", "and the type to cast to")
            result = self._types.read()
            if isinstance(result, IntType) and result.bits > _MAX_INTEGER_BITS:
                raise self._cursor.error(f"a constant has more than {_MAX_INTEGER_BITS} bits", kind=LimitError)
            return result
        if made.source_type is not None:
            return element_pointer(made.source_type, operands) or types.INVALID
        if opcode in OPERAND_COUNTS:
            return selection_result(opcode, operands)
        if opcode not in _BINARY:
            return access_result(opcode, first, made.indices)
        return compare_result(first) if made.predicate else first


def _aggregate_problem(type_: Type, kind: type[Type], is_packed: bool, operands: list[Value]) -> str | None:
    if not isinstance(type_, kind) or (isinstance(type_, StructType) and type_.is_packed != is_packed):
        return "it has the wrong brackets (an array has [ ], a vector < >, a struct { } and a packed struct <{ }>)"
    count = type_.count if isinstance(type_, SequenceType) else len(type_.children)
    if count != len(operands):
        return f"it has {len(operands)} elements, and the type has {count}"
    for index, operand in enumerate(operands):
        wanted = type_.children[0 if isinstance(type_, SequenceType) else index]
        if not agree(operand.type, wanted):
            return f"element {index} is {shorten(operand.type)}, and the type has {shorten(wanted)} there"
    return None


def _declaration(key: str, value_type: Type) -> str:
    if isinstance(value_type, FunctionType):
        return f"declare {value_type.returns} {key}({', '.join(map(str, value_type.parameters))})"
    return f"{key} = external global {value_type}"
