"""Whether a condition may say something about a value. Advice holds back wherever one may."""

from collections.abc import Hashable, Iterable
from functools import cache

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import complete_operation_of, operation_name
from dxilkit.facts.dependences import Dependences, identity
from dxilkit.facts.guards import Guards
from dxilkit.facts.levels import thread_number
from dxilkit.ir.instructions import AggregateAccess, BasicBlock, Call, Instruction, MemoryAccess, Phi, Terminator
from dxilkit.ir.values import Argument, Constant, ConstantInt, Value

# Origins that are no single value. The last stands for all that lies too far back to follow.
IN_GROUP, IN_DISPATCH, ONE_LANE, ANYTHING = "thread in group", "thread in dispatch", "one lane's value", "anything"
LANE_COUNT = "WaveGetLaneCount"
_OF_THE_LANE = ("WaveGetLaneIndex", "WaveIsFirstLane", "WavePrefixOp", "WavePrefixBitCount", "GetGroupWaveIndex")
_PICK_A_LANE = ("WaveReadLaneFirst", "WaveReadLaneAt", "WaveActiveAllEqual", "WaveActiveOp", "WaveMatch", "QuadOp")
_MOST_VALUES, _MOST_BLOCKS = 256, 256

Origins = frozenset[Hashable]


def are_related(first: Origins, second: Origins) -> bool:
    return bool(first and second) and (ANYTHING in first or ANYTHING in second or not first.isdisjoint(second))


def is_data(origins: Origins) -> bool:
    """Whether neither a thread's number nor a loop's counter is among them."""
    return not any(each in (IN_GROUP, IN_DISPATCH, ANYTHING) or isinstance(each, BasicBlock) for each in origins)


class Relations:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._origins: dict[Value, Origins] = {}
        self._cached_origin = cache(self._origin)
        self._branches: dict[BasicBlock, list[Terminator] | None] = {}

    def origins(self, value: Value) -> Origins:
        """The inputs, loads and blocks of phis that it is computed from. Two loads of one place are one origin."""
        if value not in self._origins:
            self._origins[value] = self._find_origins(value)
        return self._origins[value]

    def origins_of_all(self, values: Iterable[Value]) -> Origins:
        return frozenset().union(*map(self.origins, values))

    def branches_over(self, block: BasicBlock) -> list[Terminator] | None:
        """Those that decide whether a block runs, the exits of its loops aside. None if they cannot be listed."""
        if block not in self._branches:
            self._branches[block] = self._find_branches(block)
        return self._branches[block]

    def is_for_one_wave_size(self, block: BasicBlock) -> bool:
        """Whether a test of the lane count leads here, so that the group may well be one wave."""
        guards = self._code.shared(Guards).of(block).guards
        return any(self.origins(guard.condition) == {LANE_COUNT} for guard in guards)

    def is_dropped(self, result: Instruction, about: Origins, absorbers: Iterable[str] = ()) -> bool:
        """Whether all that is computed from a result ends in a `select` on a related condition, or in an absorber."""
        found, seen = [result], {result}
        for value in found:
            for user in self._code.uses.of(value):
                is_arm = user.opcode == "select" and user.operands[0] is not value
                if operation_name(user) in absorbers or (is_arm and are_related(about, self.origins(user.operands[0]))):
                    continue
                if not is_arithmetic(user) or len(found) > _MOST_VALUES:
                    return False
                if user not in seen:
                    seen.add(user)
                    found.append(user)
        return True

    def _find_origins(self, start: Value) -> Origins:
        origins: set[Hashable] = set()
        found, seen = [start], {start}
        for value in found:
            if len(found) > _MOST_VALUES:
                return frozenset((*origins, ANYTHING))
            origin, is_followed = self._cached_origin(value)
            if origin is not None:
                origins.add(origin)
            if is_followed and isinstance(value, Instruction):
                fresh = [each for each in value.operands if each not in seen and not isinstance(each, Constant)]
                seen.update(fresh)
                found += fresh
        return frozenset(origins)

    def _origin(self, value: Value) -> tuple[Hashable, bool]:
        """What a value adds, and whether its operands count too."""
        if not isinstance(value, Instruction):
            return value if isinstance(value, Argument) else None, False
        name = operation_name(value)
        if number := thread_number(value):
            return IN_DISPATCH if number.is_global else IN_GROUP, False
        if name in _OF_THE_LANE or name in _PICK_A_LANE:
            return IN_GROUP if name in _OF_THE_LANE else ONE_LANE, True
        if name == LANE_COUNT:
            return LANE_COUNT, False
        if isinstance(value, Phi):
            return value.block, True
        if isinstance(value, MemoryAccess):
            return self._code.pointer_roots.of(value.pointer), False
        if isinstance(value, AggregateAccess) and isinstance(value.operands[0], Call):
            return (self._place(value.operands[0]), value.indices), False
        if isinstance(value, Call) and not is_arithmetic(value) and not name.startswith(("Wave", "Quad")):
            return self._place(value), False
        return None, True

    def _place(self, call: Call) -> Hashable:
        """A call with its constant operands and its resource. Other operands are taken to be equal."""
        handle = self._code.handles.used_by(call)
        constants = [identity(each) for each in call.operands if isinstance(each, ConstantInt)]
        return handle.name if handle else None, *constants

    def _find_branches(self, block: BasicBlock) -> list[Terminator] | None:
        regions, blocks = self._code.shared(Dependences).regions(block.function), block.function.blocks
        branches: dict[Terminator, None] = {}
        found, seen = [block.index], {block.index}
        for current in found:
            if regions.is_tangled or len(found) > _MOST_BLOCKS:
                return None
            loop = regions.flow.innermost_loop[current]
            outer = loop.parent if loop and loop.header == current else loop
            above = [outer.header] if outer else []
            for decider in regions.controlling(current):
                above.append(decider.header if isinstance(decider, Loop) else decider.block.index)
                exits = [source for source, _ in regions.exits(decider)] if isinstance(decider, Loop) else above[-1:]
                ends = (blocks[each].instructions[-1] for each in exits)
                branches.update({end: None for end in ends if isinstance(end, Terminator) and end.operands})
            found += [each for each in dict.fromkeys(above) if each not in seen]
            seen.update(above)
        return list(branches)


def is_arithmetic(instruction: Instruction) -> bool:
    """Whether its result follows from its operands and nothing else."""
    if isinstance(instruction, Call):
        operation = complete_operation_of(instruction)
        return operation is not None and operation.kind == "arithmetic" and "effect" not in operation.flags
    return not isinstance(instruction, Phi | MemoryAccess | Terminator)
