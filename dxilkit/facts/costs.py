"""What a shader costs, as counts on its DXIL. They are not a GPU's cycles or registers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.operations import operation_of
from dxilkit.facts.dependences import is_branch
from dxilkit.facts.levels import Level
from dxilkit.facts.liveness import Liveness
from dxilkit.facts.scope import Scope
from dxilkit.facts.uniformity import Uniformity
from dxilkit.ir.instructions import Alloca, Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import AddressSpace

CAVEAT = "Counts on DXIL, not a GPU's cycles or registers."


class Cost(NamedTuple):
    """Each instruction counts once, however often it runs. The last two are None where the code is damaged."""

    instructions: int
    samples: int
    groupshared_bytes: int
    scratch_bytes: int
    peak_live: int | None
    divergent_branches: int | None


class _Own(NamedTuple):
    """Of one function without its callees."""

    instructions: int
    samples: int
    local_bytes: int
    divergent_branches: int | None


class Costs:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._scope = code.shared(Scope)
        self._peaks = _Peaks(code)
        self._own: dict[Function, _Own] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        """Those whose code is here, unlike in a reflection file."""
        return [each for each in self._code.program.entries if each.function and not each.function.is_declaration]

    def of_entry(self, entry: Entry) -> Cost:
        """With all that it calls, and a hull shader's patch constant function."""
        return self._of_roots([each for each in (entry.function, entry.hull.patch_constant_function) if each])

    @cached_property
    def total(self) -> Cost:
        """Of the whole module. In a library the counts add up, and bytes and live values are the most of any entry."""
        whole = self._of_roots(self._code.module.definitions)
        parts = [self.of_entry(entry) for entry in self.entries]
        if not parts:
            return whole
        return whole._replace(
            groupshared_bytes=max(part.groupshared_bytes for part in parts),
            scratch_bytes=max(part.scratch_bytes for part in parts),
        )

    def is_divergent(self, instruction: Instruction) -> bool:
        """Whether this is a branch at which the threads of one wave may part."""
        is_judged = is_branch(instruction) and instruction.block.function in self._scope.intact
        return is_judged and self._code.shared(Uniformity).of(instruction) > Level.WAVE

    def local_bytes(self, instruction: Instruction) -> int:
        if not isinstance(instruction, Alloca):
            return 0
        count = int_value(instruction.operands[0]) if instruction.operands else None
        return self._code.sizes.size(instruction.allocated_type) * (1 if count is None else count)

    def _of_roots(self, roots: Sequence[Function]) -> Cost:
        functions = [each for each in self._code.call_graph.reachable(*roots) if not each.is_declaration]
        own = [self._of_function(function) for function in functions]
        variables = {variable for function in functions for variable in self._variables.get(function, ())}
        peaks = [self._peaks.of(root) for root in roots if not root.is_declaration]
        branches = [each.divergent_branches for each in own]
        return Cost(
            sum(each.instructions for each in own),
            sum(each.samples for each in own),
            self._bytes(variables, AddressSpace.GroupShared),
            self._bytes(variables, AddressSpace.Default) + sum(each.local_bytes for each in own),
            None if None in peaks else max(filter(None, peaks), default=0),
            None if None in branches else sum(filter(None, branches)),
        )

    def _of_function(self, function: Function) -> _Own:
        if function not in self._own:
            by_opcode = self._code.inventories[function].by_opcode
            calls, branches = by_opcode.get("call", []), [*by_opcode.get("br", ()), *by_opcode.get("switch", ())]
            self._own[function] = _Own(
                len(function.instructions) - sum(map(is_debug_call, calls)),
                sum(map(is_sample, calls)),
                sum(map(self.local_bytes, by_opcode.get("alloca", ()))),
                sum(map(self.is_divergent, branches)) if function in self._scope.intact else None,
            )
        return self._own[function]

    def _bytes(self, variables: Iterable[GlobalVariable], space: AddressSpace) -> int:
        return sum(self._code.sizes.size(each.value_type) for each in variables if each.type.address_space == space)

    @cached_property
    def _variables(self) -> dict[Function, list[GlobalVariable]]:
        """The groupshared and static variables that each function uses. Constant tables and resources are neither."""
        found: dict[Function, list[GlobalVariable]] = {}
        for variable in self._code.module.globals:
            is_static = variable.initializer is not None and not variable.is_constant
            if is_static or variable.type.address_space == AddressSpace.GroupShared:
                for function in {user.block.function for user in self._code.uses.instructions_reaching(variable)}:
                    found.setdefault(function, []).append(variable)
        return found


class _Peaks(Analysis[Function, int | None]):
    """The most live values in a function. During a call, the caller's add to the callee's."""

    def __init__(self, code: Code) -> None:
        super().__init__()
        self._code = code

    def inputs(self, node: Function) -> Sequence[Function]:
        return [callee for callee in self._code.call_graph.callees[node] if not callee.is_declaration]

    def transfer(self, node: Function, inputs: Sequence[Function]) -> int | None:
        counts = self._code.shared(Liveness).of(node)
        # Recursion, whose callee is not known yet, has no bound.
        if counts is None or any(self.known.get(callee) is None for callee in inputs):
            return None
        calls = self._code.inventories[node].by_opcode.get("call", ()) if inputs else ()
        callees = ((call, self._code.shared(Scope).callee_of(call)) for call in calls)
        return max(counts + [counts[call.index] + (self.known[callee] or 0) for call, callee in callees if callee])


def is_sample(instruction: Instruction) -> bool:
    """Gathers count, and loads do not."""
    operation = operation_of(instruction)
    return operation is not None and "sample" in operation.flags


def total_cost(code: Code) -> Cost:
    return code.shared(Costs).total
