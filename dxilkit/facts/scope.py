"""Which functions can be analysed, and how the threads that run them are launched."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Entry, Triple
from dxilkit.ir.instructions import Call, Instruction, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.values import Argument
from dxilkit.spec.enums import NodeLaunchType

_SMALLEST_WAVE, USUAL_WAVE = 4, 32


class Launch(NamedTuple):
    """`stage` is "lib" for a caller in another library. `group` is None where threads form no groups."""

    stage: str
    group: Triple | None = None
    # The least that the entry point asks for, if it does.
    wave_size: int = 0

    @property
    def smallest_wave(self) -> int:
        return self.wave_size or _SMALLEST_WAVE

    @property
    def threads(self) -> int:
        """In a group."""
        return math.prod(self.group) if self.group else 1


class Scope(Analysis[Function, frozenset[Launch]]):
    """`of(function)` has a launch for each kind of entry point that reaches it."""

    def __init__(self, code: Code) -> None:
        super().__init__()
        self._code = code
        damaged = {fault.place.function for fault in code.module.damage()}
        definitions = [] if None in damaged else code.module.definitions
        # Nothing is stated about a damaged function, whose operands may be missing or of any type.
        self.intact = dict.fromkeys(each for each in definitions if each.name not in damaged and _has_exits(each))

    def inputs(self, node: Function) -> Sequence[Function]:
        return list(self._code.call_graph.callers.get(node, ()))

    def transfer(self, node: Function, inputs: Sequence[Function]) -> frozenset[Launch]:
        program = self._code.program
        own = [Launch("lib")] if self.has_unknown_callers(node) else []
        own += [Launch("hs")] if program.hull_entries_of(node) else []
        own += [_launch_of(entry)] if (entry := program.entry_of(node)) else []
        return frozenset(own).union(*(self.known.get(caller, ()) for caller in inputs))

    def has_unknown_callers(self, function: Function) -> bool:
        program, callers = self._code.program, self._code.call_graph.callers.get(function, {})
        if program.entry_of(function) or program.hull_entries_of(function):
            return False
        is_exported = program.is_library and function.linkage != "internal"
        return is_exported or not callers or any(caller not in self.intact for caller in callers)

    def groups(self, function: Function) -> list[Triple]:
        """The sizes of the thread groups that run it; none unless every caller is known to have one."""
        groups = [launch.group for launch in self.of(function) if launch.group]
        return groups if len(groups) == len(self.of(function)) else []

    def calls_to(self, function: Function) -> list[Call]:
        return [call for call in self._code.index.by_callee.get(function, ()) if call.block.function in self.intact]

    def callee_of(self, instruction: Instruction) -> Function | None:
        """The function that this calls, if its body is here."""
        callee = instruction.callee if isinstance(instruction, Call) else None
        return callee if isinstance(callee, Function) and callee in self.intact else None

    def function_of(self, argument: Argument) -> Function:
        return self._owners[argument]

    @cached_property
    def _owners(self) -> dict[Argument, Function]:
        return {argument: function for function in self._code.module.functions for argument in function.arguments}


def _has_exits(function: Function) -> bool:
    ends = [block.instructions[-1] if block.instructions else None for block in function.blocks]
    return bool(ends) and all(isinstance(end, Terminator) for end in ends)


def _launch_of(entry: Entry) -> Launch:
    has_group = all(entry.thread_group) and entry.node.launch != NodeLaunchType.Thread
    return Launch(entry.stage, entry.thread_group if has_group else None, entry.wave_size.minimum)
