"""A run's page: what it wrote, what it found and what was made up."""

from collections.abc import Sequence
from typing import get_args

from dxilkit.common.phrases import counted, first_few
from dxilkit.execution.findings import Finding, Kind
from dxilkit.execution.grid import Grid
from dxilkit.execution.results import Results
from dxilkit.loading.content import Content
from dxilkit.views.html import Html, badge, code, coloured, escape, fold, heading, muted, note, shorten, table, tag
from dxilkit.views.listings.text import PlainText
from dxilkit.views.run.exhibits import Exhibit
from dxilkit.views.run.pictures import Picture

_MOST_FINDINGS = 8
_NOTHING_WRITTEN = "It writes no output and no resource."


def size_text(grid: Grid) -> str:
    if grid.stage == "cs":
        groups, group = (
            " \u00d7 ".join(map(str, sizes)).removesuffix(" \u00d7 1").removesuffix(" \u00d7 1")
            for sizes in (grid.groups, grid.group)
        )
        size = f"{groups} {'group' if groups == '1' else 'groups'} of {group}"
    elif grid.stage == "ps":
        size = f"{grid.extent[0]} \u00d7 {grid.extent[1]} pixels"
    else:
        size = counted(grid.thread_count, "vertex", "vertices")
    return f"{size}, waves of {grid.wave_size}"


def _title(content: Content, results: Results) -> str:
    return f"Run of {content.name or results.job.plan.entry.title}"


def discards_all(results: Results) -> bool:
    return results.job.grid.stage == "ps" and bool(results.discarded.all())


def verdict(results: Results) -> tuple[str, str]:
    if results.findings is None:
        return "not checked", "plain"
    if results.findings:
        return counted(len(results.findings), "finding"), "warn"
    if discards_all(results):
        return "every pixel was discarded", "warn"
    return "no findings on these inputs", "good"


def thread_text(grid: Grid, thread: int) -> str:
    noun = {"cs": "thread", "ps": "pixel", "vs": "vertex"}[grid.stage]
    return f"{noun} {grid.thread_of(thread)}"


def occurrence_text(finding: Finding, grid: Grid) -> str:
    first = thread_text(grid, finding.thread)
    return first if finding.count == 1 else f"{finding.count:,} times, first in {first}"


def _source(content: Content, finding: Finding) -> str:
    location = content.source_location(finding.instruction)
    if location is None:
        return ""
    text = (content.source_line(location) or "").strip()
    return f"line {location.line}: {shorten(text, 110)}" if text else f"line {location.line}"


def run_html(content: Content, results: Results, exhibits: Sequence[Exhibit]) -> Html:
    grid = results.job.grid
    pictures = [each.html() for each in exhibits if isinstance(each, Picture)]
    return escape(
        [
            heading(_title(content, results), " ", muted(size_text(grid)), " ", badge(*verdict(results))),
            tag("div", pictures, class_="dk-run-pictures") if pictures else None,
            [each.html() for each in exhibits if not isinstance(each, Picture)] if exhibits else note(_NOTHING_WRITTEN),
            _findings_html(content, results.findings, grid) if results.findings else None,
            made_up_html(results.made_up),
        ]
    )


def _summarised(content: Content, findings: list[Finding], grid: Grid) -> list[tuple[Finding, str]]:
    """One of each kind for each resource, the gravest first, with how often it happened and how many are like it."""
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for finding in sorted(findings, key=lambda each: get_args(Kind).index(each.kind)):
        handle = content.shown_code.handles.used_by(finding.instruction)
        subject = finding.instruction if finding.kind in ("NaN", "Infinity") else handle and handle.name
        alike.setdefault((finding.kind, subject), []).append(finding)
    summaries = []
    for first, *rest in alike.values():
        others = f"; {counted(len(rest), 'more instruction')} like it" if rest else ""
        summaries.append((first, occurrence_text(first, grid) + others))
    return summaries


def _findings_html(content: Content, findings: list[Finding], grid: Grid) -> Html:
    plain = content.shown_code.shared(PlainText)
    rows = [
        [
            badge(finding.kind, "warn"),
            [
                tag("div", finding.message, " ", muted(f"({how_often})")),
                tag("div", code(coloured(plain.spans(finding.instruction))), class_="dk-run-line"),
                tag("div", muted(code(source))) if (source := _source(content, finding)) else None,
            ],
        ]
        for finding, how_often in _summarised(content, findings, grid)
    ]
    return tag("div", table([], rows, _MOST_FINDINGS, "run.findings"), class_="dk-run-findings")


def made_up_html(made_up: dict[str, str]) -> Html | None:
    if not made_up:
        return None
    rows = [[code(key), about] for key, about in made_up.items()]
    return fold(
        [badge("made up", "info"), " ", muted(first_few(list(made_up), 8))], table([], rows, rest="run.made_up")
    )


def run_text(content: Content, results: Results, exhibits: Sequence[Exhibit]) -> str:
    grid = results.job.grid
    findings = _summarised(content, results.findings or [], grid)
    lines = [f"{_title(content, results)}: {size_text(grid)}; {verdict(results)[0]}"]
    lines += [each.text() for each in exhibits] or [_NOTHING_WRITTEN]
    for finding, how_often in findings[:_MOST_FINDINGS]:
        lines.append(f"{finding.kind}: {finding.message} ({how_often})")
        places = content.shown_code.shared(PlainText).text(finding.instruction), _source(content, finding)
        lines += [f"  {place}" for place in places if place]
    if len(findings) > _MOST_FINDINGS:
        lines.append(f"... {len(findings) - _MOST_FINDINGS:,} more in run.findings")
    if results.made_up:
        lines.append(f"Made up: {first_few(list(results.made_up), 16)}")
    return "\n".join(lines)
