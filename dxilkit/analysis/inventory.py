"""What a function's instructions hold, so that the printer and the rules need not each walk them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar, cast

from dxilkit.ir.instructions import Call, Instruction, Invoke, Phi
from dxilkit.ir.metadata import DINode, MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.types import Type
from dxilkit.ir.values import ConstantFloat, ConstantInt, Value

_Instruction = TypeVar("_Instruction", bound=Instruction)
_INDEX = attrgetter("index")
_NUMBERS = frozenset((ConstantInt, ConstantFloat))
# Listing and validating a library ask for the users of these alone, which are a fraction of all uses.
FROM_MEMORY = ("alloca", "bitcast", "getelementptr", "load")


class _Operands(NamedTuple):
    inputs: dict[Value, list[Instruction]]
    memory_users: dict[Value, list[Instruction]]
    borrowed: list[list[Instruction]]


def in_order(*groups: Iterable[_Instruction]) -> list[_Instruction]:
    """Instructions of one function, each once."""
    return sorted(set(chain(*groups)), key=_INDEX)


class Inventory:
    """A body has few distinct types and constants. Ask about those first, and look for their users only if need be."""

    def __init__(self, function: Function) -> None:
        self._blocks = function.blocks
        self._instructions = function.instructions

    @cached_property
    def by_opcode(self) -> dict[str, list[Instruction]]:
        found: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in self._instructions:
            found[instruction.opcode].append(instruction)
        return dict(found)

    @cached_property
    def calls(self) -> list[Call]:
        """Those of invokes come last."""
        invokes = cast(list[Invoke], self.by_opcode.get("invoke", []))
        return [*cast(list[Call], self.by_opcode.get("call", [])), *(invoke.call for invoke in invokes)]

    @cached_property
    def _operands(self) -> _Operands:
        from_memory = [each for opcode in FROM_MEMORY for each in self.by_opcode.get(opcode, ())]
        inputs, memory_users, borrowed = found = _Operands({}, {each: [] for each in from_memory}, [])
        for block in self._blocks:
            earlier, from_elsewhere = set(), []
            for user in block.instructions:
                for operand in user.operands:
                    if operand in earlier:
                        continue
                    if operand in inputs:
                        inputs[operand].append(user)
                    elif not isinstance(operand, Instruction):
                        inputs[operand] = [user]
                    elif operand in memory_users:
                        memory_users[operand].append(user)
                        if type(user) is not Phi and (operand.block is not block or operand.index >= user.index):
                            from_elsewhere.append(operand)
                    elif type(user) is not Phi:
                        from_elsewhere.append(operand)
                if user not in memory_users:
                    earlier.add(user)
            borrowed.append(from_elsewhere)
        return found

    @property
    def inputs(self) -> dict[Value, list[Instruction]]:
        """The users of each operand that is not an instruction: a constant, a global, an argument or metadata."""
        return self._operands.inputs

    @cached_property
    def unusual_inputs(self) -> list[Value]:
        """Those that are no plain number, as most are."""
        return [each for each in self.inputs if type(each) not in _NUMBERS]

    @property
    def memory_users(self) -> dict[Value, list[Instruction]]:
        """The users of each `alloca`, `bitcast`, `getelementptr` and `load`."""
        return self._operands.memory_users

    @property
    def borrowed(self) -> list[list[Instruction]]:
        """For each block, the results that it uses without having defined them earlier. Phis' operands are left out."""
        return self._operands.borrowed

    @cached_property
    def result_types(self) -> dict[Type, Instruction]:
        """Each with the first instruction that has it."""
        return {each.type: each for each in reversed(self._instructions)}

    @cached_property
    def types(self) -> set[Type]:
        """Of results and operands."""
        return {each.type for each in self.inputs}.union(self.result_types)

    @cached_property
    def locations(self) -> dict[DINode, Instruction]:
        """Each with the first instruction that has it, in that order."""
        firsts = {each.location: each for each in reversed(self.annotated) if each.location is not None}
        return dict(sorted(firsts.items(), key=lambda item: item[1].index))

    @cached_property
    def with_attachments(self) -> list[Instruction]:
        """Other than `!dbg`."""
        return [each for each in self.annotated if each.metadata]

    @cached_property
    def attachments(self) -> dict[MDNode, Instruction]:
        """The nodes that `with_attachments` have, each with the first that has it."""
        return {node: each for each in reversed(self.with_attachments) for node in (each.metadata or {}).values()}

    @cached_property
    def annotated(self) -> list[Instruction]:
        """Those with a debug location or another attachment."""
        return [each for each in self._instructions if each.location is not None or each.metadata is not None]

    def users_of(self, inputs: Iterable[Value]) -> list[Instruction]:
        return in_order(*map(self.inputs.__getitem__, inputs))

    def plain_users_of(self, inputs: Iterable[Value]) -> list[Instruction]:
        """Other than calls, which take most constants."""
        return in_order([user for each in inputs for user in self.inputs[each] if user.opcode != "call"])

    def working_on(self, types: Iterable[Type]) -> list[Instruction]:
        """The instructions whose result, or one of whose operands, has any of these types."""
        wanted = self.types.intersection(types)
        if not wanted:
            return []
        inputs = [each for each in self.inputs if each.type in wanted]
        if wanted.isdisjoint(self.result_types):
            return self.users_of(inputs)
        values = {*inputs, *[each for each in self._instructions if each.type in wanted]}
        return [each for each in self._instructions if each in values or not values.isdisjoint(each.operands)]


class Inventories(dict[Function, Inventory]):
    """Each is made when it is first asked for."""

    def __missing__(self, function: Function) -> Inventory:
        return self.setdefault(function, Inventory(function))
