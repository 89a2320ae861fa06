"""Evidence that an index leaves its array, or an argument the domain of its function."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Triple
from dxilkit.dxil.operations import operation_name
from dxilkit.facts.addresses import address_of
from dxilkit.facts.arithmetic import Range, arguments_of, computed, is_number, limited, range_of_constant
from dxilkit.facts.dependences import Dependences
from dxilkit.facts.extremes import Extremes, Witness
from dxilkit.facts.group_walk import GroupWalk, is_computable
from dxilkit.facts.guards import Guards
from dxilkit.facts.intervals import Interval, wrapped
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.relations import Relations, are_related
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import Alloca, BasicBlock, Call, Instruction, MemoryAccess
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.types import IntType
from dxilkit.ir.values import Value
from dxilkit.spec.enums import AddressSpace

# Direct3D makes these give a number for NaN.
_ABSORB_NAN = ("Saturate", "FMin", "FMax")
_MOST_NEARBY_VALUES = 5
_TEST_FOR_NAN = ("IsNaN", "IsFinite")


class Overrun(NamedTuple):
    """The index `value` is `number` in `thread`, or else as `witness` says."""

    access: Instruction
    root: Value
    value: Instruction
    length: int
    number: int = 0
    thread: int | None = None
    witness: Witness | None = None


def overruns(code: Code, function: Function, addresses: list[Instruction]) -> Iterator[Overrun]:
    """Of the arrays into which these `getelementptr` instructions of one function point."""
    if function not in code.shared(Scope).intact:
        return
    groups, relations = code.shared(Scope).groups(function), code.shared(Relations)
    suspects = list(_subscripts(code, addresses))
    walkable = {each for each in suspects if groups and is_computable(each.value)}
    to_walk = [each for each in suspects if each in walkable and _range_passes_an_end(code, each)]
    shown, unsettled = _by_walking(code, function, max(groups), to_walk) if to_walk else ({}, set())
    for suspect in suspects:
        is_open = suspect in unsettled or suspect not in walkable
        found = shown.get(suspect) or (_by_extremes(code, suspect) if is_open else None)
        if found is None:
            continue
        if found.access.opcode != "load" or not relations.is_dropped(found.access, relations.origins(found.value)):
            yield found


def _subscripts(code: Code, addresses: list[Instruction]) -> Iterator[Overrun]:
    for pointer in addresses:
        address = address_of(code, pointer)
        if address is None or not _is_array_of_the_shader(address.root):
            continue
        for access in (each for each in code.uses.of(pointer) if isinstance(each, MemoryAccess)):
            for value, _, length in address.subscripts:
                if length is not None and isinstance(value, Instruction) and is_number(value.type):
                    yield Overrun(access, address.root, value, length)


def _range_passes_an_end(code: Code, suspect: Overrun) -> bool:
    found = code.shared(Ranges).at(suspect.value, suspect.access.block)
    return found is not None and (found.low < 0 or found.high >= suspect.length)


def _is_array_of_the_shader(root: Value) -> bool:
    if isinstance(root, GlobalVariable):
        return root.initializer is not None or root.type.address_space == AddressSpace.GroupShared
    return isinstance(root, Alloca)


def _by_walking(
    code: Code, function: Function, group: Triple, suspects: list[Overrun]
) -> tuple[dict[Overrun, Overrun], set[Overrun]]:
    """What the threads of a group show, and the suspects of which they did not show every index."""
    by_access: dict[Instruction, list[Overrun]] = {}
    for suspect in suspects:
        by_access.setdefault(suspect.access, []).append(suspect)
    walk = GroupWalk(
        code, function, group, {access: [each.value for each in found] for access, found in by_access.items()}
    )
    shown: dict[Overrun, Overrun] = {}
    unsettled, skipped_rounds = set(), False
    for visit in walk:
        if visit is None:
            skipped_rounds = True
            continue
        for suspect in by_access[visit.instruction]:
            numbers = walk.numbers(suspect.value, visit.threads)
            if None in numbers:
                unsettled.add(suspect)
            elif max(cast(list[int], numbers)) < suspect.length:
                continue
            for thread, number in zip(visit.threads, numbers, strict=True):
                if number is not None and number >= suspect.length:
                    signed = wrapped(number, number, cast(IntType, suspect.value.type).bits).low
                    shown.setdefault(suspect, suspect._replace(number=signed, thread=thread))
                    break
    shown = {suspect: found for suspect, found in shown.items() if not _may_be_guarded(code, suspect, walk.undecided)}
    flow = code.control_flow(function)
    unfinished = {each for each in suspects if skipped_rounds and flow.loop_depth(each.access.block.index)}
    return shown, unsettled | unfinished if walk.is_complete else set(suspects)


def _may_be_guarded(code: Code, suspect: Overrun, undecided: set[Instruction]) -> bool:
    """By a test that the walk could not decide: of a branch over the access, or of the exit from a loop around it."""
    relations, block = code.shared(Relations), suspect.access.block
    branches = relations.branches_over(block)
    if branches is None:
        return True
    regions = code.shared(Dependences).regions(block.function)
    loop = regions.flow.innermost_loop[block.index]
    tests: list[Instruction] = [*branches]
    while loop:
        tests += [block.function.blocks[source].instructions[-1] for source, _ in regions.exits(loop)]
        loop = loop.parent
    tested = relations.origins_of_all(each.operands[0] for each in tests if each in undecided)
    return are_related(tested, relations.origins(suspect.value))


def _witness(code: Code, value: Value, block: BasicBlock, low: float, high: float) -> Witness | None:
    """One without inputs says that the whole range lies outside."""
    if witness := code.shared(Extremes).witness(value, block, low, high):
        return witness
    found = _nearby_range(code, value, block)
    if found is None or not (found.high < low or found.low > high):
        return None
    # An interval of integers may wrap round into the array again.
    return None if isinstance(found, Interval) and found.unsigned[0] <= high else Witness(found, [])


def _nearby_range(code: Code, value: Value, block: BasicBlock) -> Range | None:
    """From the last few instructions and the tests against constants alone, which costs next to nothing."""
    limits = code.shared(Guards).of(block).limits
    order = [value]
    for each in order:
        if isinstance(each, Instruction) and len(order) < _MOST_NEARBY_VALUES:
            order += arguments_of(each) or ()
    known: dict[Value, Range] = {}
    for each in reversed(order) if is_number(value.type) else ():
        found: Range | None = range_of_constant(each)
        arguments = arguments_of(each) if isinstance(each, Instruction) else None
        if isinstance(each, Instruction) and arguments and all(argument in known for argument in arguments):
            found = computed(each, known)
        for predicate, other in limits.get(each, ()):
            found = found and limited(found, predicate, range_of_constant(other))
        if found is None:
            return None
        known[each] = found
    return known.get(value)


def _by_extremes(code: Code, suspect: Overrun) -> Overrun | None:
    witness = _witness(code, suspect.value, suspect.access.block, 0, suspect.length - 1)
    if witness is None:
        return None
    number = int(witness.result.high if witness.result.high < 0 else witness.result.low)
    # A field of four bits that holds one of nine indices has to be masked with 15.
    is_masked = any(value.opcode in ("and", "lshr") for value, _, _ in witness.inputs)
    if is_masked and 0 < number < 1 << (suspect.length - 1).bit_length():
        return None
    return suspect._replace(number=number, witness=witness)


def outside_domain(code: Code, call: Call, low: float, high: float) -> Witness | None:
    """For an operation on one float, unless the code deals with the NaN."""
    argument = call.operands[1]
    if call.block.function not in code.shared(Scope).intact:
        return None
    witness = _witness(code, argument, call.block, low, high)
    if witness is None or any(operation_name(user) in _TEST_FOR_NAN for user in code.uses.of(call)):
        return None
    relations = code.shared(Relations)
    return None if relations.is_dropped(call, relations.origins(argument), _ABSORB_NAN) else witness
