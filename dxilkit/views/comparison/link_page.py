"""A link: its problems, then each stage's outputs beside the next one's inputs."""

from itertools import groupby

from dxilkit.common.phrases import counted, first_few
from dxilkit.common.text import visible
from dxilkit.comparison.link.connections import GENERATED, LINKED, MISSING, UNUSED, Connection, Slot
from dxilkit.comparison.link.libraries import GLOBAL, LOCAL, Roots
from dxilkit.comparison.link.pipeline import Pipeline
from dxilkit.comparison.link.problem import Problem
from dxilkit.comparison.link.state_object import StateObject
from dxilkit.container.root_signature import RootSignature
from dxilkit.loading.content import Content
from dxilkit.tables.subobjects import subobject_fields
from dxilkit.views.comparison.diff_page import layouts_html
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, note, prose, shorten, table, tag
from dxilkit.views.resources import resources_html

_OPEN_PROBLEMS = 4
_MOST_PROBLEMS = 40
_OPEN_ROWS = 16
_STATUSES = {
    LINKED: ("\u2192", "good"),
    GENERATED: ("from the system", "plain"),
    UNUSED: ("not taken", "plain"),
    MISSING: ("missing", "bad"),
}


def link_text(pipeline: Pipeline) -> str:
    problems = pipeline.problems
    lines = [f"{_title(pipeline)}: {_verdict(pipeline)[0]}"]
    lines += [f"{each.severity}: {each.message} [{each.rule}]\n    {each.hint}" for each in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"and {len(problems) - _MOST_PROBLEMS:,} more")
    lines += [f"not checked: {reason}" for reason in pipeline.not_checked]
    return visible("\n".join(lines))


def link_html(pipeline: Pipeline) -> Html:
    joints = [_joint(list(own)) for _, own in groupby(pipeline.connections, key=lambda connection: connection[:3])]
    layouts = [
        fold(
            ["Layouts of ", code(shorten(slot.problem.subject, 60))],
            layouts_html([(content.profile[0] or "", content, buffer) for content, buffer in slot.sides], slot.fields),
            is_open=not position,
        )
        for position, slot in enumerate(pipeline.slots[:_OPEN_PROBLEMS])
    ]
    if pipeline.state:
        bindings = _state_object(pipeline.state, pipeline.root)
    else:
        bindings = _supplies(pipeline.shaders, pipeline.root) if pipeline.root else []
    title = heading(_title(pipeline), badge(*_verdict(pipeline)))
    not_checked = [tag("div", muted(f"Not checked: {shorten(reason, 400)}.")) for reason in pipeline.not_checked]
    return escape([title, _problems(pipeline.problems), not_checked, joints, layouts, bindings])


def _title(pipeline: Pipeline) -> str:
    if pipeline.state:
        shaders = first_few([shorten(content.name, 40) or "lib" for content in pipeline.shaders], 3)
    else:
        shaders = " \u2192 ".join(content.profile[0] or "" for content in pipeline.shaders)
    return f"{shaders} with a root signature" if pipeline.root else shaders


def _problems(problems: list[Problem]) -> Html:
    first_with_hint = {problem.hint: problem for problem in reversed(problems)}
    notes = [
        note(
            prose(shorten(problem.message, 400)),
            " ",
            muted(problem.rule),
            tag("div", muted(prose(problem.hint))) if first_with_hint[problem.hint] is problem else None,
            tone="bad" if problem.severity == "error" else "warn",
        )
        for problem in problems[:_MOST_PROBLEMS]
    ]
    rest = len(problems) - _OPEN_PROBLEMS
    more = fold(muted(f"{rest:,} more"), notes[_OPEN_PROBLEMS:]) if rest > 0 else None
    return escape([notes[:_OPEN_PROBLEMS], more])


def _state_object(state: StateObject, root: RootSignature | None) -> list[Html]:
    roots = Roots(state, root)
    shaders = [
        (
            code(shorten(export.name, 40)),
            export.entry.stage,
            first_few([part.code.program.label_of(each) for part in export.parts for each in part.resources], 4),
            *(", ".join(name or "the one given" for name in roots.of(export, kind)) for kind in (GLOBAL, LOCAL)),
        )
        for export in state.exports
    ]
    subobjects = [
        (
            code(shorten(each.name, 40)),
            each.kind.label,
            muted(shorten(", ".join(f"{name}={value}" for name, value in subobject_fields(each).items()), 200)),
        )
        for each in state.subobjects
    ]
    header = ("shader", "stage", "binds", "global root signature", "local root signature")
    folds = [fold("Shaders", table(header, shaders, _OPEN_ROWS), is_open=True)]
    if subobjects:
        folds.append(fold("Subobjects", table((), subobjects, _OPEN_ROWS, "the subobjects table"), is_open=True))
    return folds


def _supplies(shaders: list[Content], root: RootSignature) -> list[Html]:
    return [
        fold(
            f"Bindings of the {content.profile[0]}",
            resources_html(content, _OPEN_ROWS, root),
            is_open=len(shaders) == 1,
        )
        for content in shaders
    ]


def _verdict(pipeline: Pipeline) -> tuple[str, str]:
    if pipeline.failures:
        return counted(pipeline.failures, "mismatch", "mismatches"), "bad"
    return "they fit, as far as checked" if pipeline.not_checked else "they fit", "good"


def _joint(connections: list[Connection]) -> Html:
    producer, consumer, signature = connections[0][:3]
    is_long = len(connections) > _OPEN_ROWS
    rows = [
        (code(shorten(each.slot.label, 40)), _slot(each.output), _status(each.status), _slot(each.input))
        for each in (sorted(connections, key=lambda each: not each.problem) if is_long else connections)
    ]
    body = table(("semantic", f"{producer} output", "", f"{consumer} input"), rows, _OPEN_ROWS, "the connections table")
    return fold([f"{producer} \u2192 {consumer} ", muted(f"{signature} data")], body, is_open=True)


def _status(status: str) -> Html:
    return tag("div", badge(*_STATUSES.get(status, (f"other {status}", "bad"))), style="text-align:center")


def _slot(slot: Slot | None) -> Html | None:
    if slot is None:
        return None
    lanes = [tag("i", letter, class_="dk-taken" if letter in slot.mask else None) for letter in "xyzw"]
    place = muted("unpacked ") if slot.register is None else [code(f"{slot.register:>2} "), lanes, " "]
    return tag("span", place, muted(slot.type), class_="dk-lanes")
