"""What `Shader.run` returns."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dxilkit.common.phrases import first_few
from dxilkit.dxil.lookup import find_function
from dxilkit.errors import DxilError
from dxilkit.execution.grid import Thread
from dxilkit.execution.recording import BlockCounter
from dxilkit.execution.results import Results
from dxilkit.execution.values import Array
from dxilkit.loading.content import Content
from dxilkit.views.html import Html
from dxilkit.views.listings.text import PlainText
from dxilkit.views.run.exhibits import Exhibit, exhibits_of
from dxilkit.views.run.page import run_html, run_text
from dxilkit.views.run.value import ThreadValues
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from dxilkit.views.graphs.cfg import CfgView


class Run(View):
    """What a shader computed on the CPU. It shows its outputs, its findings and the inputs that were made up.

    `blocks`, `trace` and `value` run the shader again to see what they need, which gives the same results.
    """

    _styles = ("listing", "run")
    _needs_styles = False

    def __init__(self, content: Content, results: Results) -> None:
        self._content, self._results, self._job = content, results, results.job

    @property
    def resources(self) -> Mapping[str, Any]:
        """Each buffer and texture after the run, by name or slot: an array like the one bound, or a list for mips."""
        return self._results.resources

    @property
    def counters(self) -> Mapping[str, int]:
        """The hidden counter of each buffer that has one, after the run."""
        return self._results.counters

    @property
    def outputs(self) -> Mapping[str, Array]:
        """By semantic, in any letter case: `(n, c)` for vertices and `(h, w, c)` for pixels."""
        return self._results.outputs

    @property
    def discarded(self) -> Array:
        """True for each pixel that was discarded; its outputs are 0."""
        return self._results.discarded

    @property
    def made_up(self) -> dict[str, str]:
        """What was not given, and what stood in for it."""
        return dict(self._results.made_up)

    @cached_property
    def findings(self) -> "pd.DataFrame":
        """What went wrong on these inputs: a row for each instruction and kind, with a count and the first thread."""
        from dxilkit.tables.run import findings_table

        if self._results.findings is None:
            raise DxilError("this run was not checked, so it is not known what it would find", hint="Use check=True.")
        return findings_table(self._content, self._results.findings, self._content.shown_code.shared(PlainText).text)

    @cached_property
    def blocks(self) -> "pd.DataFrame":
        """How often each block ran, and with what share of its wave."""
        from dxilkit.tables.run import blocks_table

        return blocks_table(self._job, self._block_counts)

    def cfg(self, function: str | None = None, *, by: str = "threads") -> "CfgView":
        """The control flow graph, with blocks shaded by their "threads", "waves" or "wave_share" in `blocks`."""
        from dxilkit.views.graphs.cfg import CfgView
        from dxilkit.views.shading import Shading

        found, counts = find_function(self._content.shown_code, function), self._block_counts
        ran, size = [block for block in found.blocks if counts.waves[block]], self._job.grid.wave_size
        shares = {block.index: -(-100 * counts.threads[block] // (counts.waves[block] * size)) for block in ran}
        shadings = {
            "threads": Shading("Times that a thread ran the block", "runs", {b.index: counts.threads[b] for b in ran}),
            "waves": Shading("Times that a wave ran the block", "waves", {b.index: counts.waves[b] for b in ran}),
            "wave_share": Shading("Share of a wave that ran the block, in percent", "% of a wave", shares),
        }
        if by not in shadings:
            raise DxilError(f"blocks cannot be shaded by {by!r}", hint=f"Try {first_few(list(shadings), 3)}.")
        return CfgView(self._content.shown_code, found, shadings[by])

    def trace(self, thread: Thread = 0) -> "pd.DataFrame":
        """Each instruction that one thread ran. A thread is its number, or `(x, y)`, or `(x, y, z)`."""
        from dxilkit.views.run.trace import trace_of

        return trace_of(self._content, self._job, self._job.grid.number_of(thread))

    def value(self, name: str | int, function: str | None = None, *, occurrence: int | None = None) -> ThreadValues:
        """A value for every thread: `"%12"`, an instruction's number, or in a debug build a variable such as `"n.x"`.

        In a loop it is the last that each thread computed, or the one numbered `occurrence`, from 0.
        """
        return ThreadValues._of(self._job, name, function, occurrence)  # noqa: SLF001

    def plot(self, name: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Plot an output or a resource, by default the first that the shader writes."""
        from dxilkit.views.run.plot import plot_run

        return plot_run(self._results, name, ax)

    @cached_property
    def _block_counts(self) -> BlockCounter:
        counts = BlockCounter()
        self._job.execute(counts)
        return counts

    @cached_property
    def _exhibits(self) -> list[Exhibit]:
        return exhibits_of(self._results)

    def _html(self) -> Html:
        return run_html(self._content, self._results, self._exhibits)

    def _text(self) -> str:
        return run_text(self._content, self._results, self._exhibits)


def results_of(run: Run) -> Results:
    """The way in for dxilkit's own layers."""
    return run._results  # noqa: SLF001
