"""Whether some shaders and a root signature fit one pipeline."""

from functools import cached_property
from itertools import pairwise

import pandas as pd

from dxilkit.comparison import pipeline
from dxilkit.comparison.connections import MISSING, Connection, Slot, connect
from dxilkit.comparison.pipeline import Problem
from dxilkit.container.root_signature import RootSignature
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.views.comparison.link_page import linkage_html, linkage_text, supplies_html
from dxilkit.views.html import Html, escape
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
_SAME_STRUCT = (
    "Elements are packed in the order declared: use one struct in both stages, or drop only its last members."
)


class Link(View):
    """It shows each stage's outputs beside the next one's inputs, with the mismatches marked."""

    _styles = ("cbuffer", "comparison")

    def __init__(self, shaders: list[Content], root: RootSignature | None) -> None:
        if len(shaders) == 1 and root is None:
            raise DxilError("there is nothing to link this shader with", hint="Give another stage or a root_signature.")
        self._shaders, self._root = shaders, root
        self._connections: list[Connection] = []
        problems: list[Problem] = []
        for producer, consumer in pairwise(content.runtime_code.program for content in shaders):
            problems += pipeline.stage_problems(producer.entries[0], consumer.entries[0])
            if pipeline.may_follow(producer.entries[0], consumer.entries[0]):
                self._connections += connect(producer, consumer)
        problems += [_problem(connection) for connection in self._connections if connection.problem]
        self._slots = list(pipeline.shared_slots(shaders, root))
        problems += [slot.problem for slot in self._slots]
        problems += pipeline.root_problems(root, shaders) if root else ()
        self._problems = sorted(problems, key=lambda problem: problem.severity != "error")

    @property
    def ok(self) -> bool:
        """True if nothing is mismatched. Advice does not count."""
        return all(problem.severity != "error" for problem in self._problems)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """One row for each mismatch or piece of advice."""
        return from_rows(_FINDINGS, self._problems)

    @cached_property
    def connections(self) -> pd.DataFrame:
        """One row for each semantic between two stages, with its place and type on both sides."""
        rows = [
            (*each[:3], each.slot.semantic, each.slot.index_, each.status, *_side(each.output), *_side(each.input))
            for each in self._connections
        ]
        return from_rows(_CONNECTIONS, rows)

    def _html(self) -> Html:
        body = linkage_html(self._title(), self._problems, self._connections, self._slots)
        return escape([body, supplies_html(self._shaders, self._root) if self._root else None])

    def _text(self) -> str:
        return linkage_text(self._title(), self._problems)

    def _title(self) -> str:
        stages = " \u2192 ".join(content.profile[0] or "" for content in self._shaders)
        return f"{stages} with a root signature" if self._root else stages


def _side(slot: Slot | None) -> tuple[int | None, str | None, str | None]:
    return (slot.register, slot.mask, slot.type) if slot else (None, None, None)


def _problem(connection: Connection) -> Problem:
    hints = {MISSING: "Output it, or correct its name or index.", "type": "Declare it with one type in both stages."}
    stages, hint = f"{connection.producer}, {connection.consumer}", hints.get(connection.status, _SAME_STRUCT)
    return Problem("error", "signatures", stages, connection.slot.label, connection.problem, hint)
