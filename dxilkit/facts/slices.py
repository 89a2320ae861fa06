"""What feeds some instructions, and what they affect: through operands, memory, calls and branches."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeAlias

from dxilkit.dxil.code import Code
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.facts.dependences import Dependences, Node
from dxilkit.facts.levels import operation_name
from dxilkit.facts.memory import Memory, Variable
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.types import PointerType
from dxilkit.ir.values import Argument, Value

# A resource stands for its contents, and None for those of every resource that cannot be named.
_Node: TypeAlias = Node | Resource | None
_QUERY_MAKERS = ("AllocateRayQuery", "AllocateRayQuery2")


class Slices:
    """A slice holds its own starting points, and is in the order of the listing. Variables and UAVs count whole."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._scope = code.shared(Scope)
        self._memory = code.shared(Memory)
        self._dependences = code.shared(Dependences)

    def backward(self, starts: Iterable[Instruction]) -> list[Instruction]:
        return self._closure(starts, self._feeders)

    def forward(self, starts: Iterable[Instruction]) -> list[Instruction]:
        return self._closure(starts, lambda node: self._consumers.get(node, ()))

    def _closure(self, starts: Iterable[Instruction], step: Callable[[_Node], Iterable[_Node]]) -> list[Instruction]:
        found = set(_reachable([each for each in starts if each.block.function in self._scope.intact], step))
        return [each for function in self._scope.intact for each in function.instructions if each in found]

    def _feeders(self, node: _Node) -> list[_Node]:
        if node is None or isinstance(node, Resource):
            return [*self._memory.uav_writes.get(node, ())]
        found: list[_Node] = [*self._dependences.of(node)]
        if isinstance(node, Variable):
            found += self._aliases(node)
        if isinstance(node, Instruction):
            found.append(node.block)
        if isinstance(node, Call):
            pointers = [each for each in node.operands if isinstance(each.type, PointerType)]
            found += map(self._memory.variable_of, pointers)
            found += self._memory.resources_of(node) if self._memory.reads_uav(node) else ()
            # What a ray query holds is behind its number, which every operation on it takes.
            if operation_name(node) in _QUERY_MAKERS:
                found += [user for user in self._code.uses.of(node) if _has_effect(user)]
        return found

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


def _has_effect(instruction: Instruction) -> bool:
    operation = complete_operation_of(instruction)
    return operation is not None and "effect" in operation.flags
