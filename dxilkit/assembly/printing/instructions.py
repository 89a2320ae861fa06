"""Instructions as text, whether or not they are legal."""

from collections.abc import Callable
from itertools import filterfalse
from typing import Any

from dxilkit.assembly.keywords import TAIL_MARKERS
from dxilkit.assembly.printing.operands import Operands
from dxilkit.assembly.printing.words import attribute_words, calling_convention, spaced
from dxilkit.ir import types
from dxilkit.ir.instructions import (
    AggregateAccess,
    Alloca,
    BasicBlock,
    Call,
    Compare,
    GetElementPtr,
    Instruction,
    Invoke,
    LandingPad,
    MemoryAccess,
    Phi,
    Terminator,
)
from dxilkit.ir.module import Function
from dxilkit.ir.names import quote_string
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.ir.values import Value, int_value
from dxilkit.ir.vocabulary import FLOAT_OPERATORS, INTEGER_OPERATORS

_CASTS = frozenset(CAST_OPCODES)
_ALWAYS_TYPED = frozenset(("select", "shufflevector", "extractelement", "insertelement", "invalid"))
_UNUSABLE = frozenset((types.VOID, types.INVALID))
_CONTINUATION = "\n" + " " * 10

# What stands before and after a call's arguments, which is the same for most calls to one callee.
CallFrames = dict[tuple[object, ...], tuple[str, str]]


