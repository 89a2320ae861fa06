"""Evidence that threads disagree where they must not. Each answer is a chain of cause, or empty."""

from itertools import takewhile

from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operation_name
from dxilkit.facts.arithmetic import is_number
from dxilkit.facts.causes import Causes, Step
from dxilkit.facts.group_walk import GroupWalk
from dxilkit.facts.guards import Guards, parts_of
from dxilkit.facts.levels import Level, thread_number
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.relations import ONE_LANE, Relations, are_related
from dxilkit.facts.scope import Scope
from dxilkit.facts.uniformity import EvidentUniformity
from dxilkit.ir.instructions import Call, Instruction, Terminator
from dxilkit.ir.values import Value

_MOST_STEPS = 32
_MOST_WALKS = 16
_INTERPOLATED = ("LoadInput", "EvalCentroid", "EvalSnapped", "EvalSampleIndex")


class Disagreements:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._scope = code.shared(Scope)
        self._uniformity = code.shared(EvidentUniformity)
        self._walks = 0
        self.causes = Causes(code, self._uniformity)

    def on_index(self, user: Instruction, index: Value) -> list[Step]:
        """Of the lanes of a wave, on an index."""
        if user.block.function not in self._scope.intact:
            return []
        level, node = self._uniformity.narrowest(user, [index])
        steps = self._confirmed(self.causes.chain(node, _MOST_STEPS)) if node and level > Level.WAVE else []
        return [] if steps and self._is_singled_out(user, index, steps) else steps

    def on_sync(self, sync: Call) -> list[Step]:
        """Of the threads of a group, on reaching a sync."""
        function = sync.block.function
        level = self._uniformity.of(sync.block) if function in self._scope.intact else Level.CONSTANT
        if level <= Level.GROUP:
            return []
        launches = self._scope.of(function)
        if all(each.group and each.threads <= (each.smallest_wave if level is Level.WAVE else 1) for each in launches):
            return []
        steps = self._confirmed(self.causes.chain(sync.block, _MOST_STEPS))
        if not steps or self._all_arrive(sync, steps[0].instruction):
            return []
        blocks = (sync.block, self.causes.source(steps[0].instruction).block)
        return (
            [] if level is Level.WAVE and any(map(self._code.shared(Relations).is_for_one_wave_size, blocks)) else steps
        )

    def on_derivative(self, call: Call, values: list[Value]) -> tuple[Instruction, list[Step]] | None:
        """Of the lanes of a quad, on computing one of the values that a call compares between them."""
        function, level_of = call.block.function, self._uniformity.of
        if function not in self._scope.intact or level_of(call.block) <= Level.QUAD:
            return None
        # In a pixel shader DXC computes coordinates before a branch on purpose, so that all lanes have them.
        is_explicit = operation_name(call).startswith("Deriv")
        is_pixel = all(launch.stage in ("ps", "lib") for launch in self._scope.of(function))
        for value in values:
            if not isinstance(value, Instruction) or level_of(value) <= Level.WAVE:
                continue
            is_from_before = level_of(value.block) <= Level.QUAD and not is_explicit
            if is_pixel and (operation_name(value) in _INTERPOLATED or is_from_before):
                continue
            steps = self._confirmed(self.causes.chain(call.block, _MOST_STEPS))
            # A shader can vote within its quad by hand.
            is_voted = any(operation_name(step.instruction) == "QuadOp" for step in steps)
            return (value, steps) if steps and not is_voted else None
        return None

    def _confirmed(self, steps: list[Step]) -> list[Step]:
        """Nothing if a value on the way can be only one number, as `lane < 64` in a group of 64."""
        # Data has no known range, and working that out would cost the most.
        if not steps or not thread_number(steps[-1].instruction):
            return steps
        ranges = self._code.shared(Ranges)
        found = [ranges.of(step.instruction) for step in steps if is_number(step.instruction.type)]
        return [] if any(each is None or each.is_single for each in found) else steps

    def _is_singled_out(self, user: Instruction, index: Value, steps: list[Step]) -> bool:
        """Whether a branch lets in only one lane, or only those with one index, as a waterfall loop does."""
        relations, guarded = self._code.shared(Relations), self._code.shared(Guards).of(user.block)
        on_the_way = set(takewhile(lambda each: not isinstance(each, Terminator), (step.instruction for step in steps)))
        for value, limits in guarded.limits.items():
            others = [limit.other for limit in limits if limit.predicate == "eq"]
            is_pinned = any(self._uniformity.narrowest(user, [other])[0] <= Level.WAVE for other in others)
            if is_pinned and (value in on_the_way or self._names_one_thread(value)):
                return True
        for guard in guarded.guards:
            tested = relations.origins(guard.condition)
            if ONE_LANE in tested and are_related(tested, relations.origins(index)):
                return True
            parts = [] if guard.truth is None else parts_of(guard.condition, guard.truth)
            if any(truth and operation_name(part) == "WaveIsFirstLane" for part, truth in parts):
                return True
        return False

    def _names_one_thread(self, value: Value) -> bool:
        number = thread_number(value)
        if number is None or not isinstance(value, Instruction):
            return operation_name(value) == "WaveGetLaneIndex"
        launches = self._scope.of(value.block.function)
        return all(each.group and number.count_in(each.group) == each.threads for each in launches)

    def _all_arrive(self, sync: Call, branch: Instruction) -> bool:
        """Whether the threads go the same way after all, as in `for (i = lane; i < 256; i += 64)`."""
        function, number = sync.block.function, thread_number(self.causes.source(branch))
        groups = self._scope.groups(function)
        if number is None or number.is_global or len(groups) != 1 or branch.block.function is not function:
            return False
        self._walks += 1
        if self._walks > _MOST_WALKS:
            return False
        walk = GroupWalk(self._code, function, groups[0], {sync: []})
        is_whole = all(visit is None or len(visit.threads) == walk.size for visit in walk)
        return is_whole and walk.is_complete and branch not in walk.undecided
