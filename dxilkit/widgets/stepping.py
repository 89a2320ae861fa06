"""One thread of a run, a step at a time."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from typing import Any

from dxilkit.common.spans import text_of
from dxilkit.common.text import visible
from dxilkit.dxil.variables import variable_names
from dxilkit.execution.job import Job
from dxilkit.execution.recording import TraceStep, trace
from dxilkit.ir.instructions import Instruction, Terminator
from dxilkit.ir.values import Argument
from dxilkit.views.html import Html, badge, code, escape, muted, shorten, tag
from dxilkit.views.listings.words import Words
from dxilkit.widgets.cross_references import CrossReferences


class Stepper:
    """Steps are numbered as the rows of `Run.trace`."""

    def __init__(self, references: CrossReferences, job: Job, thread: int) -> None:
        self._references, self.thread = references, thread
        self.steps = trace(job, thread)
        self._times: dict[Instruction, list[int]] = {}
        for number, step in enumerate(self.steps):
            self._times.setdefault(step.instruction, []).append(number)

    def times_of(self, instruction: Instruction | None) -> list[int]:
        """The steps at which it ran."""
        return self._times.get(instruction, []) if instruction else []

    def nearest(self, instruction: Instruction | None, step: int) -> int | None:
        """The last time that it ran up to that step, or else the first; None if it never did."""
        times = self.times_of(instruction)
        return times[max(bisect_right(times, step) - 1, 0)] if times else None

    def path(self) -> dict[str, dict[str, Any]]:
        """By function number: how often each block was entered, and the edges that were taken."""
        found: dict[str, dict[str, Any]] = {}

        def of(instruction: Instruction) -> dict[str, Any]:
            number = self._references.function_numbers[instruction.block.function]
            return found.setdefault(str(number), {"visits": Counter(), "edges": []})

        for instruction, times in self._times.items():
            visits, block = of(instruction)["visits"], str(instruction.block.index)
            visits[block] = max(visits[block], len(times))
        for branch, following in set(pairwise(step.instruction for step in self.steps)):
            if isinstance(branch, Terminator) and following.block in branch.targets:
                of(branch)["edges"].append(f"{branch.block.index} {following.block.index}")
        return found

    def state_at(self, step: int) -> dict[str, Any]:
        """`values` goes by line of the listing. A line in `ahead` has not run yet, and has its first value."""
        values, ahead = {}, []
        for instruction in self._times:
            time, line = self.nearest(instruction, step) or 0, self._references.line_of(instruction)
            values[str(line)] = visible(self.steps[time].result)
            ahead += [line] if time > step else []
        times = self.times_of(self.steps[step].instruction)
        position = times.index(step)
        return {
            "step": step,
            "values": values,
            "ahead": ahead,
            "lastTime": times[position - 1] if position else None,
            "nextTime": times[position + 1] if position + 1 < len(times) else None,
            "html": str(
                self._described(self.steps[step], f"time {position + 1:,} of {len(times):,}" * (len(times) > 1))
            ),
        }

    def _described(self, step: TraceStep, repeat: str) -> Html:
        shown = self._references.content.shown_code
        words, names = shown.shared(Words), shown.shared(variable_names)

        def held(value: Instruction | Argument, text: str) -> list[object]:
            name = shorten(names[value][0] if names.get(value) else text_of(words.value(value)), 30)
            return [code([tag("span", name, class_="dk-t-value"), " = ", shorten(text, 80)]), "\u2002"]

        operands = dict(zip(step.instruction.operands, step.operands, strict=False))
        used = [held(value, text) for value, text in operands.items() if isinstance(value, Instruction | Argument)]
        return escape(
            [
                [badge("helper lane", "info"), " "] if step.is_helper else None,
                tag("b", held(step.instruction, step.result)) if step.result else None,
                [muted("from " if step.result else "with "), used] if used else None,
                badge(repeat) if repeat else None,
            ]
        )
