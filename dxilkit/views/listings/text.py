"""Instructions as a reader wants them: operations by name, named operands, decoded numbers and resource names."""

import contextlib
import math
import re
import struct
from functools import lru_cache
from typing import NamedTuple

from dxilkit.cbuffer.reads import read_comments
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model_signatures import Signature
from dxilkit.dxil.operations import complete_operation_of, operand_meaning
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import AggregateAccess, Call, Instruction
from dxilkit.ir.metadata import DINode, MDValue, MetadataOperand
from dxilkit.ir.module import Function
from dxilkit.ir.types import DOUBLE, FLOAT, HALF, VOID, Type
from dxilkit.ir.values import ConstantFloat, ConstantInt, Undef, Value
from dxilkit.spec.operations import Operation

# Operands that many calls have no use for, and then pass `undef`.
_OPTIONAL = re.compile(r".*\d|gsVertexAxis|clamp|wot|elementOffset|mipLevel.*")
# Names that say no more than their position does.
_SELF_EVIDENT = re.compile(r"value|[abc][xyzw]?")
_DEBUG_LOCATION = re.compile(r", !dbg !\d+")
_PRECISIONS: dict[Type, str] = {HALF: "<e", FLOAT: "<f", DOUBLE: "<d"}
_PATCH_OPERATIONS = ("LoadPatchConstant", "StorePatchConstant", "StorePrimitiveOutput")
_OUTPUT_OPERATIONS = ("StoreOutput", "StoreVertexOutput", "LoadOutputControlPoint")


class _Slot(NamedTuple):
    position: int
    prefix: str
    is_optional: bool
    has_meaning: bool


