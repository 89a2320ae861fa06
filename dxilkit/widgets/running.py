"""The explorer's part that holds a run, one of its threads and a step of that."""

import re
from collections.abc import Mapping
from operator import index
from typing import TYPE_CHECKING, Any

import traitlets

from dxilkit.errors import DxilError
from dxilkit.ir.instructions import Instruction
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.linking import Linked

if TYPE_CHECKING:
    from dxilkit.execution.grid import Thread
    from dxilkit.shader import Shader
    from dxilkit.widgets.pane_run import RunPage
    from dxilkit.widgets.stepping import Stepper

_NON_FINITE = re.compile("nan|inf", re.IGNORECASE)


class WithRun(traitlets.HasTraits):
    """Stepping selects the step's instruction, and selecting an instruction goes to a step at which it ran.

    Each of the three may be set to None, which traitlets lets past their checks.
    """

    run = traitlets.Any(None, allow_none=True, help="What `shader.run()` gave, to be shown in the Run view.")
    thread = traitlets.Any(None, allow_none=True, help="The run's thread whose values show, as `Run.trace` takes it.")
    step = traitlets.Any(None, allow_none=True, help="A row of that thread's trace.")
    _run_page = traitlets.Dict().tag(sync=True)
    _thread_page = traitlets.Dict().tag(sync=True)
    _step_page = traitlets.Dict().tag(sync=True)

    _shader: "Shader"
    _references: CrossReferences
    _linked: Linked
    _page: "RunPage | None" = None
    _stepper: "Stepper | None" = None

    def select(self, **parts: str | int | None) -> None:
        raise NotImplementedError

    @traitlets.validate("run")
    def _check_run(self, proposal: Mapping[str, Any]) -> Any:
        # The executor and NumPy are imported only by an explorer that is given a run.
        from dxilkit.views.run.run import Run, results_of

        run = proposal["value"]
        if not isinstance(run, Run):
            raise TypeError(f"expected what shader.run() gives, not {type(run).__name__}")
        if results_of(run).job.plan.code is not self._references.content.shown_code:
            raise DxilError("this run is of another Shader object", hint="Use explorer.shader.run(...).")
        return run

    @traitlets.validate("thread")
    def _check_thread(self, proposal: Mapping[str, Any]) -> "Thread":
        if self._page is None:
            raise DxilError("there is no run to pick a thread of", hint="Set explorer.run = shader.run(...).")
        grid = self._page.job.grid
        return grid.thread_of(grid.number_of(proposal["value"]))

    @traitlets.validate("step")
    def _check_step(self, proposal: Mapping[str, Any]) -> int:
        if self._stepper is None:
            raise DxilError("there is no thread to step through", hint="Set explorer.thread.")
        if not 0 <= index(proposal["value"]) < len(self._stepper.steps):
            raise DxilError(f"there is no step {proposal['value']}: they go from 0 to {len(self._stepper.steps) - 1}")
        return index(proposal["value"])

    @traitlets.observe("run")
    def _show_run(self, _change: object) -> None:
        from dxilkit.widgets.pane_run import RunPage

        self.thread = None
        self._page = None if self.run is None else RunPage(self._references, self.run)
        self._run_page = self._page.described() if self._page else {}

    @traitlets.observe("thread")
    def _show_thread(self, _change: object) -> None:
        """It stays at the selected instruction if the new thread runs that too, so that threads can be compared."""
        if self._page is None or self.thread is None:
            self._stepper = None
            self.step, self._thread_page, self._step_page = None, {}, {}
            return
        self._stepper = stepper = self._page.stepper(self.thread)
        self._thread_page = self._page.thread_described(stepper)
        step = stepper.nearest(self._linked.instruction, self.step or 0) or 0
        if step == self.step:
            self._show_step()
        self.step = step

    @traitlets.observe("step")
    def _show_step(self, _change: object = None) -> None:
        if self._stepper is None or self.step is None:
            self.thread = None
        else:
            self._step_page = self._stepper.state_at(self.step)
            self._go_to(self._stepper.steps[self.step].instruction)

    @traitlets.observe("selection")
    def _follow_selection(self, _change: object) -> None:
        time = self._stepper.nearest(self._linked.instruction, self.step or 0) if self._stepper else None
        if time is not None:
            self.step = time

    def _go_to(self, instruction: Instruction) -> None:
        if instruction is not self._linked.instruction:
            self.select(function=instruction.block.function.name, instruction=instruction.index)

    def _run_requests(self) -> dict[str, Any]:
        return {
            "start_run": lambda: setattr(self, "run", self._shader.run(progress=False)),
            "step": lambda step: setattr(self, "step", step),
            "pick_thread": self._pick_thread,
            "pick_pixel": self._pick_pixel,
            "pick_run_finding": self._pick_finding,
        }

    def _pick_thread(self, text: str) -> None:
        if not re.fullmatch(r"\(?[\s,]*(?:[0-9]{1,10}(?![0-9])[\s,]*)*\)?", text.strip()):
            raise DxilError(f"{text!r} is no thread", hint="Give its number, or x, y, or x, y, z.")
        numbers = tuple(map(int, re.findall("[0-9]+", text)))
        self.thread = numbers[0] if len(numbers) == 1 else numbers or None

    def _pick_pixel(self, picture: int, x: int, y: int) -> None:
        assert self._page is not None
        self.thread = self._page.thread_at(picture, x, y)
        self._thread_page = {**self._thread_page, "pixels": [*self._thread_page["pixels"], (picture, x, y)]}

    def _pick_finding(self, number: int) -> None:
        """In a loop, a NaN or infinity is found at the first time that the instruction gave one."""
        assert self._page is not None
        finding = self._page.findings[number]
        self.thread = finding.thread
        assert self._stepper is not None
        steps, times = self._stepper.steps, self._stepper.times_of(finding.instruction)
        if times:
            self.step = next((time for time in times if _NON_FINITE.search(steps[time].result)), times[0])
        self._go_to(finding.instruction)
