"""A link: its problems, then each stage's outputs beside the next one's inputs."""

from itertools import groupby

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.comparison.connections import GENERATED, LINKED, MISSING, UNUSED, Connection, Slot
from dxilkit.comparison.pipeline import Problem, SharedSlot
from dxilkit.container.root_signature import RootSignature
from dxilkit.loading.content import Content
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


def linkage_text(title: str, problems: list[Problem]) -> str:
    lines = [f"{title}: {_verdict(problems)[0]}"]
    lines += [f"{problem.severity}: {problem.message}\n    {problem.hint}" for problem in problems[:_MOST_PROBLEMS]]
    return visible("\n".join(lines))


def linkage_html(title: str, problems: list[Problem], connections: list[Connection], slots: list[SharedSlot]) -> Html:
    first_with_hint = {problem.hint: problem for problem in reversed(problems)}
    notes = [
        note(
            prose(shorten(problem.message, 400)),
            tag("div", muted(prose(problem.hint))) if first_with_hint[problem.hint] is problem else None,
            tone="bad" if problem.severity == "error" else "warn",
        )
        for problem in problems[:_MOST_PROBLEMS]
    ]
    rest = len(problems) - _OPEN_PROBLEMS
    more = fold(muted(f"{rest:,} more"), notes[_OPEN_PROBLEMS:]) if rest > 0 else None
    joints = [_joint(list(own)) for _, own in groupby(connections, key=lambda connection: connection[:3])]
    layouts = [
        fold(
            ["Layouts of ", code(shorten(slot.problem.subject, 60))],
            layouts_html([(content.profile[0] or "", content, buffer) for content, buffer in slot.sides], slot.fields),
            is_open=not position,
        )
        for position, slot in enumerate(slots[:_OPEN_PROBLEMS])
    ]
    return escape([heading(title, badge(*_verdict(problems))), notes[:_OPEN_PROBLEMS], more, joints, layouts])


def supplies_html(shaders: list[Content], root: RootSignature) -> list[Html]:
    return [
        fold(
            f"Bindings of the {content.profile[0]}",
            resources_html(content, _OPEN_ROWS, root),
            is_open=len(shaders) == 1,
        )
        for content in shaders
    ]


def _verdict(problems: list[Problem]) -> tuple[str, str]:
    errors = sum(problem.severity == "error" for problem in problems)
    return (counted(errors, "mismatch", "mismatches"), "bad") if errors else ("they fit", "good")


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
