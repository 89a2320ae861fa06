"""What feeds some instructions, and what they affect: through operands, memory, calls and branches."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeGuard

from dxilkit.dxil.code import Code
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import complete_operation_of, operation_name
from dxilkit.facts.dependences import Dependences, Node
from dxilkit.facts.memory import Memory, Variable, is_declared_here
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function
from dxilkit.ir.types import PointerType
from dxilkit.ir.values import Argument, Value

# None stands for every resource that cannot be named.
_Store: TypeAlias = Variable | Resource | None


class _Written(NamedTuple):
    """What the first few writes leave in a variable or UAV."""

    store: _Store
    writes: int


_Node: TypeAlias = Node | _Written
_QUERY_MAKERS = ("AllocateRayQuery", "AllocateRayQuery2")


class Slices:
    """A slice holds its own starting points, and is in the order of the listing. A variable or UAV counts whole."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._scope = code.shared(Scope)
        self._memory = code.shared(Memory)
        self._dependences = code.shared(Dependences)
        self._writes: dict[_Store, list[Instruction]] = {}
        self._writers: dict[_Store, set[Function]] = {}

    def backward(self, starts: Iterable[Instruction]) -> list[Instruction]:
        return self._closure(starts, self._feeders)

    def forward(self, starts: Iterable[Instruction]) -> list[Instruction]:
        return self._closure(starts, lambda node: self._consumers.get(node, ()))

    def _closure(self, starts: Iterable[Instruction], step: Callable[[_Node], Iterable[_Node]]) -> list[Instruction]:
        found = set(_reachable([each for each in starts if each.block.function in self._scope.intact], step))
        return [each for function in self._scope.intact for each in function.instructions if each in found]

    def _feeders(self, node: _Node) -> list[_Node]:
        if isinstance(node, _Written):
            return (
                [self._writes[node.store][node.writes - 1], node._replace(writes=node.writes - 1)]
                if node.writes
                else []
            )
        found: list[_Node] = [*self._dependences.of(node)]
        if isinstance(node, Variable):
            found += self._aliases(node)
        if isinstance(node, Instruction):
            found = [self._before(node, each) if _is_plain_variable(each) else each for each in found]
            found.append(node.block)
        if isinstance(node, Call):
            pointers = [each for each in node.operands if isinstance(each.type, PointerType)]
            found += map(self._memory.variable_of, pointers)
            if self._memory.reads_uav(node):
                found += [self._before(node, resource) for resource in self._memory.resources_of(node)]
            # What a ray query holds is behind its number, which every operation on it takes.
            if operation_name(node) in _QUERY_MAKERS:
                found += [user for user in self._code.uses.of(node) if _has_effect(user)]
        return found

    def _before(self, read: Instruction, store: _Store) -> _Written:
        """Only a race lets a read see a write that comes later in its entry point."""
        if store not in self._writes:
            writes = store.writes if isinstance(store, Variable) else self._memory.uav_writes.get(store, [])
            self._writes[store] = sorted(writes, key=lambda write: self._time(write, -1))
            self._writers[store] = {write.block.function for write in writes}
        writes, function = self._writes[store], read.block.function
        if self._writers[store] != {function} or not self._code.program.entry_of(function):
            return _Written(store, len(writes))
        return _Written(store, bisect_left(writes, self._time(read, math.inf), key=lambda write: self._time(write, -1)))

    def _time(self, instruction: Instruction, in_a_loop: float) -> tuple[int, float]:
        """In a nest of loops, every write may come before every read."""
        regions, block = self._dependences.regions(instruction.block.function), instruction.block.index
        if regions.is_tangled:
            return 0, in_a_loop
        return regions.position(block)[0], in_a_loop if regions.flow.innermost_loop[block] else instruction.index

    def _aliases(self, variable: Variable) -> list[Variable]:
        """The same memory under another name: a callee's parameter, a caller's variable, or a choice of pointers."""
        root = variable.root
        pointers: list[Value] = []
        for user in variable.escapes:
            if callee := self._scope.callee_of(user):
                pointers += [each for each in callee.arguments if isinstance(each.type, PointerType)]
        if isinstance(root, Argument):
            calls = self._scope.calls_to(self._scope.function_of(root))
            pointers += [each for call in calls for each in call.operands[root.index : root.index + 1]]
        if isinstance(root, Instruction) and not isinstance(root, Call):
            pointers += [each for each in root.operands if isinstance(each.type, PointerType)]
        pointers += [user for user in variable.escapes if isinstance(user.type, PointerType)]
        return [self._memory.variable_of(pointer) for pointer in pointers]

    @cached_property
    def _consumers(self) -> dict[_Node, list[_Node]]:
        consumers: dict[_Node, list[_Node]] = {}

        def note_feeders(node: _Node) -> list[_Node]:
            feeders = self._feeders(node)
            for feeder in feeders:
                consumers.setdefault(feeder, []).append(node)
            return feeders

        everything = [each for function in self._scope.intact for each in function.instructions]
        _reachable([each for each in everything if not is_debug_call(each)], note_feeders)
        return consumers


def _reachable(starts: Iterable[_Node], step: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for each in step(node):
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found


def _is_plain_variable(node: _Node) -> TypeGuard[Variable]:
    return isinstance(node, Variable) and is_declared_here(node)


def _has_effect(instruction: Instruction) -> bool:
    operation = complete_operation_of(instruction)
    return operation is not None and "effect" in operation.flags
