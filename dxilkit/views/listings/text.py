"""Instructions as a reader wants them: operations by name, named operands, decoded numbers and resource names."""

import contextlib
import re
from typing import NamedTuple

from dxilkit.assembly.printing.words import metadata_name
from dxilkit.cbuffer.comments import member_comments
from dxilkit.common.spans import Span, Spans, joined, text_of
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_signatures import Signature
from dxilkit.dxil.operations import complete_operation_of, operand_meaning
from dxilkit.dxil.precision import is_precise, is_precise_marker
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.metadata import DINode, MDValue, MetadataOperand
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.ir.values import ConstantInt, Undef
from dxilkit.spec.operations import Operation
from dxilkit.views.listings.exact import ExactText
from dxilkit.views.listings.llvm import llvm_spans
from dxilkit.views.listings.words import SPACE, Words, noted

# Names that say no more than their position does.
_SELF_EVIDENT = re.compile(r"value|[abc][xyzw]?")
_EQUALS = Span(" = ")
_PATCH_OPERATIONS = ("LoadPatchConstant", "StorePatchConstant", "StorePrimitiveOutput")
_OUTPUT_OPERATIONS = ("StoreOutput", "StoreVertexOutput", "LoadOutputControlPoint")


class _Slot(NamedTuple):
    position: int
    prefix: Spans
    is_optional: bool
    has_meaning: bool


class PlainText:
    """Use it through `code.shared(PlainText)`. A decoded meaning follows its operand in guillemets."""

    def __init__(self, code: Code) -> None:
        self._code, self._words = code, code.shared(Words)
        self._slots: dict[Operation, list[_Slot]] = {}
        self._fields: dict[Instruction, str] = {}
        # A cbuffer that is past a limit costs only its field names.
        with contextlib.suppress(DxilError):
            self._fields = code.shared(member_comments)

    def spans(self, instruction: Instruction) -> list[Span]:
        """Always one line."""
        spans = self._call(instruction) if isinstance(instruction, Call) else None
        if spans is None:
            body = llvm_spans(self._words, instruction)
            if body is None:
                listed = self._code.printer.instruction_texts(instruction.block.function)[instruction.index]
                return self._code.shared(ExactText).spans(" ".join(map(str.strip, listed.split("\n"))))
            spans = body if instruction.type is VOID else [*self._words.value(instruction), _EQUALS, *body]
        return [*spans, *self._attachments(instruction), *noted(self._fields.get(instruction, ""))]

    def text(self, instruction: Instruction) -> str:
        return text_of(self.spans(instruction))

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

    def _call(self, call: Call) -> list[Span] | None:
        if operation := complete_operation_of(call):
            return self._operation(call, operation)
        return self._debug_variable(call) if is_debug_call(call) else None

    def _attachments(self, instruction: Instruction) -> list[Span]:
        spans = []
        for kind, node in (instruction.metadata or {}).items():
            if not is_precise_marker(kind, node):
                spans += [Span(f", {metadata_name(kind)} "), *self._words.metadata(node)]
        return [*spans, *noted("precise")] if is_precise(instruction) else spans

    def _debug_variable(self, call: Call) -> list[Span] | None:
        """`dbg.value %3` and the variable's name, for a call that only says where an HLSL variable is."""
        assert isinstance(call.callee, Function)
        wrapped = [operand.metadata for operand in call.operands if isinstance(operand, MetadataOperand)]
        if len(wrapped) < 2 or not isinstance(wrapped[0], MDValue) or not isinstance(wrapped[1], DINode):
            return None
        word = Span("dbg.declare" if call.callee.name == "llvm.dbg.declare" else "dbg.value", "comment")
        variable = [word, SPACE, *self._words.value(wrapped[0].value), *noted(str(wrapped[1].fields.get("name", "")))]
        return joined([variable, *map(self._words.metadata, wrapped[1:])])

    def _operation(self, call: Call, operation: Operation) -> list[Span]:
        assert isinstance(call.callee, Function)
        arguments = []
        for position, prefix, is_optional, has_meaning in self._slots_of(operation):
            value = call.operands[position]
            if not (is_optional and isinstance(value, Undef)):
                meaning = self.meaning(call, operation, position) if has_meaning else ""
                arguments.append([*prefix, *self._words.value(value), *noted(meaning)])
        overload = call.callee.name.split(".", 3)[3:]
        suffix = f".{overload[0]}" if overload and overload[0].isascii() and overload[0].isalnum() else ""
        spans = [Span(operation.name + suffix, "operation", operation), Span("("), *joined(arguments), Span(")")]
        if call.type is VOID:
            return spans
        if operation.returns == "res" and (handle := self._code.handles.resolve(call)):
            properties = handle.properties if operation.name == "AnnotateHandle" else None
            kind = properties.description if properties and handle.name else ""
            return [*self._words.value(call), *noted(handle.label), _EQUALS, *spans, *noted(kind)]
        return [*self._words.value(call), _EQUALS, *spans]

    def _slots_of(self, operation: Operation) -> list[_Slot]:
        if operation not in self._slots:
            operands = list(enumerate(operation.operands))[1:]
            are_named = not all(_SELF_EVIDENT.fullmatch(operand.name) for _, operand in operands)
            self._slots[operation] = [
                _Slot(
                    position,
                    [Span(f"{operand.name}=", "operand")] if are_named else [],
                    operand.is_optional,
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
