"""One thread's steps: a table that shows itself as a listing."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.execution.job import Job
from dxilkit.execution.recording import TraceStep, trace
from dxilkit.loading.content import Content
from dxilkit.tables.run import trace_table
from dxilkit.views.html import Html, badge, code, coloured, escape, heading, muted, styled, tag
from dxilkit.views.listings.text import PlainText
from dxilkit.views.run.page import thread_text

_FIRST_STEPS, _LAST_STEPS = 300, 60


class Trace(pd.DataFrame):
    """A DataFrame with a row for each instruction that one thread ran. What is taken from it is a plain DataFrame."""

    _metadata = ("_page",)
    _page: "_Page"

    def _repr_html_(self) -> str:
        return str(styled(self._page.html(), "listing", "run"))

    def __repr__(self) -> str:
        return self._page.text()


def trace_of(content: Content, job: Job, thread: int) -> Trace:
    steps, plain = trace(job, thread), content.shown_code.shared(PlainText)
    table = trace_table(content, steps, plain.text)
    found = Trace(table)
    found._page = _Page(f"Trace of {thread_text(job.grid, thread)}", table, steps, plain)  # noqa: SLF001
    return found


class _Page:
    def __init__(self, title: str, table: pd.DataFrame, steps: Sequence[TraceStep], plain: PlainText) -> None:
        self._title, self._table, self._steps, self._plain = title, table, steps, plain

    def _shown(self) -> Iterator[tuple[str, Any]]:
        """Each row, after what to say before it: that steps are left out, or that the line of HLSL is another."""
        table, left_out = self._table, len(self._steps) - _FIRST_STEPS - _LAST_STEPS
        shown = pd.concat([table.head(_FIRST_STEPS), table.tail(_LAST_STEPS)]) if left_out > 0 else table
        line, is_helper = "", False
        row: Any
        for row in shown.itertuples():
            remarks = []
            if left_out > 0 and row.Index == _FIRST_STEPS + left_out:
                remarks.append(f"\u2026 {counted(left_out, 'step')} left out; slice the table to see them")
            if row.is_helper and not is_helper:
                remarks.append("discarded: from here on it only helps its quad")
            here = (
                line if pd.isna(row.source_line) else f"{row.source_line}: {'' if pd.isna(row.source) else row.source}"
            )
            if here != line:
                remarks.append(here)
            line, is_helper = here, row.is_helper
            yield " \u00b7 ".join(remarks), row

    def html(self) -> Html:
        rows = []
        for remark, row in self._shown():
            if remark:
                rows.append(tag("tr", tag("td", code(remark), colspan=4), class_="dk-run-source"))
            is_wrong = any(word in row.result for word in ("NaN", "inf")) and row.result[0] in "(-Ni"
            result = badge(row.result, "bad") if is_wrong else code(row.result)
            instruction = code(coloured(self._plain.spans(self._steps[row.Index].instruction)))
            cells = muted(row.Index), instruction, muted(code(row.operands)), [result, " ", muted(row.variable)]
            rows.append(tag("tr", (tag("td", cell) for cell in cells)))
        head = tag("thead", tag("tr", (tag("th", name) for name in ("step", "instruction", "operands", "result"))))
        table = tag("div", tag("table", head, tag("tbody", rows), class_="dk-table"), class_="dk-run-trace")
        return escape([heading(self._title, " ", muted(counted(len(self._steps), "step"))), table])

    def text(self) -> str:
        lines = [f"{self._title}: {counted(len(self._steps), 'step')}"]
        for remark, row in self._shown():
            if remark:
                lines.append(f"       // {remark}")
            details = (row.operands and f"[{row.operands}]", row.result and f"-> {row.result}", row.variable)
            lines.append("  ".join(filter(None, (f"{row.Index:5}", row.text, *details))))
        return "\n".join(map(visible, lines))
