"""The widest set of threads that agree on each value, and on whether each block runs.

Threads are compared where they run an instruction together: in the same call, and the same round of every loop.
"""

from collections.abc import Sequence
from functools import cached_property

from dxilkit.analysis.cfg import Loop
from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.dxil.operations import complete_operation_of, operation_name
from dxilkit.facts.dependences import Dependences, Node, identity
from dxilkit.facts.levels import Level, run_length, thread_number
from dxilkit.facts.memory import ATOMICS, Memory, Variable, address_space, is_declared_here
from dxilkit.facts.regions import Regions
from dxilkit.facts.scope import USUAL_WAVE, Scope
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.values import Argument, Value, int_value
from dxilkit.spec.enums import AddressSpace, InterpolationMode, SemanticKind, WaveOpKind
from dxilkit.spec.operations import Operation

# No narrower than the level given, nor than the operand. Sums, counts and ballots also tell which lanes are active.
_WIDENING = {
    **dict.fromkeys(("WaveReadLaneFirst", "WaveAnyTrue", "WaveAllTrue", "WaveActiveAllEqual"), Level.WAVE),
    **dict.fromkeys(("QuadVote", "QuadReadLaneAt", "DerivCoarseX", "DerivCoarseY", "CalculateLOD"), Level.QUAD),
}
_OF_THE_NODE_GROUP = ("CreateNodeInputRecordHandle", "GetRemainingRecursionLevels", "FinishedCrossGroupSharing")
_OF_THE_PRIMITIVE = ("PrimitiveID", "AttributeAtVertex", "SampleIndex")
_WITH_SHADER_RECORDS = frozenset(("closesthit", "anyhit", "intersection", "miss", "callable", "lib"))
_SHARED_SPACES = (AddressSpace.GroupShared, AddressSpace.NodeRecord)
_MOST_ARMS_COMPARED = 16

# A level is that of the inputs, but at least the first of these and at most the second.
_Bounds = tuple[Level, Level]
_AS_INPUTS: _Bounds = (Level.CONSTANT, Level.VARYING)


