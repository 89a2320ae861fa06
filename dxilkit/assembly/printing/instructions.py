"""Instructions as text, whether or not they are legal."""

from collections.abc import Callable
from typing import Any

from dxilkit.assembly.keywords import TAIL_MARKERS
from dxilkit.assembly.printing.operands import Memo, Operands
from dxilkit.assembly.printing.words import attribute_words, calling_convention, metadata_name, spaced
from dxilkit.ir import types
from dxilkit.ir.instructions import (
    AggregateAccess,
    Alloca,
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
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.names import quote_string
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.ir.values import Value, int_value

_CASTS = frozenset(CAST_OPCODES)
_BINARY = frozenset(("fadd", "fsub", "fmul", "fdiv", "add", "sub", "mul", "and", "or", "xor", "shl", "lshr"))
_ALWAYS_TYPED = frozenset(("select", "shufflevector", "extractelement", "insertelement", "invalid"))
_CONTINUATION = "\n" + " " * 10


class InstructionSpeller:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._types = operands.types
        self._names = operands.names
        self._typed = operands.typed
        self._flags: Memo[tuple[str, ...]] = Memo(lambda flags: "".join(f" {flag}" for flag in flags))
        # What stands before and after the arguments is the same for most calls to one callee.
        self._call_frames: dict[tuple[object, ...], tuple[str, str]] = {}

    def texts(self, function: Function) -> list[str]:
        self._operands.name_locals(function)
        spellers: dict[type, Callable[[Any], str]] = {
            Instruction: self._plain,
            Call: self._call,
            Compare: self._compare,
            Phi: self._phi,
            AggregateAccess: self._aggregate_access,
            GetElementPtr: self._element_pointer,
            Alloca: self._alloca,
            MemoryAccess: self._memory_access,
            Terminator: self._terminator,
            Invoke: self._invoke,
            LandingPad: self._landing_pad,
        }
        names, references, void = self._names, self._operands.references, types.VOID
        texts = []
        for instruction in function.instructions:
            text = spellers[type(instruction)](instruction)
            if instruction.type is not void:
                text = f"{names[instruction]} = {text}"
            if instruction.location is not None:
                text = f"{text}, !dbg {references[instruction.location]}"
            if instruction.metadata:
                text = ", ".join([text, *self.attachments(instruction.metadata)])
            texts.append(text)
        return texts

    def attachments(self, metadata: dict[str, MDNode]) -> list[str]:
        in_order = self._operands.numbering.attachments.in_order(metadata)
        return [f"{metadata_name(kind)} {self._operands.references[node]}" for kind, node in in_order]

    def _list(self, operands: list[Value]) -> str:
        return ", ".join(map(self._typed.__getitem__, operands))

    def _pair(self, operands: list[Value]) -> str:
        """Two operands of one type state it once."""
        if len(operands) == 2 and operands[0].type is operands[1].type:
            return f"{self._typed[operands[0]]}, {self._names[operands[1]]}"
        return self._list(operands)

    def _plain(self, instruction: Instruction) -> str:
        opcode, operands = instruction.opcode, instruction.operands
        flags = self._flags[instruction.flags]
        if opcode in _BINARY and len(operands) == 2 and operands[0].type is operands[1].type:
            # Half of a shader's instructions, so `_pair` is written out.
            return f"{opcode}{flags} {self._typed[operands[0]]}, {self._names[operands[1]]}"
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
        names = self._names
        pairs = [f"[ {names[value]}, {names[block]} ]" for value, block in zip(phi.operands, phi.sources, strict=False)]
        return f"phi{self._flags[phi.flags]} {self._types[phi.type]} {', '.join(pairs)}"

    def _aggregate_access(self, access: AggregateAccess) -> str:
        operands, indices = access.operands, access.indices
        if len(operands) == len(indices) == 1:
            return f"{access.opcode} {self._typed[operands[0]]}, {indices[0]}"
        return ", ".join([f"{access.opcode} {self._list(operands)}", *map(str, indices)])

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
        opcode = access.opcode
        text = spaced(
            opcode,
            "atomic" if access.orderings and opcode in ("load", "store") else "",
            *access.flags,
            access.operation,
            f"{self._types[access.type]}," if opcode == "load" else "",
            self._list(access.operands),
            self._scope(access.scope) if access.orderings else "",
            *access.orderings,
        )
        return f"{text}, align {access.alignment}" if access.alignment else text

    def _scope(self, scope: str) -> str:
        if not scope or (scope == "singlethread" and not self._operands.is_modern):
            return scope
        return f"syncscope({quote_string(scope)})"

    def _terminator(self, terminator: Terminator) -> str:
        opcode, operands, targets = terminator.opcode, terminator.operands, terminator.targets
        if opcode == "switch":
            head, *cases = [self._list([*case]) for case in zip(operands, targets, strict=False)] or [""]
            return "\n    ".join([f"switch {head} [", *cases]) + "\n  ]"
        if opcode == "indirectbr":
            return f"indirectbr {self._list(operands)}, [{self._list(targets)}]"
        if operands or targets:
            return f"{opcode} {self._list(operands + targets)}"
        return "ret void" if opcode == "ret" else opcode

    def _call(self, call: Call, opcode: str = "call") -> str:
        attributes = call.attributes
        key = (call.callee, attributes, call.function_type, call.flags, call.calling_convention, opcode)
        frame = self._call_frames.get(key)
        if frame is None:
            frame = self._call_frames[key] = self._call_frame(call, opcode)
        if attributes.parameters:
            arguments = ", ".join(
                spaced(self._types[each.type], attribute_words(attributes.parameters.get(at, ())), self._names[each])
                for at, each in enumerate(call.operands)
            )
        else:
            arguments = ", ".join(map(self._typed.__getitem__, call.operands))
        if call.bundles:
            bundles = ", ".join(f"{quote_string(tag)}({self._list(values)})" for tag, values in call.bundles)
            return f"{frame[0]}{arguments}{frame[1]} [ {bundles} ]"
        return f"{frame[0]}{arguments}{frame[1]}"

    def _call_frame(self, call: Call, opcode: str) -> tuple[str, str]:
        signature = call.function_type
        head = spaced(
            *(flag for flag in call.flags if flag in TAIL_MARKERS),
            opcode,
            *(flag for flag in call.flags if flag not in TAIL_MARKERS),
            calling_convention(call.calling_convention),
            attribute_words(call.attributes.result),
            self._types[signature if signature.is_variadic else signature.returns],
            self._names[call.callee],
        )
        group = self._operands.numbering.group_of.get(call.attributes)
        return f"{head}(", ")" if group is None else f") #{group}"

    def _invoke(self, invoke: Invoke) -> str:
        targets = " unwind ".join(self._typed[target] for target in invoke.targets)
        return f"{self._call(invoke.call, 'invoke')}{_CONTINUATION}to {targets}"

    def _landing_pad(self, pad: LandingPad) -> str:
        clauses = [f"{clause} {self._typed[value]}" for clause, value in zip(pad.clauses, pad.operands, strict=False)]
        return _CONTINUATION.join([f"landingpad {self._types[pad.type]}", *pad.flags, *clauses])
