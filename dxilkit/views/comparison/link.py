"""Whether some shaders and a root signature fit one pipeline."""

import warnings
from functools import cached_property

import pandas as pd

from dxilkit.comparison.link.connections import Slot
from dxilkit.comparison.link.pipeline import Pipeline
from dxilkit.comparison.link.problem import Problem
from dxilkit.errors import DxilWarning
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.views.comparison.link_page import link_html, link_text
from dxilkit.views.html import Html
from dxilkit.views.view import View

_FINDINGS = dict.fromkeys(Problem._fields, TEXT)
_CONNECTIONS = {
    **dict.fromkeys(("producer", "consumer", "signature", "semantic"), TEXT),
    "semantic_index": INTEGER,
    "status": TEXT,
    **{
        f"{side}_{name}": dtype
        for side in ("output", "input")
        for name, dtype in (("register", OPTIONAL_INTEGER), ("mask", TEXT), ("type", TEXT))
    },
}


class Link(View):
    """It shows each stage's outputs beside the next one's inputs, with the mismatches marked."""

    _styles = ("cbuffer", "comparison")

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    @property
    def ok(self) -> bool:
        """True if nothing is mismatched. Advice counts only if `fail_on` names it."""
        return not self._pipeline.failures

    @cached_property
    def findings(self) -> pd.DataFrame:
        """One row for each mismatch or piece of advice."""
        return from_rows(_FINDINGS, self._pipeline.problems)

    @cached_property
    def connections(self) -> pd.DataFrame:
        """One row for each semantic between two stages, with its place and type on both sides."""
        rows = [
            (*each[:3], each.slot.semantic, each.slot.index_, each.status, *_side(each.output), *_side(each.input))
            for each in self._pipeline.connections
        ]
        return from_rows(_CONNECTIONS, rows)

    @property
    def not_checked(self) -> list[str]:
        """What `ok` does not cover for want of an input, each with the reason."""
        return list(self._pipeline.not_checked)

    def __bool__(self) -> bool:
        if not self.ok:
            warnings.warn(
                "a Link is true even when it failed, as this one did: test its `ok`", DxilWarning, stacklevel=2
            )
        return True

    def _html(self) -> Html:
        return link_html(self._pipeline)

    def _text(self) -> str:
        return link_text(self._pipeline)


def _side(slot: Slot | None) -> tuple[int | None, str | None, str | None]:
    return (slot.register, slot.mask, slot.type) if slot else (None, None, None)