class Uniformity(Analysis[Node, Level]):
    """What holds in every run that is free of races. `via` has the input that set a level, unless the node did."""

    # Of a value about which nothing is known.
    unknown = Level.VARYING

    def __init__(self, code: Code, *, ignores_callers: bool = False) -> None:
        super().__init__()
        self.via: dict[Node, Node | None] = {}
        self._code = code
        self._ignores_callers = ignores_callers
        self._scope = code.shared(Scope)
        self._memory = code.shared(Memory)
        self._dependences = code.shared(Dependences)

    def of_loop(self, function: Function, loop: Loop) -> Level:
        """Which threads leave it together."""
        self._dependences.regions(function)
        return self.of(loop)

    def narrowest(self, user: Instruction, operands: Sequence[Value]) -> tuple[Level, Node | None]:
        """The level of some operands where `user` reads them, and the node that sets it."""
        node = max(self._dependences.of_operands(user, operands), key=self.of, default=None)
        return Level.CONSTANT if node is None else self.of(node), node

    def inputs(self, node: Node) -> Sequence[Node]:
        if isinstance(node, Variable) and not self._is_followed(node):
            return ()
        if self._ignores_callers and (isinstance(node, Argument) or (isinstance(node, BasicBlock) and not node.index)):
            return ()
        return self._dependences.of(node)

    def transfer(self, node: Node, inputs: Sequence[Node]) -> Level:
        known = self.known
        level, via = Level.CONSTANT, None
        for each in inputs:
            if known.get(each, level) > level:
                level, via = known[each], each
        least, most = self._bounds(node, inputs)
        if level <= least or level > most or level == most < Level.VARYING:
            level, via = min(max(level, least), most), None
        # Only a rise is recorded, so that the chain of `via` has no cycle.
        if node not in known or level > known[node]:
            self.via[node] = via
            return level
        return known[node]

    def _bounds(self, node: Node, inputs: Sequence[Node]) -> _Bounds:
        if isinstance(node, Call):
            operation = complete_operation_of(node)
            return self._of_operation(node, operation) if operation else self._of_call(node, inputs)
        if isinstance(node, Instruction):
            return self._of_instruction(node)
        if isinstance(node, Variable):
            return self._of_variable(node), Level.VARYING
        if isinstance(node, Argument):
            return self._of_argument(node), Level.VARYING
        if isinstance(node, BasicBlock) and not node.index and not self._ignores_callers:
            return self.unknown if self._scope.has_unknown_callers(node.function) else Level.CONSTANT, Level.VARYING
        return _AS_INPUTS

    def _of_instruction(self, instruction: Instruction) -> _Bounds:
        if isinstance(instruction, Phi):
            has_choice = len(set(map(identity, instruction.operands))) > 1
            return Level.DISPATCH if has_choice else Level.CONSTANT, Level.VARYING
        if instruction.opcode in ATOMICS:
            return Level.VARYING, Level.VARYING
        if instruction.opcode in ("invoke", "va_arg", "landingpad"):
            return self.unknown, Level.VARYING
        return Level.CONSTANT, self._of_thread_run(instruction)

    def _of_thread_run(self, instruction: Instruction) -> Level:
        """`id.x / 64` is one number in a group of 64 threads."""
        length = run_length(instruction)
        if length > 1 and (number := thread_number(instruction.operands[0])):
            groups = self._scope.groups(instruction.block.function)
            if groups and all(length % number.count_in(group) == 0 for group in groups):
                return Level.GROUP
        return Level.VARYING

    def _of_argument(self, argument: Argument) -> Level:
        function = self._scope.function_of(argument)
        if self._code.program.entry_of(function):
            return Level.VARYING
        return (
            self.unknown if self._scope.has_unknown_callers(function) and not self._ignores_callers else Level.DISPATCH
        )

    def _is_followed(self, variable: Variable) -> bool:
        """Whether it is the thread's own, and holds only what this analysis sees stored."""
        if self._ignores_callers and isinstance(variable.root, GlobalVariable) and variable.writes:
            return False
        return address_space(variable.root) not in _SHARED_SPACES and is_declared_here(variable)

    def _of_variable(self, variable: Variable) -> Level:
        root = variable.root
        if self._is_followed(variable):
            return Level.DISPATCH if variable.writes else Level.CONSTANT
        if address_space(root) in _SHARED_SPACES or operation_name(root) == "GetMeshPayload":
            return Level.GROUP
        is_bound = isinstance(root, GlobalVariable) and (root.is_constant or root.initializer is None)
        return Level.DISPATCH if is_bound and not variable.writes else self.unknown

    def _of_call(self, call: Call, inputs: Sequence[Node]) -> _Bounds:
        """A function's result is no narrower than this call's arguments make it, whatever other calls pass."""
        callee = self._scope.callee_of(call)
        if callee is None:
            return self.unknown, Level.VARYING
        if self._ignores_callers:
            return _AS_INPUTS
        passed = [self.known.get(each, Level.CONSTANT) for each in inputs if each is not callee]
        for_any_call = self.known.get(callee, Level.CONSTANT)
        return Level.CONSTANT, min(for_any_call, max([self._without_callers.of(callee), *passed]))

    @cached_property
    def _without_callers(self) -> "Uniformity":
        return type(self)(self._code, ignores_callers=True)

    def _of_operation(self, call: Call, operation: Operation) -> _Bounds:
        name = operation.name
        if name in _WIDENING:
            return Level.DISPATCH, _WIDENING[name]
        if name == "WaveActiveOp" and int_value(call.operands[2]) in (WaveOpKind.Min, WaveOpKind.Max):
            return Level.DISPATCH, Level.WAVE
        if name == "WaveReadLaneAt":
            lane = self._dependences.of_operands(call, call.operands[2:])
            return Level.DISPATCH, max([Level.WAVE, *(self.known.get(each, Level.WAVE) for each in lane)])
        if operation.uniformity:
            level = self._of_source(call, operation)
            return level, Level.VARYING if name in ("LoadInput", "AttributeAtVertex") else level
        if operation.kind == "arithmetic":
            return _AS_INPUTS
        return self._of_resource(call, name), Level.VARYING

    def _of_source(self, call: Call, operation: Operation) -> Level:
        name, function = operation.name, call.block.function
        groups = self._scope.groups(function)
        if (number := thread_number(call)) and groups and all(number.count_in(group) == 1 for group in groups):
            return Level.GROUP if number.is_global else Level.CONSTANT
        is_of_group = name in _OF_THE_NODE_GROUP or (
            name == "AllocateNodeOutputRecords" and int_value(call.operands[3]) == 0
        )
        if is_of_group and groups:
            return Level.GROUP
        if name == "ViewID" or operation.kind == "arithmetic":
            return self.unknown
        element = input_element(self._code, call)
        if name in _OF_THE_PRIMITIVE or (element and element.interpolation == InterpolationMode.Constant):
            is_pixel = all(launch.stage == "ps" for launch in self._scope.of(function))
            return Level.QUAD if is_pixel else Level.VARYING
        return Level[operation.uniformity.upper()]

    def _of_resource(self, call: Call, name: str) -> Level:
        if name == "CreateHandleForLib" and self._has_shader_record(call.block.function):
            # A local root signature may bind it, and one wave can run the records of several hits.
            return self.unknown
        if not self._memory.reads_uav(call):
            return Level.DISPATCH
        handle = self._code.handles.used_by(call)
        if handle and handle.properties and handle.properties.is_rasterizer_ordered:
            return self.unknown
        written = self._memory.uav_writes
        may_change = self._code.program.is_library or any(each in written for each in self._memory.resources_of(call))
        # Another wave may write between the reads of two waves.
        return min(Level.WAVE, self.unknown) if may_change else Level.DISPATCH

    def _has_shader_record(self, function: Function) -> bool:
        return any(launch.stage in _WITH_SHADER_RECORDS for launch in self._scope.of(function))


