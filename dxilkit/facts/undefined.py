"""Where a variable that was given no value on some path ends up."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import complete_operation_of, operation_name
from dxilkit.facts.dependences import Dependences
from dxilkit.facts.relations import ANYTHING, Origins, Relations, are_related
from dxilkit.ir.instructions import Alloca, BasicBlock, Call, Instruction, MemoryAccess, Phi, Terminator
from dxilkit.ir.values import Undef, Value

# With one operand 0 or all ones, these ignore the other.
_MASKING = ("and", "or", "mul", "fmul", "FMad", "IMad", "UMad")
_MOST_CLUES = 256


class _Lead(NamedTuple):
    """`clues` are the origins of the choices so far: a test of any of them may keep the undefined case away."""

    value: Instruction
    clues: Origins
    before: "_Lead | None"


class UndefinedFlow:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._relations = code.shared(Relations)
        self._seen: set[Instruction] = set()
        self._choice_at = cache(self._find_choice_at)

    def path_from(self, start: Instruction) -> list[Instruction] | None:
        """From a `phi` or `select` of `undef`, or a load of what nothing stores, to an output, store or branch."""
        if isinstance(start, Phi) and all(map(_discards, _undefined_sources(start))):
            return None
        outside = set(self._relations.branches_over(start.block) or ())
        leads = [_Lead(start, self._choice(start), None)]
        for lead in leads:
            for user in self._code.uses.of(lead.value):
                if user in self._seen or self._may_be_avoided(lead, user, outside):
                    continue
                self._seen.add(user)
                if self._is_harmed(user):
                    return _path(_Lead(user, lead.clues, lead))
                if not isinstance(user, MemoryAccess | Terminator):
                    clues = lead.clues | self._choice(user)
                    leads.append(_Lead(user, clues if len(clues) < _MOST_CLUES else frozenset((ANYTHING,)), lead))
        return None

    def _is_harmed(self, user: Instruction) -> bool:
        if isinstance(user, MemoryAccess):
            return user.opcode != "load" and not isinstance(self._code.pointer_roots.of(user.pointer), Alloca)
        operation = complete_operation_of(user)
        return isinstance(user, Terminator) or (operation is not None and "effect" in operation.flags)

    def _choice(self, instruction: Instruction) -> Origins:
        """What a `phi` or `select` chooses by."""
        if instruction.opcode == "select":
            return self._relations.origins(instruction.operands[0])
        return self._choice_at(instruction.block) if isinstance(instruction, Phi) else frozenset()

    def _find_choice_at(self, block: BasicBlock) -> Origins:
        regions = self._code.shared(Dependences).regions(block.function)
        branches = []
        for decider in regions.joining(block.index):
            exits = regions.exits(decider) if isinstance(decider, Loop) else [(decider.block.index, 0)]
            branches += [block.function.blocks[source].instructions[-1] for source, _ in exits]
        return self._relations.origins_of_all(each for branch in branches for each in branch.operands[:1]) | {block}

    def _may_be_avoided(self, lead: _Lead, user: Instruction, outside: set[Terminator]) -> bool:
        relations = self._relations
        branches = relations.branches_over(user.block)
        if branches is None:
            return True
        tested = relations.origins_of_all(each.operands[0] for each in branches if each not in outside)
        is_chosen = isinstance(user, Phi) or (user.opcode == "select" and user.operands[0] is not lead.value)
        if are_related(lead.clues, tested | self._choice(user) - {user.block} if is_chosen else tested):
            return True
        others = [each for each in user.operands if each is not lead.value] if operation_name(user) in _MASKING else []
        return any(_may_be_a_mask(each) and are_related(lead.clues, relations.origins(each)) for each in others)


def _undefined_sources(phi: Phi) -> Iterator[Value]:
    return (source for value, source in zip(phi.operands, phi.sources, strict=True) if isinstance(value, Undef))


def _discards(block: Value) -> bool:
    calls = block.instructions if isinstance(block, BasicBlock) else ()
    return any(isinstance(each, Call) and operation_name(each) == "Discard" for each in calls)


def _may_be_a_mask(value: Value) -> bool:
    return operation_name(value) in ("phi", "select", "icmp", "fcmp", "and", "or", "xor", "zext", "sext", "uitofp")


def _path(last: _Lead) -> list[Instruction]:
    path = [last]
    while path[-1].before:
        path.append(path[-1].before)
    return [lead.value for lead in reversed(path)]
