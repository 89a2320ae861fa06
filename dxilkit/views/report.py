"""Validation results, rule by rule: failures first, and what passed folded away."""

from collections import Counter, defaultdict
from itertools import groupby

from dxilkit.common.phrases import counted, first_few
from dxilkit.common.text import visible
from dxilkit.dxil.demangle import demangle
from dxilkit.loading.content import ROLE_WORDS, Content
from dxilkit.report import PlacedFinding, Report, Verdict, verdict_of
from dxilkit.validation.engine import FAILED, NOT_APPLICABLE, NOT_CHECKED, PASSED
from dxilkit.validation.rule import Rule
from dxilkit.views.explanation import explanation_html
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, prose, shorten, tag, with_plain_form

_WRAPPED = "white-space:pre-wrap;word-break:normal"
_OPEN_FINDINGS = 3
_MOST_FINDINGS = 40
_OPEN_RULES = 6
_TONES = {PASSED: "good", FAILED: "bad", NOT_CHECKED: "warn", NOT_APPLICABLE: "plain"}


def report_html(report: Report, every_explanation: bool = False, with_source: bool = True) -> Html:
    """With `every_explanation` the rules that did not fail are explained too, which makes it five times larger."""
    verdict = verdict_of(report)
    by_rule: dict[Rule, list[tuple[int, PlacedFinding]]] = defaultdict(list)
    for number, placed in enumerate(verdict.placed):
        by_rule[placed.finding.rule].append((number, placed))
    # Advice can wait until the errors are mended.
    open_rules = min(_OPEN_RULES, sum(rule.severity == "error" for rule in by_rule) or _OPEN_RULES)
    failures = [
        _failure(verdict.content if with_source else None, rule, findings, is_open=position < open_rules)
        for position, (rule, findings) in enumerate(by_rule.items())
    ]
    words, tone = _headline(verdict)
    title = heading(verdict.name or "Validation", badge(words, tone), muted(_finding_counts(verdict)))
    others = [_status_group(verdict, status, every_explanation) for status in (NOT_CHECKED, PASSED, NOT_APPLICABLE)]
    return escape([title, _category_bars(verdict), failures, others])


def report_text(report: Report) -> str:
    verdict = verdict_of(report)
    statuses = Counter(status for status, _ in verdict.outcome.statuses.values())
    tally = ", ".join(f"{statuses[status]} {status}" for status in _TONES if statuses[status])
    lines = [f"{verdict.name or 'shader'}: {_headline(verdict)[0]}; {_finding_counts(verdict)} (rules: {tally})"]
    said_hints = set()
    for placed in verdict.placed[:_MOST_FINDINGS]:
        finding = placed.finding
        lines.append(f"{finding.rule.severity} {finding.rule.id}: {finding.message}")
        if where := place_words(placed):
            lines.append(f"    at {where}")
        lines += [f"    | {line}" for line in _excerpt(placed)]
        if finding.hint not in said_hints:
            lines += [f"    {line}" for line in finding.hint.splitlines()]
            said_hints.add(finding.hint)
    if len(verdict.placed) > _MOST_FINDINGS:
        lines.append(f"and {len(verdict.placed) - _MOST_FINDINGS:,} more")
    return visible("\n".join(lines))


def place_words(placed: PlacedFinding) -> str:
    finding, source = placed.finding, placed.source
    numbers = ("block", finding.place.block), ("instruction", finding.place.instruction), ("line", finding.place.line)
    words = [
        f"{source.file}:{source.line}" if source else None,
        shorten(demangle(finding.place.function), 60) if finding.place.function else None,
        *(f"{unit} {number}" for unit, number in numbers if number is not None),
        f"record {finding.place.record}" if finding.place.record else None,
        f"bit {finding.place.bit}" if finding.place.bit is not None and finding.rule.category == "Bitcode" else None,
    ]
    return ", ".join(filter(None, words))


def _headline(verdict: Verdict) -> tuple[str, str]:
    """With what the file is, where that is not a shader."""
    role = verdict.content.role if verdict.content else "shader"
    statuses = verdict.outcome.statuses
    if not verdict.outcome.ok:
        words, tone = "invalid", "bad"
    elif verdict.failing:
        words, tone = f"fails on {first_few(list(dict.fromkeys(f.rule.id for f in verdict.failing)), 3)}", "bad"
    elif any(finding.rule.severity == "error" for finding in verdict.ignored):
        words, tone = "invalid, but ignored", "warn"
    elif any(status == NOT_CHECKED for rule, (status, _) in statuses.items() if rule.severity == "error"):
        words, tone = "not fully checked", "warn"
    else:
        words, tone = "valid", "good"
    return words if role == "shader" else f"{ROLE_WORDS[role]}, {words}", tone


def _finding_counts(verdict: Verdict) -> str:
    severities = Counter(finding.rule.severity for finding in verdict.outcome.findings)
    counts = [
        counted(severities["error"], "error") if severities["error"] else "no errors",
        f"{counted(severities['advice'], 'piece')} of advice" if severities["advice"] else None,
        f"{len(verdict.ignored):,} ignored" if verdict.ignored else None,
    ]
    return ", ".join(filter(None, counts))


