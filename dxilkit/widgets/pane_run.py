"""A run as the explorer's page: pictures whose pixels can be picked, and findings that lead to their step."""

from typing import Any

from dxilkit.common.text import visible
from dxilkit.errors import DxilError
from dxilkit.execution.findings import Finding
from dxilkit.execution.grid import Thread
from dxilkit.execution.recording import last_writer
from dxilkit.views.html import Html, badge, escape, muted, prose, tag
from dxilkit.views.run.exhibits import exhibits_of
from dxilkit.views.run.page import made_up_html, occurrence_text, size_text, thread_text, verdict
from dxilkit.views.run.pictures import Picture
from dxilkit.views.run.run import Run, results_of
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.stepping import Stepper

_MOST_FINDINGS = 100


class RunPage:
    def __init__(self, references: CrossReferences, run: Run) -> None:
        results = results_of(run)
        self._references, self._results = references, results
        self._exhibits = exhibits_of(results)
        self.job, self.findings = results.job, results.findings or []

    def described(self) -> dict[str, Any]:
        """A picture's frame has `data-picture`, and a finding `data-run-finding`."""
        return {
            "html": str(self._html()),
            "findings": [
                {
                    "severity": "advice",
                    "text": visible(f"{finding.kind}: {finding.message}"[:300]),
                    "line": self._references.line_of(finding.instruction),
                }
                for finding in self.findings
            ],
        }

    def thread_at(self, picture: int, x: int, y: int) -> int:
        """An output's pixel is its own thread, and a texel has the one that wrote it last."""
        exhibit = self._exhibits[picture]
        assert isinstance(exhibit, Picture)
        if self._is_output(picture):
            return self.job.grid.number_of((x, y))
        writer = last_writer(self.job, exhibit.title, y * exhibit.numbers.shape[1] + x)
        if writer is None:
            raise DxilError(f"no thread wrote the texel ({x}, {y}) of {exhibit.title}")
        return writer

    def stepper(self, thread: Thread) -> Stepper:
        return Stepper(self._references, self.job, self.job.grid.number_of(thread))

    def thread_described(self, stepper: Stepper) -> dict[str, Any]:
        """`pixels` has the picture, x and y of each output that shows the thread."""
        grid = self.job.grid
        y, x = divmod(stepper.thread, grid.extent[0])
        return {
            "title": thread_text(grid, stepper.thread),
            "place": str(grid.thread_of(stepper.thread)).strip("()"),
            "count": len(stepper.steps),
            "path": stepper.path(),
            "pixels": [(picture, x, y) for picture in range(len(self._exhibits)) if self._is_output(picture)],
        }

    def _is_output(self, exhibit: int) -> bool:
        return self.job.grid.stage == "ps" and exhibit < len(self._results.outputs)

    def _html(self) -> Html:
        rest = len(self.findings) - _MOST_FINDINGS
        return escape(
            [
                tag("div", muted(size_text(self.job.grid)), " ", badge(*verdict(self._results))),
                tag("div", map(self._picture, range(len(self._exhibits))), class_="dk-run-pictures"),
                map(self._finding, range(_MOST_FINDINGS), self.findings),
                muted(f"\u2026 {rest:,} more in explorer.run.findings") if rest > 0 else None,
                [each.html() for each in self._exhibits if not isinstance(each, Picture)],
                made_up_html(self._results.made_up),
            ]
        )

    def _picture(self, number: int) -> Html | None:
        picture = self._exhibits[number]
        if not isinstance(picture, Picture):
            return None
        # A sheet of slices, which has a remark, does not have its texels where they are stored.
        height, width, _ = picture.numbers.shape
        pickable = {} if picture.remark else {"data_picture": number, "data_width": width, "data_height": height}
        return tag("div", picture.html(), **pickable)

    def _finding(self, number: int, finding: Finding) -> Html:
        who = occurrence_text(finding, self.job.grid)
        words = [badge(finding.kind, "warn"), " ", prose(finding.message), " ", muted(f"({who})")]
        return tag("div", words, data_run_finding=number)
