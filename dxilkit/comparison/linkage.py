"""`link`: whether some shaders and a root signature fit one pipeline."""

from functools import cached_property
from itertools import pairwise

import pandas as pd

from dxilkit.comparison import pipeline
from dxilkit.comparison.connections import MISSING, Connection, Slot, connect
from dxilkit.comparison.pipeline import STAGE_ORDER, Problem
from dxilkit.comparison.views.linkage import linkage_html, linkage_text, supplies_html
from dxilkit.container.root_signature import RootSignature
from dxilkit.content import Content
from dxilkit.errors import DxilError
from dxilkit.loading.source import Source
from dxilkit.opening import as_shader
from dxilkit.shader import Shader
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.tables.root_signature import root_signatures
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


def link(*shaders: Shader | Source, root_signature: Shader | Source | None = None) -> "Link":
    """Check that stages fit together. They may come in any order.

    `root_signature` is a container that has one; without it, one that a stage embeds is used. With it, a
    single shader of any kind is enough.
    """
    contents = [as_shader(shader)._content for shader in shaders]
    carriers = [as_shader(root_signature)._content] if root_signature is not None else []
    separate = [each for each in contents if not each.has_code and each.container and each.container.part("RTS0")]
    stages = _in_order([content for content in contents if content not in separate])
    roots = [root_signatures(content).get("") for content in carriers + separate + stages]
    if carriers and roots[0] is None:
        raise DxilError(f"{carriers[0].name or 'the root_signature argument'} holds no root signature")
    return Link(stages, next(filter(None, roots), None))


def _in_order(shaders: list[Content]) -> list[Content]:
    if not shaders:
        raise DxilError("there is no shader to link")
    programs = [content.compiled.program for content in shaders]
    for content, program in zip(shaders, programs, strict=True):
        name = content.name or "one shader"
        if program.stage is None or program.faults:
            raise DxilError(f"{name} has no usable DXIL metadata", hint="Its validate() says why.")
        if len(shaders) > 1 and program.stage not in STAGE_ORDER:
            hint = "Such a shader links only with a root signature: link(shader, root_signature=...)."
            raise DxilError(f"{name} is a {program.stage}, which is no stage of a graphics pipeline", hint=hint)
        if sum(other.stage == program.stage for other in programs) > 1:
            raise DxilError(f"a pipeline has one {program.stage}, but several were given")
    return sorted(shaders, key=lambda content: (*STAGE_ORDER, content.profile[0]).index(content.profile[0]))


class Link(View):
    """It shows each stage's outputs beside the next one's inputs, with the mismatches marked."""

    _styles = ("cbuffer", "comparison")

    def __init__(self, shaders: list[Content], root: RootSignature | None) -> None:
        if len(shaders) == 1 and root is None:
            raise DxilError("there is nothing to link this shader with", hint="Give another stage or a root_signature.")
        self._shaders, self._root = shaders, root
        self._connections: list[Connection] = []
        problems: list[Problem] = []
        for producer, consumer in pairwise(content.compiled.program for content in shaders):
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
