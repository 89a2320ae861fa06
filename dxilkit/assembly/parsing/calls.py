"""Calls, and whether they fit what they call."""

from dxilkit.assembly.parsing.attributes import KEYWORDS
from dxilkit.assembly.parsing.opcodes import read_flags
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.scope import Scope
from dxilkit.assembly.parsing.state import agree
from dxilkit.assembly.parsing.tokens import is_name, shorten
from dxilkit.errors import LimitError
from dxilkit.ir import types
from dxilkit.ir.attributes import AttributeSet
from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Function
from dxilkit.ir.types import FunctionType, PointerType, Type
from dxilkit.ir.values import Value


class CallReader:
    def __init__(self, readers: Readers, scope: Scope) -> None:
        self._readers = readers
        self._state = readers.state
        self._cursor = readers.cursor
        self._scope = scope

    def read(self, flags: tuple[str, ...] = ()) -> Call:
        """Reads from just after `call` or `invoke`."""
        cursor, attributes = self._cursor, self._readers.attributes
        flags += read_flags(self._state, "call")
        convention = attributes.calling_convention()
        result = attributes.of_value()
        stated = self._readers.types.read()
        callee_at = cursor.position
        self._skip_callee()
        parameters: dict[int, AttributeSet] = {}
        arguments, starts = self._arguments(parameters)
        resume = cursor.position
        # An undeclared callee takes its type from the arguments, so it is read after them.
        cursor.position = callee_at
        callee, signature = self._callee(stated, arguments)
        cursor.position = resume
        listed = attributes.as_list(attributes.of_function(), result, parameters)
        call = Call(signature, callee, arguments, listed, flags, convention)
        if cursor.accept("["):
            self._state.modern("operand bundles")
            call.bundles = tuple(cursor.items(self._bundle, "]"))
        if signature.is_variadic or not isinstance(callee, Function) or signature is not callee.value_type:
            self._check(call, callee_at, starts)
        return call

    def _skip_callee(self) -> None:
        cursor = self._cursor
        if is_name(cursor.peek(), "@") or is_name(cursor.peek(), "%") or cursor.peek() in ("null", "undef", "poison"):
            cursor.position += 1
        elif cursor.peek() == "asm":
            self._readers.constants.inline_assembly(types.INVALID)
        elif cursor.peek() in ("bitcast", "inttoptr", "addrspacecast", "getelementptr", "select"):
            self._readers.constants.expression()
        else:
            hint = f"A function's name starts with '@': @{shorten(cursor.peek())}." if cursor.peek(1) == "(" else ""
            raise cursor.unexpected("the function to call", hint=hint)

    def _arguments(self, parameters: dict[int, AttributeSet]) -> tuple[list[Value], list[int]]:
        cursor, read_type, operand = self._cursor, self._readers.types.read, self._scope.operand
        tokens = cursor.tokens
        arguments: list[Value] = []
        starts: list[int] = []
        cursor.expect("(", "to open the arguments")
        if cursor.accept(")"):
            return arguments, starts
        while True:
            starts.append(cursor.position)
            type_ = read_type()
            token = tokens[cursor.position]
            if token in KEYWORDS or token[:1] == '"':
                parameters[len(arguments)] = self._readers.attributes.of_value()
            arguments.append(operand(type_))
            token = tokens[cursor.position]
            if token != "," and token != ")":
                raise cursor.unexpected("',' or ')' after the argument")
            cursor.position += 1
            if token == ")":
                return arguments, starts

    def _callee(self, stated: Type, arguments: list[Value]) -> tuple[Value, FunctionType]:
        cursor, state = self._cursor, self._state
        at, token = cursor.position, cursor.peek()
        callee: Value | None = state.globals.get(cursor.key(token))
        given = tuple([argument.type for argument in arguments])
        if isinstance(callee, Function):
            declared = callee.value_type
            if declared.returns is stated and declared.parameters == given and not declared.is_variadic:
                return callee, declared
        try:
            signature = stated if isinstance(stated, FunctionType) else types.function(stated, given)
            pointer = state.pointer_to(signature)
        except LimitError as error:
            raise cursor.error(error.message, kind=LimitError) from None
        if callee is not None:
            return callee, signature
        if token[0] == "@":
            return self._readers.constants.declare(cursor.key(token), signature, pointer, at), signature
        if token == "asm":
            return self._readers.constants.inline_assembly(pointer), signature
        return self._scope.operand(pointer), signature

    def _bundle(self) -> tuple[str, list[Value]]:
        tag = self._cursor.string("the bundle's name in double quotes")
        self._cursor.expect("(")
        return tag, self._cursor.items(self._scope.typed_operand, ")")

    def _check(self, call: Call, at: int, starts: list[int]) -> None:
        """With opaque pointers a call states its own signature, and newer LLVM overloads intrinsics by it."""
        state, callee = self._state, call.callee
        name = shorten(self._cursor.tokens[at])
        declared = callee.type.pointee if isinstance(callee.type, PointerType) else None
        if declared is None or (name.startswith("@llvm.") and state.looks_modern):
            declared = call.function_type
        if not isinstance(declared, FunctionType):
            state.fault(f"{name} is {shorten(callee.type)}, which cannot be called", at=at)
            return
        wanted, given = declared.parameters, call.operands
        hint = f"{name} is declared as {shorten(declared, 200)}."
        faults = len(state.module.faults)
        if len(given) < len(wanted) or (len(given) > len(wanted) and not declared.is_variadic):
            state.fault(f"{name} takes {len(wanted)} argument(s), but is given {len(given)}", hint, at)
            return
        for index, (parameter, argument) in enumerate(zip(wanted, given, strict=False)):
            if not agree(parameter, argument.type):
                role = self._readers.operand_name(call, index) if self._readers.operand_name else None
                which = f"argument {index} ({role})" if role else f"argument {index}"
                message = f"{which} of {name} is {shorten(argument.type)}, but the callee takes {shorten(parameter)}"
                state.fault(message, hint, starts[index])
        if not agree(declared.returns, call.type):
            state.fault(f"{name} returns {shorten(declared.returns)}, but the call says {shorten(call.type)}", hint, at)
        if len(state.module.faults) == faults and declared is not call.function_type and not state.looks_modern:
            state.fault(f"this call must state the whole type of {name} before its name", hint, at)
