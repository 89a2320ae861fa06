"""A shader made ready to run: checked, with a function for each instruction and its blocks in running order."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operation_of
from dxilkit.errors import DxilError, LimitError
from dxilkit.execution.admission import check_function, entry_of, error_at
from dxilkit.execution.constants import Constants
from dxilkit.execution.operations.floats import FLUSHED_ON_REQUEST, flushing
from dxilkit.execution.operations.instructions import computation_of
from dxilkit.execution.operations.registry import Handler
from dxilkit.execution.operations.table import ACROSS_QUAD, ACROSS_WAVE, PURE, STATEFUL
from dxilkit.execution.ranges import Ranges
from dxilkit.execution.values import unwrap
from dxilkit.ir.instructions import AggregateAccess, Alloca, BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.ir.values import Argument, Value

# Stands for the block that a `ret` leads to.
RETURN = -1
_READS = (
    "BufferLoad", "RawBufferLoad", "RawBufferVectorLoad", "TextureLoad",
    "AtomicBinOp", "AtomicCompareExchange", "BufferUpdateCounter",
)  # fmt: skip


class Step(NamedTuple):
    """`compute` is None for a call to one of the module's functions. Nothing needs `last_uses` after this step."""

    instruction: Instruction
    compute: Handler | None
    is_pure: bool
    operands: list[Value]
    last_uses: list[Value]


@dataclass(eq=False)
class Block:
    """`sent` has, for each block that can come next, the values that its phis take from this one."""

    source: BasicBlock
    index: int
    phis: list[Phi]
    steps: list[Step]
    terminator: Terminator
    sent: dict[int, list[Value]]


@dataclass(eq=False)
class Region:
    """A function's body or a loop. Each of `members` comes after those that lead to it, except round the loop.

    `index` is its first block. `inputs` are the values that it takes from outside, and `results` those of its own
    that are used outside.
    """

    header: BasicBlock
    index: int
    parent: "Region | None" = None
    members: list["Block | Region"] = field(default_factory=list)
    inputs: set[Value] = field(default_factory=set)
    results: set[Value] = field(default_factory=set)
    uses_quads: bool = False
    uses_waves: bool = False

    def outwards(self) -> list["Region"]:
        """Itself, and then those around it."""
        regions = [self]
        while regions[-1].parent:
            regions.append(regions[-1].parent)
        return regions