class BodySpeller:
    def __init__(self, function: Function, operands: Operands, call_frames: CallFrames) -> None:
        self._function = function
        self._operands = operands
        self._call_frames = call_frames
        self._types = operands.types
        self._typed = operands.typed
        self._flags = operands.flags
        # Plain dictionaries are faster than memos. These have every operand, and its type.
        self._inventory = inventory = operands.inventories[function]
        self._names = operands.local_names(function) | operands.names.of_all(inventory.inputs)
        self._type_texts = operands.types.of_all(inventory.types)
        self._typed_inputs = operands.typed.of_all(inventory.inputs)

    def lines(self) -> list[str]:
        """Indented. It goes opcode by opcode, since Python runs a loop faster when it sees one class."""
        lines = [""] * len(self._function.instructions)
        for opcode, group in self._inventory.by_opcode.items():
            _GROUP_SPELLERS.get(opcode, BodySpeller._any)(self, group, lines)
        for each in self._inventory.annotated:
            if each.location is not None:
                lines[each.index] += f", !dbg {self._operands.references[each.location]}"
            if each.metadata:
                lines[each.index] += f", {', '.join(self._operands.attachments(each.metadata))}"
        return lines

    def _any(self, group: list[Instruction], lines: list[str]) -> None:
        names, void = self._names, types.VOID
        for each in group:
            text = _SPELLERS[type(each)](self, each)
            lines[each.index] = f"  {text}" if each.type is void else f"  {names[each]} = {text}"

    def _operators(self, group: list[Instruction], lines: list[str]) -> None:
        """As `_any` but quicker, for half of a shader's instructions."""
        names, type_, flags, head = self._names, None, None, ""
        for each in group:
            left, right = each.operands
            if not left.type is right.type is each.type is type_ or each.flags is not flags:
                if not left.type is right.type is each.type or each.type in _UNUSABLE:
                    self._any([each], lines)
                    continue
                type_, flags = each.type, each.flags
                head = f" = {each.opcode}{self._flags[flags]} {self._type_texts[type_]} "
            lines[each.index] = f"  {names[each]}{head}{names[left]}, {names[right]}"

    def _members(self, group: list[Any], lines: list[str]) -> None:
        """As `_any` but quicker, for the extractvalues that follow every load."""
        names, texts = self._names, self._type_texts
        for each in group:
            whole = each.operands[0]
            if len(each.indices) == 1 and each.type not in _UNUSABLE:
                lines[each.index] = (
                    f"  {names[each]} = extractvalue {texts[whole.type]} {names[whole]}, {each.indices[0]}"
                )
            else:
                self._any([each], lines)

    def _calls(self, group: list[Any], lines: list[str]) -> None:
        """As `_any` but quicker, for calls whose frame is known and whose arguments have no attributes."""
        names, texts, inputs, frames = self._names, self._type_texts, self._typed_inputs, self._call_frames
        for call in group:
            frame = frames.get((call.callee, call.attributes, call.function_type, call.flags, call.calling_convention))
            if frame is None or call.attributes.parameters or call.bundles:
                self._any([call], lines)
                continue
            items = []
            for each in call.operands:
                items.append(inputs[each] if each in inputs else f"{texts[each.type]} {names[each]}")
            if call.type is types.VOID:
                lines[call.index] = f"  {frame[0]}{', '.join(items)}{frame[1]}"
            else:
                lines[call.index] = f"  {names[call]} = {frame[0]}{', '.join(items)}{frame[1]}"

    def _list(self, operands: list[Value]) -> str:
        # A comprehension takes longer to start than these few items take.
        items = []
        for each in operands:
            items.append(self._typed_inputs.get(each) or f"{self._type_texts[each.type]} {self._names[each]}")
        return ", ".join(items)

    def _pair(self, operands: list[Value]) -> str:
        """Two operands of one type state it once."""
        if len(operands) == 2 and operands[0].type is operands[1].type:
            return f"{self._list(operands[:1])}, {self._names[operands[1]]}"
        return self._list(operands)

    def _target(self, target: Value) -> str:
        return f"label {self._names[target]}" if type(target) is BasicBlock else self._typed[target]

    def _plain(self, instruction: Instruction) -> str:
        opcode, operands = instruction.opcode, instruction.operands
        flags = self._flags[instruction.flags]
        if opcode in _CASTS:
            return f"{opcode}{flags} {self._list(operands)} to {self._types[instruction.type]}"
        if opcode in _ALWAYS_TYPED:
            return f"{opcode}{flags} {self._list(operands)}".rstrip()
        if opcode == "va_arg":
            return f"va_arg {self._list(operands)}, {self._types[instruction.type]}"
        return f"{opcode}{flags} {self._pair(operands)}"

    def _compare(self, compare: Compare) -> str:
        return f"{compare.opcode}{self._flags[compare.flags]} {compare.predicate} {self._pair(compare.operands)}"

    def _phi(self, phi: Phi) -> str:
        names, pairs = self._names, []
        for slot, source in enumerate(phi.sources):
            pairs.append(f"[ {names[phi.operands[slot]]}, {names.get(source) or self._operands.names[source]} ]")
        return f"phi{self._flags[phi.flags]} {self._type_texts[phi.type]} {', '.join(pairs)}"

    def _aggregate_access(self, access: AggregateAccess) -> str:
        return ", ".join([f"{access.opcode} {self._list(access.operands)}", *map(str, access.indices)])

    def _element_pointer(self, address: GetElementPtr) -> str:
        source = self._types[address.source_type]
        return f"getelementptr{self._flags[address.flags]} {source}, {self._list(address.operands)}"

    def _alloca(self, alloca: Alloca) -> str:
        text = f"alloca{self._flags[alloca.flags]} {self._types[alloca.allocated_type]}"
        count = alloca.operands[0]
        if count.type is not types.I32 or int_value(count) != 1:
            text += f", {self._typed[count]}"
        if alloca.alignment:
            text += f", align {alloca.alignment}"
        if isinstance(alloca.type, types.PointerType) and alloca.type.address_space:
            text += f", addrspace({alloca.type.address_space})"
        return text

    def _memory_access(self, access: MemoryAccess) -> str:
        opcode, flags, operands = access.opcode, self._flags[access.flags], self._list(access.operands)
        if opcode == "load":
            operands = f"{self._type_texts[access.type]}, {operands}"
        if opcode in ("load", "store") and not access.orderings:
            text = f"{opcode}{flags} {operands}"
        else:
            head = f"{opcode} atomic" if opcode in ("load", "store") else opcode
            scope = self._scope(access.scope) if access.orderings else ""
            text = spaced(head + flags, access.operation, operands, scope, *access.orderings)
        return f"{text}, align {access.alignment}" if access.alignment else text

    def _scope(self, scope: str) -> str:
        if not scope or (scope == "singlethread" and not self._operands.is_modern):
            return scope
        return f"syncscope({quote_string(scope)})"

    def _terminator(self, terminator: Terminator) -> str:
        opcode, operands = terminator.opcode, terminator.operands
        targets = [self._target(each) for each in terminator.targets]
        if opcode == "switch":
            pairs = zip(operands, targets, strict=False)
            head, *cases = [f"{self._list([value])}, {target}" for value, target in pairs] or [""]
            return "\n    ".join([f"switch {head} [", *cases]) + "\n  ]"
        if opcode == "indirectbr":
            return f"indirectbr {self._list(operands)}, [{', '.join(targets)}]"
        if operands or targets:
            return f"{opcode} {', '.join([self._list(operands), *targets] if operands else targets)}"
        return "ret void" if opcode == "ret" else opcode

    def _call(self, call: Call, opcode: str = "call") -> str:
        attributes = call.attributes
        frame = self._call_frame(call, opcode)
        if opcode == "call":
            self._call_frames[call.callee, attributes, call.function_type, call.flags, call.calling_convention] = frame
        if attributes.parameters:
            arguments = ", ".join(
                spaced(self._types[each.type], attribute_words(attributes.parameters.get(at, ())), self._names[each])
                for at, each in enumerate(call.operands)
            )
        else:
            arguments = self._list(call.operands)
        if call.bundles:
            typed = self._typed.__getitem__
            bundles = ", ".join(f"{quote_string(tag)}({', '.join(map(typed, values))})" for tag, values in call.bundles)
            return f"{frame[0]}{arguments}{frame[1]} [ {bundles} ]"
        return f"{frame[0]}{arguments}{frame[1]}"

    def _call_frame(self, call: Call, opcode: str) -> tuple[str, str]:
        signature = call.function_type
        head = spaced(
            *filter(TAIL_MARKERS.__contains__, call.flags),
            opcode,
            *filterfalse(TAIL_MARKERS.__contains__, call.flags),
            calling_convention(call.calling_convention),
            attribute_words(call.attributes.result),
            self._types[signature if signature.is_variadic else signature.returns],
            self._operands.names[call.callee],
        )
        group = self._operands.numbering.group_of.get(call.attributes)
        return f"{head}(", ")" if group is None else f") #{group}"

    def _invoke(self, invoke: Invoke) -> str:
        targets = " unwind ".join(self._typed[target] for target in invoke.targets)
        return f"{self._call(invoke.call, 'invoke')}{_CONTINUATION}to {targets}"

    def _landing_pad(self, pad: LandingPad) -> str:
        clauses = [f"{clause} {self._typed[value]}" for clause, value in zip(pad.clauses, pad.operands, strict=False)]
        return _CONTINUATION.join([f"landingpad {self._types[pad.type]}", *pad.flags, *clauses])


_GROUP_SPELLERS: dict[str, Callable[[BodySpeller, list[Any], list[str]], None]] = {
    **dict.fromkeys((*INTEGER_OPERATORS, *FLOAT_OPERATORS), BodySpeller._operators),
    "extractvalue": BodySpeller._members,
    "call": BodySpeller._calls,
}
_SPELLERS: dict[type, Callable[[BodySpeller, Any], str]] = {
    Instruction: BodySpeller._plain,
    Call: BodySpeller._call,
    Compare: BodySpeller._compare,
    Phi: BodySpeller._phi,
    AggregateAccess: BodySpeller._aggregate_access,
    GetElementPtr: BodySpeller._element_pointer,
    Alloca: BodySpeller._alloca,
    MemoryAccess: BodySpeller._memory_access,
    Terminator: BodySpeller._terminator,
    Invoke: BodySpeller._invoke,
    LandingPad: BodySpeller._landing_pad,
}
