"""What `Diff.run` returns."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dxilkit.common.phrases import counted, first_few
from dxilkit.errors import DxilError
from dxilkit.execution.differences import Comparer, Difference
from dxilkit.execution.launch import Options
from dxilkit.execution.plan import Plan
from dxilkit.execution.twins import BORROWED, share_out, stand_ins_from
from dxilkit.loading.content import Content
from dxilkit.views.html import Html, badge, code, escape, heading, muted, note, table, tag
from dxilkit.views.run.exhibits import exhibits_of
from dxilkit.views.run.page import discards_all, made_up_html, size_text, thread_text
from dxilkit.views.run.pictures import Picture
from dxilkit.views.run.run import Run, results_of
from dxilkit.views.run.starting import start_run
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_ONLY_THESE = "Other inputs may still tell them apart."


class RunDiff(View):
    """Two shaders run on the same inputs. It shows the first element and thread that differ, in each output."""

    _styles = ("run",)
    _needs_styles = False

    def __init__(
        self,
        contents: Sequence[Content],
        names: Sequence[str],
        bindings: Mapping[str, object] | None,
        options: Options,
        tolerances: tuple[float, float],
    ) -> None:
        first, second = (content.shown_code.shared(Plan) for content in contents)
        if first.entry.stage != second.entry.stage:
            raise DxilError(f"the {first.entry.title} and the {second.entry.title} cannot run on the same inputs")
        own, other = share_out(first, second, bindings or {}, options)
        self._names, self._tolerances = names, tolerances
        self._a = start_run(contents[0], *own)
        stand_ins = stand_ins_from(results_of(self._a), second)
        self._b = start_run(contents[1], *other, stand_ins)
        self._results = results_of(self._a), results_of(self._b)
        self._differences = list(Comparer(*self._results, *tolerances).differences())

    @property
    def a(self) -> Run:
        """The run of the first shader."""
        return self._a

    @property
    def b(self) -> Run:
        """The run of the second shader."""
        return self._b

    @property
    def same(self) -> bool:
        """True if they wrote the same on these inputs, which says nothing of others."""
        return not self._differences

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """One row for each output or resource that differs, with its first element that does."""
        from dxilkit.tables.run import differences_table

        return differences_table(self._differences)

    @property
    def _verdict(self) -> str:
        within = " within the tolerance" if any(self._tolerances) else ""
        if self.same and not any(map(exhibits_of, self._results)):
            return "neither writes anything to compare"
        if self.same and all(map(discards_all, self._results)):
            return "both discard every pixel of these inputs"
        return f"the same on these inputs{within}" if self.same else "they differ"

    @property
    def _made_up(self) -> dict[str, str]:
        return self._a.made_up | {key: about for key, about in self._b.made_up.items() if about != BORROWED}

    def _cells(self, difference: Difference) -> list[str]:
        thread = "" if difference.thread is None else thread_text(self._results[0].job.grid, difference.thread)
        count = counted(difference.elements, "element") if difference.mask is not None or difference.element else ""
        return [difference.element or difference.output, thread, difference.a, difference.b, count]

    def _pictures(self) -> list[Picture]:
        first = next((each for each in self._differences if each.mask is not None and each.mask.ndim == 2), None)
        if first is None or first.mask is None:
            return []
        pictures = []
        for name, results in zip(self._names, self._results, strict=True):
            shown = [each for each in exhibits_of(results) if isinstance(each, Picture)]
            for picture in [each for each in shown if each.title == first.output] or shown[:1]:
                picture.remark = name
                pictures.append(picture)
        return [
            *pictures,
            Picture(first.output, first.mask[..., None].astype(np.uint8), remark="white where they differ"),
        ]

    def _html(self) -> Html:
        rows = [
            [code(first), who, code(a), code(b), count]
            for first, who, a, b, count in map(self._cells, self._differences)
        ]
        size = muted(size_text(self._results[0].job.grid))
        return escape(
            [
                heading(
                    "Runs of {} and {}".format(*self._names),
                    " ",
                    size,
                    " ",
                    badge(self._verdict, "info" if self.same else "bad"),
                ),
                table(["first difference", "written by", *self._names, "in all"], rows) if rows else note(_ONLY_THESE),
                tag("div", [picture.html() for picture in self._pictures()], class_="dk-run-pictures"),
                made_up_html(self._made_up),
            ]
        )

    def _text(self) -> str:
        lines = [f"Runs of {self._names[0]} and {self._names[1]}: {self._verdict}"]
        for first, who, a, b, count in map(self._cells, self._differences):
            details = ", ".join(filter(None, (who, count and f"{count} in all")))
            lines.append(f"{first}: {a} against {b}" + (f" ({details})" if details else ""))
        if self.same:
            lines.append(_ONLY_THESE)
        if self._made_up:
            lines.append(f"Made up: {first_few(list(self._made_up), 16)}")
        return "\n".join(lines)