def _category_bars(verdict: Verdict) -> Html:
    """One cell for each rule, so that the whole result fits in a glance."""
    groups = []
    for category, rules in groupby(verdict.outcome.statuses.items(), key=lambda item: item[0].category):
        cells = [
            tag("i", class_=f"dk-{_tone(rule, status)}", title=f"{rule.id}: {status}") for rule, (status, _) in rules
        ]
        groups.append(tag("div", tag("div", cells, class_="dk-cells"), muted(category)))
    return with_plain_form(tag("div", groups, class_="dk-categories"), None)


def _tone(rule: Rule, status: str) -> str:
    if status == FAILED:
        return "bad" if rule.severity == "error" else "warn"
    return "skipped" if status == NOT_CHECKED else _TONES[status]


def _failure(sources: Content | None, rule: Rule, findings: list[tuple[int, PlacedFinding]], is_open: bool) -> Html:
    tone = _tone(rule, FAILED)
    number = muted(f" \u00d7 {len(findings):,}") if len(findings) > 1 else None
    title = [badge(rule.severity, tone), " ", tag("b", code(rule.id)), number, " ", muted(prose(rule.summary))]
    shown = []
    said_hints = set()
    listed = findings[:_MOST_FINDINGS]
    places = [
        (place_words(placed), placed.text, placed.finding.place.column, placed.finding.hint) for _, placed in listed
    ]
    for at, (position, placed) in enumerate(listed):
        # Findings about one line are listed together, and the last of them shows it.
        if places[at : at + 1] == places[at + 1 : at + 2]:
            shown.append(_finding(position, placed, []))
        else:
            shown.append(_finding(position, placed, _details(sources, placed, placed.finding.hint not in said_hints)))
            said_hints.add(placed.finding.hint)
    if len(findings) > _MOST_FINDINGS:
        shown.append(muted(f"\u2026 {len(findings) - _MOST_FINDINGS:,} more in the findings table"))
    # The fold never parts a line from its findings.
    cut = next((at for at in range(_OPEN_FINDINGS, len(places)) if places[at] != places[at - 1]), len(shown))
    rest = shown[cut:]
    more = fold(muted(f"{len(findings) - cut:,} more"), rest) if rest else None
    about = fold(muted("About this rule"), explanation_html(rule))
    body = fold(title, shown[:cut], more, about, is_open=is_open)
    return tag("div", body, class_=f"dk-failure dk-{tone}", **_rule_data(rule, FAILED))


def _rule_data(rule: Rule, status: str) -> dict[str, str]:
    return {"data_rule": rule.id, "data_status": status, "data_category": rule.category}


def _finding(number: int, placed: PlacedFinding, details: list[Html | None]) -> Html:
    finding = placed.finding
    return tag(
        "div",
        tag("div", prose(shorten(finding.message, 2000)), class_="dk-message"),
        details,
        class_="dk-finding",
        data_finding=number,
        data_function=finding.place.function,
        data_instruction=finding.place.instruction,
    )


def _details(sources: Content | None, placed: PlacedFinding, with_hint: bool) -> list[Html | None]:
    hlsl = sources.source_line(placed.source) if sources and placed.source else None
    excerpt = [*([f"; {shorten(hlsl.strip(), 200)}"] if hlsl else []), *_excerpt(placed)]
    where, hint = place_words(placed), placed.finding.hint if with_hint else ""
    return [
        tag("div", muted(where)) if where else None,
        tag("pre", "\n".join(excerpt), style=None if excerpt[-1].endswith("^") else _WRAPPED) if excerpt else None,
        tag("div", prose(shorten(hint, 2000)), class_="dk-hint") if hint else None,
    ]


def _excerpt(placed: PlacedFinding) -> list[str]:
    """The offending line, with a caret if the fault is not simply the whole of it."""
    if not placed.text:
        return []
    line = placed.text.split("\n")[0].replace("\t", " ")
    indent = len(line) - len(line.lstrip())
    caret = (placed.finding.place.column or 1) - 1
    start = max(indent, caret - 80)
    shown = shorten(line[start:].rstrip(), 300)
    return [shown, f"{' ' * (caret - start)}^"] if caret > indent else [shown]


def _status_group(verdict: Verdict, status: str, every_explanation: bool) -> Html | None:
    members = {rule: reason for rule, (its, reason) in verdict.outcome.statuses.items() if its == status}
    if not members:
        return None
    categories = []
    for category, grouped in groupby(members, key=lambda rule: rule.category):
        rules = [_quiet_rule(rule, status, every_explanation) for rule in grouped]
        categories.append(fold([category, " ", muted(len(rules))], tag("div", rules, class_="dk-rules")))
    reasons = "; ".join(list(dict.fromkeys(filter(None, members.values())))[:3])
    title = [
        badge(status, _TONES[status]),
        " ",
        counted(len(members), "rule"),
        muted(f": {reasons}") if reasons else None,
    ]
    return tag("div", fold(title, categories), class_="dk-status")


def _quiet_rule(rule: Rule, status: str, with_explanation: bool) -> Html:
    if not with_explanation:
        # A notebook stores this for every report, so it is kept small.
        return tag("code", rule.id.partition(".")[2], title=rule.summary if status == PASSED else None)
    title = [code(rule.id), " ", muted(prose(rule.summary))]
    return tag("div", fold(title, explanation_html(rule)), **_rule_data(rule, status))
