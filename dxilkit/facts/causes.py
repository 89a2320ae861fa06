"""Why a value is no more uniform than it is, in words."""

from typing import NamedTuple

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import operation_name
from dxilkit.facts.dependences import Node
from dxilkit.facts.levels import Level, thread_number
from dxilkit.facts.memory import ATOMICS, Variable, address_space
from dxilkit.facts.regions import Regions
from dxilkit.facts.uniformity import Uniformity, input_element
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.ir.values import Argument, int_value
from dxilkit.spec.enums import AddressSpace

_DIFFERS = {
    Level.DISPATCH: "is known only when the shader runs",
    Level.GROUP: "may differ between groups",
    Level.WAVE: "may differ between waves",
    Level.QUAD: "may differ between quads",
    Level.VARYING: "may differ between threads",
}


class Step(NamedTuple):
    """`reason` follows the instruction's name, and leads on to the next step's: "is computed from"."""

    instruction: Instruction
    reason: str


class Causes:
    def __init__(self, code: Code, uniformity: Uniformity | None = None) -> None:
        self._code = code
        self._uniformity = uniformity or code.shared(Uniformity)
        self._sources: dict[Instruction, Instruction] = {}
        self._summaries: dict[Instruction, str] = {}

    def chain(self, node: Node, most: int | None = None) -> list[Step]:
        """From a value, or from the branch that decides a block or loop, back to the source. Empty for a constant."""
        if self._uniformity.of(node) is Level.CONSTANT:
            return []
        steps: list[Step] = []
        current = node if isinstance(node, Instruction) else self._next(node)[0]
        while current is not None and len(steps) != most:
            steps.append(Step(current, self.reason(current)))
            current = self._next(current)[0]
        return steps

    def source(self, instruction: Instruction) -> Instruction:
        """The last of `chain`."""
        path = []
        current = instruction
        while current not in self._sources and (earlier := self._next(current)[0]):
            path.append(current)
            current = earlier
        source = self._sources.get(current, current)
        self._sources.update(dict.fromkeys(path, source))
        return source

    def reason(self, instruction: Instruction) -> str:
        """Of an instruction that is not constant."""
        earlier, passed = self._next(instruction)
        if earlier is None:
            return self._origin(instruction, passed[-1] if passed else None)
        if not passed and isinstance(instruction, Terminator):
            return "returns" if instruction.opcode == "ret" else "tests"
        if not passed and isinstance(earlier, Terminator):
            return "is chosen by"
        match passed[0] if passed else None:
            case Loop():
                return "comes out of a loop that ends at"
            case Variable():
                return "reads what is stored under" if isinstance(passed[-1], BasicBlock | Loop) else "reads"
            case Argument():
                return "uses an argument that depends on"
            case Function():
                return "is the result of"
            case Regions():
                return "lies in tangled control flow with"
        return "stores" if instruction.opcode == "store" else "depends on"

    def summary(self, source: Instruction) -> str:
        """`%1 is SV_GroupIndex and may differ between threads`."""
        if source not in self._summaries:
            name = f"`{source.opcode}`" if source.type is VOID else self._code.printer.value(source)
            self._summaries[source] = f"{name} {self.reason(source)}"
        return self._summaries[source]

    def _next(self, node: Node) -> tuple[Instruction | None, list[Node]]:
        """The next instruction towards the source, and the other nodes on the way."""
        self._uniformity.of(node)
        passed: list[Node] = []
        following = self._uniformity.via[node]
        while following is not None and not isinstance(following, Instruction):
            passed.append(following)
            following = self._uniformity.via[following]
        return following, passed

    def _origin(self, instruction: Instruction, last: Node | None) -> str:
        differs = _DIFFERS[self._uniformity.of(instruction)]
        if isinstance(last, Variable):
            memory = "groupshared memory" if address_space(last.root) == AddressSpace.GroupShared else "memory"
            return f"reads {memory} that {differs}"
        if last is not None:
            return f"depends on {'an argument' if isinstance(last, Argument) else 'a caller'} that {differs}"
        if isinstance(instruction, Phi):
            return "depends on the way that the code takes"
        return f"is {self._description(instruction)} and {differs}"

    def _description(self, instruction: Instruction) -> str:
        name = operation_name(instruction)
        if number := thread_number(instruction):
            if number.axis is None:
                return "SV_GroupIndex"
            return f"{'SV_DispatchThreadID' if number.is_global else 'SV_GroupThreadID'}.{'xyz'[number.axis]}"
        if element := input_element(self._code, instruction):
            column = int_value(instruction.operands[3])
            component = f".{'xyzw'[column]}" if element.columns > 1 and column is not None and column < 4 else ""
            return f"the input {element.label}{component}"
        if handle := self._code.handles.used_by(instruction):
            is_handle = self._code.handles.resolve(instruction) is not None
            return f"the binding of {handle.label}" if is_handle else f"{name} on {handle.label}"
        if name == "call" and isinstance(instruction, Call) and isinstance(instruction.callee, Function):
            return f"the result of {demangle(instruction.callee.name)}"
        if name in ATOMICS:
            return "the result of an atomic"
        return name if isinstance(instruction, Call) else "a part of the thread's number"
