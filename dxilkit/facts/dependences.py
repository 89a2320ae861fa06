"""What each value depends on: operands, memory, calls and branches. Uniformity and slices both walk this graph."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

from dxilkit.analysis.cfg import Loop
from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.facts.memory import READS, Memory, Variable
from dxilkit.facts.regions import Decider, Regions
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, MemoryAccess, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.values import Argument, ConstantFloat, ConstantInt, Value

# An instruction or argument stands for its value, and a branch for its choice. A block stands for whether it runs,
# a loop for when threads leave it, a function for its result, and a variable for its contents. The regions of
# a tangled function stand for all its branches.
Node: TypeAlias = Instruction | Argument | BasicBlock | Loop | Function | Variable | Regions


class Dependences:
    """Only for the functions that `Scope` calls intact."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._scope = code.shared(Scope)
        self._memory = code.shared(Memory)
        self._regions: dict[Function, Regions] = {}
        self._regions_of_loops: dict[Loop, Regions] = {}
        self._changing = _ChangingDepth(code)

    def regions(self, function: Function) -> Regions:
        if function not in self._regions:
            regions = self._regions[function] = Regions(self._code.control_flow(function))
            self._regions_of_loops.update(dict.fromkeys(regions.flow.loops, regions))
        return self._regions[function]

    def of(self, node: Node) -> list[Node]:
        match node:
            case Instruction():
                return self._of_instruction(node)
            case BasicBlock():
                return self._of_block(node)
            case Loop():
                regions = self._regions_of_loops[node]
                return [regions] if regions.is_tangled else [*regions.parting(node)]
            case Variable():
                writes = [*node.writes, *node.escapes]
                return [*writes, *(write.block for write in writes)]
            case Argument():
                calls = self._scope.calls_to(self._scope.function_of(node))
                return [
                    each
                    for call in calls
                    for each in self.of_operands(call, call.operands[node.index : node.index + 1])
                ]
            case Function():
                returns = self._code.inventories[node].by_opcode.get("ret", [])
                regions = self.regions(node)
                return [*returns, *([regions] if regions.is_tangled else regions.returning())]
        return [block.instructions[-1] for block in node.flow.function.blocks if is_branch(block.instructions[-1])]

    def _of_instruction(self, instruction: Instruction) -> list[Node]:
        found = self.of_operands(instruction, instruction.operands)
        if isinstance(instruction, Phi):
            found += self._choosers(instruction)
        elif isinstance(instruction, MemoryAccess) and instruction.opcode in READS:
            found.append(self._memory.variable_of(instruction.pointer))
        elif callee := self._scope.callee_of(instruction):
            found.append(callee)
        return found

    def of_operands(self, user: Instruction, operands: Sequence[Value]) -> list[Node]:
        found: list[Node] = []
        for operand in operands:
            if isinstance(operand, Instruction):
                found.append(operand)
                if operand.block is not user.block:
                    found += self._loops_left(operand, user.block)
            elif isinstance(operand, Argument):
                found.append(operand)
        return found

    def _loops_left(self, value: Instruction, place: BasicBlock) -> list[Node]:
        """After a loop, each thread has the value from the round in which it left."""
        regions = self.regions(place.function)
        if regions.is_tangled:
            return [regions]
        found: list[Node] = []
        loop = regions.flow.innermost_loop[value.block.index]
        while loop and not regions.contains(loop, place.index):
            if loop.depth <= self._changing.of(value):
                found.append(loop)
            loop = loop.parent
        return found

    def _choosers(self, phi: Phi) -> Sequence[Node]:
        regions, block = self.regions(phi.block.function), phi.block.index
        if regions.is_tangled:
            return [regions]
        entering: set[Hashable] = set()
        repeating: set[Hashable] = set()
        for value, source in zip(phi.operands, phi.sources, strict=True):
            is_back = isinstance(source, BasicBlock) and regions.flow.is_back_edge(source.index, block)
            (repeating if is_back else entering).add(identity(value))
        loop = regions.flow.innermost_loop[block]
        found: list[Decider] = regions.joining(block) if len(entering) > 1 else []
        return [*found, *regions.repeating(loop)] if loop and len(repeating) > 1 else found

    def _of_block(self, block: BasicBlock) -> list[Node]:
        function = block.function
        if block.index == 0:
            return [call.block for call in self._scope.calls_to(function)]
        regions = self.regions(function)
        if not regions.flow.is_reachable(block.index):
            return []
        if regions.is_tangled:
            return [regions, function.blocks[0]]
        found: list[Node] = []
        for decider in regions.controlling(block.index):
            found += [function.blocks[decider.header]] if isinstance(decider, Loop) else [decider, decider.block]
        region = regions.flow.innermost_loop[block.index]
        if region and region.header == block.index:
            found.append(region)
            region = region.parent
        return [*found, function.blocks[region.header if region else 0]]


class _ChangingDepth(Analysis[Instruction, int]):
    """The depth of the innermost loop from one round of which to the next a value may change; 0 if none."""

    def __init__(self, code: Code) -> None:
        super().__init__()
        self._code = code

    def inputs(self, node: Instruction) -> Sequence[Instruction]:
        is_derived = self._depth(node) and self._follows_operands(node)
        return [each for each in node.operands if isinstance(each, Instruction)] if is_derived else ()

    def transfer(self, node: Instruction, inputs: Sequence[Instruction]) -> int:
        if not self._follows_operands(node):
            return self._depth(node)
        return min(self._depth(node), max((self.known.get(each, 0) for each in inputs), default=0))

    def _depth(self, instruction: Instruction) -> int:
        return self._code.control_flow(instruction.block.function).loop_depth(instruction.block.index)

    def _follows_operands(self, instruction: Instruction) -> bool:
        if not isinstance(instruction, Call):
            return not isinstance(instruction, Phi | MemoryAccess)
        operation = complete_operation_of(instruction)
        if operation is None or operation.kind in ("sync", "ray", "memory") or "effect" in operation.flags:
            return False
        return not self._code.shared(Memory).reads_uav(instruction)


def is_branch(instruction: Instruction) -> bool:
    """Whether it has a choice."""
    targets = instruction.targets if isinstance(instruction, Terminator) else []
    return any(target is not targets[0] for target in targets)


def identity(value: Value) -> Hashable:
    """Equal for equal numbers, which need not be one object."""
    if isinstance(value, ConstantInt):
        return value.type, value.value
    return (value.type, value.bits) if isinstance(value, ConstantFloat) else value
