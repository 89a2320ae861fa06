"""Which function calls which."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from dxilkit.analysis.graphs import strongly_connected
from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Function, Module


class CallGraph:
    """`callees[caller][callee]` and `callers[callee][caller]` are the first such call; declarations count."""

    def __init__(self, module: Module, calls_by_callee: Mapping[Function, Sequence[Call]]) -> None:
        self.callees: dict[Function, dict[Function, Call]] = {function: {} for function in module.functions}
        self.callers: dict[Function, dict[Function, Call]] = {function: {} for function in module.functions}
        for callee, calls in calls_by_callee.items():
            first_calls = self.callers[callee] = {call.block.function: call for call in reversed(calls)}
            for caller, call in first_calls.items():
                self.callees[caller][callee] = call

    def reachable(self, *roots: Function) -> list[Function]:
        """The roots and all that they call, directly or not."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for function in found:
            fresh = [callee for callee in self.callees[function] if callee not in seen]
            seen.update(fresh)
            found += fresh
        return found

    @cached_property
    def components(self) -> list[list[Function]]:
        """Groups of functions that call each other, callees before their callers."""
        functions = list(self.callees)
        number = {function: position for position, function in enumerate(functions)}
        graph = [[number[callee] for callee in self.callees[function]] for function in functions]
        return [[functions[position] for position in sorted(group)] for group in strongly_connected(graph)]

    @property
    def cycles(self) -> list[list[Function]]:
        return [group for group in self.components if len(group) > 1 or group[0] in self.callees[group[0]]]