class Plan:
    """`bytes_per_lane` estimates the memory that a thread needs, which decides how many make a batch."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.entry, self.function = entry_of(code)
        self.constants = Constants(code)
        self.bodies: dict[Function, Region] = {}
        self.bytes_per_lane = 0
        reachable = set(code.call_graph.reachable(self.function))
        for function, *others in code.call_graph.components:
            if function in reachable and not function.is_declaration:
                if others or function in code.call_graph.callees[function]:
                    raise DxilError(f"the function {code.printer.value(function)} is recursive, so it cannot run")
                check_function(code, function)
                self.bodies[function] = self._body(function)
        self.bytes_per_lane += sum(each.size * 2 for each in self.constants.variables if each.scope == "thread")
        self.waves_include_helpers = self.function.attributes.find("waveops-include-helper-lanes") is not None
        self.ranges = Ranges(code)
        self._used_members: dict[Instruction, tuple[int, ...]] = {}

    @cached_property
    def body(self) -> Region:
        return self.bodies[self.function]

    @property
    def has_loops(self) -> bool:
        return any(self.code.control_flow(function).loops for function in self.bodies)

    @cached_property
    def may_read_its_writes(self) -> bool:
        """Whether a thread's values may depend on what other groups or waves did."""
        for call in self.code.index.calls(*_READS):
            handle = self.code.handles.used_by(call)
            if not handle or not handle.properties or handle.properties.is_uav:
                return True
        return False

    def used_members(self, call: Instruction) -> tuple[int, ...]:
        """Those of its result that the code takes. A load need not fetch the rest, nor be blamed for them."""
        if call not in self._used_members:
            users = self.code.uses.of(call)
            taken = {
                user.indices[0] if user.opcode == "extractvalue" and isinstance(user, AggregateAccess) else None
                for user in users
            }
            members = range(len(call.type.children))
            self._used_members[call] = tuple(member for member in members if member in taken or None in taken)
        return self._used_members[call]

    def _body(self, function: Function) -> Region:
        flow = self.code.control_flow(function)
        body = Region(function.blocks[0], 0)
        region_of: dict[int, Region] = {}
        blocks = []
        for index in reversed(flow.dominators.walk.postorder):
            loop = flow.innermost_loop[index]
            if loop and loop.header == index:
                if loop.depth > MAX_NESTING_DEPTH:
                    raise LimitError(f"loops are nested more than {MAX_NESTING_DEPTH} deep")
                parent = region_of[loop.parent.header] if loop.parent else body
                region_of[index] = Region(function.blocks[index], index, parent)
                parent.members.append(region_of[index])
            region_of[index] = region_of[loop.header] if loop else body
            blocks.append(self._block(function.blocks[index], region_of[index]))
            region_of[index].members.append(blocks[-1])
        self._note_uses(blocks, region_of, body)
        return body

    def _block(self, source: BasicBlock, region: Region) -> Block:
        *instructions, terminator = source.instructions
        assert isinstance(terminator, Terminator)
        sent: dict[int, list[Value]] = {RETURN: terminator.operands} if terminator.opcode == "ret" else {}
        for target in source.successors:
            sent[target.index] = [phi.operands[phi.sources.index(source)] for phi in _phis(target)]
        steps = []
        for instruction in instructions:
            if not isinstance(instruction, Phi) and not is_debug_call(instruction):
                try:
                    steps.append(self._step(instruction, region))
                except DxilError as error:
                    raise error_at(self.code, instruction, error) from None
        return Block(source, source.index, _phis(source), steps, terminator, sent)

    def _step(self, instruction: Instruction, region: Region) -> Step:
        operands = instruction.operands
        if instruction.type is not VOID:
            self.constants.check_type(instruction.type)
        if isinstance(instruction, Alloca):
            pointer = self.constants.allocate(instruction)
            return Step(instruction, lambda: pointer, True, [], [])
        if operation := operation_of(instruction):
            name = operation.name
            _note_needs(region, name in ACROSS_QUAD, name in ACROSS_WAVE)
            compute = self._in_denormal_mode(name, PURE.get(name) or STATEFUL[name])
            return Step(instruction, compute, name in PURE, operands[1:], [])
        callee = instruction.callee if isinstance(instruction, Call) else None
        if isinstance(callee, Function) and callee in self.bodies:
            _note_needs(region, self.bodies[callee].uses_quads, self.bodies[callee].uses_waves)
            return Step(instruction, None, False, operands, [])
        if isinstance(instruction, Call) or instruction.opcode == "fence":
            # Only a marker, such as that of a variable's lifetime, has been admitted.
            return Step(instruction, lambda: None, True, [], [])
        if instruction.opcode in STATEFUL:
            return Step(instruction, STATEFUL[instruction.opcode], False, operands, [])
        compute = self._in_denormal_mode(instruction.opcode, computation_of(instruction, self.code.sizes))
        return Step(instruction, compute, True, operands, [])

    def _in_denormal_mode(self, name: str, compute: Handler) -> Handler:
        mode = self.function.attributes.find("fp32-denorm-mode")
        return flushing(compute) if mode and mode.value == "ftz" and name in FLUSHED_ON_REQUEST else compute

    def _note_uses(self, blocks: list[Block], region_of: dict[int, Region], body: Region) -> None:
        """Find each loop's inputs and results, and where each value that stays in its block can be dropped."""
        lasting: set[Value] = set()
        for block in blocks:
            around = region_of[block.index].outwards()
            at_end = [*block.terminator.operands, *(value for sent in block.sent.values() for value in sent)]
            lasting.update(at_end, block.phis)
            for value in {*at_end, *(operand for step in block.steps for operand in step.operands)}:
                home = [body]
                if isinstance(value, Instruction):
                    if value.block is block.source:
                        continue
                    lasting.add(value)
                    home = region_of[value.block.index].outwards()
                elif not isinstance(value, Argument):
                    self.constants.of(value)
                for region in set(around) - set(home):
                    region.inputs.add(value)
                for region in set(home) - set(around):
                    region.results.add(value)
        most_at_once = max(_drop_after_last_use(block, lasting) for block in blocks)
        self.bytes_per_lane += most_at_once + sum(_bytes_of(each) for each in lasting if isinstance(each, Instruction))


def _phis(block: BasicBlock) -> list[Phi]:
    return [instruction for instruction in block.instructions if isinstance(instruction, Phi)]


def _note_needs(region: Region, uses_quads: bool, uses_waves: bool) -> None:
    for each in region.outwards() if uses_quads or uses_waves else ():
        each.uses_quads |= uses_quads
        each.uses_waves |= uses_waves


def _drop_after_last_use(block: Block, lasting: set[Value]) -> int:
    """Gives the most bytes that a lane has in the block's own values at one time."""
    seen: set[Value] = set()
    live = most = 0
    for step in reversed(block.steps):
        for value in (step.instruction, *step.operands):
            if isinstance(value, Instruction) and value not in lasting and value not in seen:
                seen.add(value)
                step.last_uses.append(value)
                live += _bytes_of(value)
        most = max(most, live)
        live -= 0 if step.instruction in lasting else _bytes_of(step.instruction)
    return most


def _bytes_of(value: Value) -> int:
    element, shape = unwrap(value.type)
    return 4 * prod(shape) * (len(element.children) + 1)