class EvidentUniformity(Uniformity):
    """For advice: threads differ only where the code shows that they do, and the usual idioms are trusted."""

    unknown = Level.DISPATCH

    def inputs(self, node: Node) -> Sequence[Node]:
        found = () if isinstance(node, Regions) else super().inputs(node)
        if isinstance(node, Variable):
            # A thread that skips a store seldom reads what it skipped.
            return [each for each in found if not isinstance(each, BasicBlock)]
        if isinstance(node, Phi) and 2 < len(node.operands) <= _MOST_ARMS_COMPARED:
            return [each for each in found if not (isinstance(each, Terminator) and self._arms_agree(node, each))]
        return found

    def _arms_agree(self, phi: Phi, branch: Terminator) -> bool:
        """Whether the ways from this branch bring one value, so that only another branch picks between two."""
        dominates = self._code.control_flow(phi.block.function).dominators.dominates
        arms = [
            identity(value)
            for value, source in zip(phi.operands, phi.sources, strict=True)
            if isinstance(source, BasicBlock) and dominates(branch.block.index, source.index)
        ]
        return len(arms) > 1 and len(set(arms)) == 1

    def _of_variable(self, variable: Variable) -> Level:
        is_payload = isinstance(variable.root, Argument) and self._code.program.entry_of(
            self._scope.function_of(variable.root)
        )
        return Level.VARYING if is_payload else super()._of_variable(variable)

    def _of_thread_run(self, instruction: Instruction) -> Level:
        """Waves are consecutive threads on every device, although Direct3D does not promise it."""
        proved, length = super()._of_thread_run(instruction), run_length(instruction)
        divides_by_lanes = (
            instruction.opcode == "udiv" and operation_name(instruction.operands[1]) == "WaveGetLaneCount"
        )
        if proved < Level.VARYING or (length == 1 and not divides_by_lanes):
            return proved
        if thread_number(instruction.operands[0]) and (divides_by_lanes or length % USUAL_WAVE == 0):
            return Level.WAVE
        return Level.QUAD if length % 2 == 0 and self._is_position(instruction.operands[0]) else Level.VARYING

    def _is_position(self, value: Value) -> bool:
        if isinstance(value, Instruction) and value.opcode in ("fptoui", "fptosi"):
            element = input_element(self._code, value.operands[0])
            return element is not None and element.kind == SemanticKind.Position
        return thread_number(value) is not None


class OwnControl(Analysis[BasicBlock, Level]):
    """Of the threads that enter a function, which agree on whether a block runs."""

    def __init__(self, code: Code) -> None:
        super().__init__()
        self._dependences = code.shared(Dependences)
        self._uniformity = code.shared(Uniformity)

    def inputs(self, node: BasicBlock) -> Sequence[BasicBlock]:
        return [each for each in self._deciders(node) if isinstance(each, BasicBlock)]

    def transfer(self, node: BasicBlock, inputs: Sequence[BasicBlock]) -> Level:
        levels = [self._uniformity.of(each) for each in self._deciders(node) if not isinstance(each, BasicBlock)]
        return max([Level.CONSTANT, *levels, *(self.known.get(each, Level.CONSTANT) for each in inputs)])

    def _deciders(self, block: BasicBlock) -> list[Node]:
        return self._dependences.of(block) if block.index else []


def input_element(code: Code, value: Value) -> SignatureElement | None:
    """The input that this loads."""
    if not isinstance(value, Call) or operation_name(value) != "LoadInput":
        return None
    entry, number = code.program.entry_of(value.block.function), int_value(value.operands[1])
    return (
        entry.inputs.elements[number] if entry and number is not None and number < len(entry.inputs.elements) else None
    )