class PlainText:
    """Use it through `code.shared(PlainText)`. A decoded meaning follows its operand in guillemets."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._texts: dict[Function, list[str]] = {}
        self._words: dict[Value, str] = {}
        self._slots: dict[Operation, list[_Slot]] = {}
        self._fields: dict[Instruction, str] = {}
        # A cbuffer that is past a limit costs only its field names.
        with contextlib.suppress(DxilError):
            self._fields = code.shared(read_comments)

    def texts(self, function: Function) -> list[str]:
        """By instruction index. As in the listing, a `switch` spans lines."""
        if function not in self._texts:
            pairs = zip(function.instructions, self._code.printer.instruction_texts(function), strict=True)
            texts = self._texts[function] = [self._text(instruction, listed) for instruction, listed in pairs]
            for instruction in filter(self._fields.__contains__, function.instructions):
                texts[instruction.index] += f" {decoded(self._fields[instruction])}"
        return self._texts[function]

    def word(self, value: Value) -> str:
        """`%3`, or a constant in its shortest spelling."""
        word = self._words.get(value)
        if word is None:
            short = _short_float(value) if isinstance(value, ConstantFloat) else None
            word = self._words[value] = short or self._code.printer.value(value)
        return word

    def meaning(self, call: Call, operation: Operation, position: int) -> str:
        """What an operation's operand stands for: a resource, a semantic or a mode; "" if nothing."""
        operand, value = operation.operands[position], call.operands[position]
        if operand.type == "res":
            handle = self._code.handles.resolve(value)
            return handle.label if handle else ""
        if operand.name.lower().endswith("sigid") and isinstance(value, ConstantInt):
            signature = self._signature(call.block.function, operation)
            return signature.elements[value.value].label if signature and value.value < len(signature.elements) else ""
        return operand_meaning(call, position) or ""

    def _text(self, instruction: Instruction, listed: str) -> str:
        if isinstance(instruction, Call):
            return self._call(instruction, listed)
        if instruction.opcode == "extractvalue" and isinstance(instruction, AggregateAccess) and instruction.operands:
            indices = ", ".join(map(str, instruction.indices))
            return f"{self.word(instruction)} = extractvalue {self.word(instruction.operands[0])}, {indices}"
        return self._tidied(instruction, listed)

    def _call(self, call: Call, listed: str) -> str:
        if operation := complete_operation_of(call):
            return self._operation(call, operation)
        text = self._debug_variable(call) or self._tidied(call, listed)
        symbol = call.callee.name if isinstance(call.callee, Function) else ""
        return text if demangle(symbol) == symbol else f"{text} {decoded(demangle(symbol))}"

    def _tidied(self, instruction: Instruction, listed: str) -> str:
        text = _DEBUG_LOCATION.sub("", listed) if instruction.location else listed
        for operand in instruction.operands:
            if type(operand) is ConstantFloat:
                text = text.replace(f" {self._code.printer.value(operand)}", f" {self.word(operand)}", 1)
        return text

    def _debug_variable(self, call: Call) -> str:
        """`dbg.value %3` and the variable's name, for a call that only says where an HLSL variable is."""
        if not isinstance(call.callee, Function) or not call.callee.name.startswith("llvm.dbg."):
            return ""
        wrapped = [operand.metadata for operand in call.operands if isinstance(operand, MetadataOperand)]
        if len(wrapped) < 2 or not isinstance(wrapped[0], MDValue) or not isinstance(wrapped[1], DINode):
            return ""
        kind = "declare" if call.callee.name == "llvm.dbg.declare" else "value"
        nodes = ", ".join(map(self._code.printer.metadata, wrapped[1:]))
        return f"dbg.{kind} {self.word(wrapped[0].value)} {decoded(str(wrapped[1].fields.get('name', '')))}, {nodes}"

    def _operation(self, call: Call, operation: Operation) -> str:
        assert isinstance(call.callee, Function)
        arguments = []
        for position, prefix, is_optional, has_meaning in self._slots_of(operation):
            value = call.operands[position]
            if not (is_optional and isinstance(value, Undef)):
                meaning = self.meaning(call, operation, position) if has_meaning else ""
                arguments.append(
                    f"{prefix}{self.word(value)} {decoded(meaning)}" if meaning else prefix + self.word(value)
                )
        overload = call.callee.name.split(".", 3)[3:]
        suffix = f".{overload[0]}" if overload and overload[0].isascii() and overload[0].isalnum() else ""
        text = f"{operation.name}{suffix}({', '.join(arguments)})"
        if operation.returns == "res" and (handle := self._code.handles.resolve(call)):
            properties = handle.properties if operation.name == "AnnotateHandle" else None
            kind = f" {decoded(properties.description)}" if properties and handle.name else ""
            return f"{self.word(call)} {decoded(handle.label)} = {text}{kind}"
        return text if call.type is VOID else f"{self.word(call)} = {text}"

    def _slots_of(self, operation: Operation) -> list[_Slot]:
        if operation not in self._slots:
            operands = list(enumerate(operation.operands))[1:]
            are_named = not all(_SELF_EVIDENT.fullmatch(operand.name) for _, operand in operands)
            self._slots[operation] = [
                _Slot(
                    position,
                    f"{operand.name}=" if are_named else "",
                    bool(_OPTIONAL.fullmatch(operand.name)),
                    operand.type == "res" or bool(operand.enum) or operand.name.lower().endswith("sigid"),
                )
                for position, operand in operands
            ]
        return self._slots[operation]

    def _signature(self, function: Function, operation: Operation) -> Signature | None:
        program = self._code.program
        entry = program.entry or program.entry_of(function) or next(iter(program.hull_entries_of(function)), None)
        if entry is None:
            return None
        if operation.name in _PATCH_OPERATIONS:
            return entry.patch_constants
        return entry.outputs if operation.name in _OUTPUT_OPERATIONS else entry.inputs


@lru_cache(maxsize=4096)
def decoded(meaning: str) -> str:
    one_line = visible(meaning).replace("\n", "\\0A").replace("\u00bb", ">")
    return f"\u00ab{one_line}\u00bb"


def _short_float(constant: ConstantFloat) -> str | None:
    """The fewest digits that give the same bits; None for a NaN, whose bits say more."""
    value, layout = constant.value, _PRECISIONS.get(constant.type)
    if layout is None or math.isnan(value):
        return None
    exact = struct.pack(layout, value)
    for digits in range(1, 18):
        candidate = float(f"{value:.{digits}g}")
        with contextlib.suppress(OverflowError):
            if struct.pack(layout, candidate) == exact:
                return repr(value if value.is_integer() and abs(value) < 1e7 else candidate)
    return None
