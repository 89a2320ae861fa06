"""Putting into words the birth of a NaN or an infinity, with the operands that a last replay catches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from dxilkit.dxil.operations import operation_of
from dxilkit.execution.findings import Finding, Kind
from dxilkit.execution.lanes import Lanes, as_floats
from dxilkit.execution.machine import Observer, Values
from dxilkit.execution.origins import Birth, floats_in
from dxilkit.execution.plan import Plan
from dxilkit.execution.spelling import spell
from dxilkit.execution.values import Data, at
from dxilkit.ir.instructions import Instruction, Phi
from dxilkit.ir.values import Undef, Value


class Witness(Observer):
    def __init__(self, plan: Plan, births: Mapping[tuple[Kind, Instruction], Birth]) -> None:
        self._plan, self._births = plan, births
        self._awaited: dict[Instruction, set[int]] = defaultdict(set)
        for (_, instruction), birth in births.items():
            self._awaited[instruction].add(birth.lane)
        self._seen: dict[tuple[Instruction, int], str] = {}
        self._is_certain: set[tuple[Instruction, int]] = set()

    def after_instruction(self, instruction: Instruction, lanes: Lanes, values: Values) -> None:
        for awaited in self._awaited.get(instruction, ()):
            key, found = (instruction, awaited), np.flatnonzero(lanes.positions == awaited - lanes.threads.first_lane)
            if key in self._is_certain or not len(found) or not at(lanes.mask, found[0]):
                continue
            operands = [] if isinstance(instruction, Phi) else instruction.operands
            held = [values.get(value) for value in (instruction, *operands)]
            result, *arguments = (None if each is None else at(each, found[0]) for each in held)
            if result is not None and _is_finite(instruction, result):
                continue
            # In a loop, the birth is the time that the operands were still finite.
            if all(map(_is_finite, operands, arguments)):
                self._is_certain.add(key)
            if key in self._is_certain or key not in self._seen:
                self._seen[key] = self._describe(instruction, result, arguments)

    def findings(self) -> Iterator[Finding]:
        for (kind, instruction), birth in self._births.items():
            cause = self._seen.get((instruction, birth.lane), "gives a number that is not finite")
            turned = f"becomes NaN at {self._plan.code.printer.value(birth.nan_at)} and " if birth.nan_at else ""
            yield Finding(kind, instruction, birth.count, birth.thread, f"{cause}, which {turned}reaches {birth.place}")

    def _describe(self, instruction: Instruction, result: Data, arguments: list[Data]) -> str:
        plan, operation = self._plan, operation_of(instruction)
        pairs = list(zip(instruction.operands, arguments, strict=False))[1 if operation else 0 :]
        texts = [spell(plan, value, data) for value, data in pairs if not isinstance(value, Undef)]
        what = f"{operation.name if operation else instruction.opcode}({', '.join(texts)})"
        if operation and operation.name == "LoadInput":
            what = f"the input {plan.entry.inputs.elements[arguments[1]].label}"
        if result is None or isinstance(instruction, Phi):
            return f"{what.removesuffix('()')} takes a constant that is not finite"
        shown = result if isinstance(result, tuple) else as_floats(instruction, result)
        return f"{what} gives {spell(plan, instruction, shown)}"


def _is_finite(value: Value, data: Data) -> bool:
    return all(np.isfinite(each).all() for each in floats_in(value, data))
