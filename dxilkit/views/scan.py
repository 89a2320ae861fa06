"""A scan at a glance: failures by cause, sizes, instruction mix and wasted padding."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from dxilkit.common.phrases import counted, first_few, listed
from dxilkit.common.text import visible
from dxilkit.dxil.instruction_kinds import KINDS
from dxilkit.views.html import (
    Html,
    badge,
    code,
    escape,
    heading,
    muted,
    note,
    prose,
    sections,
    shorten,
    table,
    tag,
    with_plain_form,
)
from dxilkit.views.shares import Share, shares_html

_MOST_ROWS = 8
_MOST_WASTEFUL = 5
_HISTOGRAM_PIXELS = 48
_SKIPPED_NOUNS = {
    "PDB": "PDB",
    "debug part": "debug part",
    "reflection": "reflection file",
    "root signature": "root signature",
    "other": "other file",
}
Tables = Mapping[str, pd.DataFrame]


def size_classes(shaders: pd.DataFrame) -> dict[str, int]:
    """How many shaders have up to each power of two of instructions, and more than the one before."""
    powers = shaders["instructions"].dropna().map(lambda size: max(0, int(size) - 1).bit_length()).value_counts()
    span = range(min(powers.index), max(powers.index) + 1) if len(powers) else range(0)
    return {f"{2**power}" if power < 10 else f"{2 ** (power - 10)}K": int(powers.get(power, 0)) for power in span}


def instruction_mix(operations: pd.DataFrame) -> dict[str, int]:
    totals = operations.groupby("kind")["count"].sum().sort_values(ascending=False)
    return {str(kind): int(total) for kind, total in totals.items()}


class Waste(NamedTuple):
    """A cbuffer with padding, and the `shaders` that have it, as rows of that table."""

    name: str
    size: int
    padding: int
    shaders: list[int]


def wasteful_cbuffers(tables: Tables, most: int = _MOST_WASTEFUL) -> list[Waste]:
    """The distinct cbuffers with most padding."""
    cbuffers = tables["cbuffers"]
    padded = with_shader_rows(tables, cbuffers[cbuffers["padding"].fillna(0) > 0])
    groups = padded.groupby(["name", "size", "padding"])["shader"].agg(list).reset_index()
    wastes = [Waste(str(name), int(size), int(padding), rows) for name, size, padding, rows in groups.to_numpy()]
    return sorted(wastes, key=lambda waste: (-waste.padding, -len(waste.shaders)))[:most]


def with_shader_rows(tables: Tables, rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `shader`: the index in `shaders` of the one that each row is about."""
    return rows.merge(tables["shaders"][["path", "place"]].reset_index(names="shader"), on=["path", "place"])


def scan_text(tables: Tables, causes: pd.DataFrame) -> str:
    shaders = tables["shaders"]
    failed = int((~shaders["ok"]).sum())
    counts = f"{counted(len(shaders), 'shader')}: {len(shaders) - failed:,} ok, {failed:,} failed"
    lines = ["; ".join(filter(None, (counts, _passed_over(tables))))]
    for cause, number, example, _ in causes.head(3 * _MOST_ROWS).itertuples(index=False):
        lines.append(f"{number:>7,}  {shorten(cause, 160)}  (such as {example})")
    if len(causes) > 3 * _MOST_ROWS:
        lines.append(f"and {counted(len(causes) - 3 * _MOST_ROWS, 'more cause')}")
    if advice := _advice_counts(tables["findings"]):
        lines += ["advice:", *(f"{number:>7,}  {rule}  (such as {example})" for rule, number, example in advice)]
    return visible("\n".join(lines + _warnings(tables)))


def scan_html(tables: Tables, causes: pd.DataFrame, with_worst_padding: bool = True) -> Html:
    shaders = tables["shaders"]
    failed = int((~shaders["ok"]).sum())
    passed = len(shaders) - failed
    badges = [
        badge(f"{passed:,} ok", "good") if passed else None,
        badge(f"{failed:,} failed", "bad") if failed else None,
    ]
    stages = shaders["stage"].value_counts()
    mix = instruction_mix(tables["operations"])
    body = {
        "Failures": _causes(causes) if len(causes) else None,
        "Advice": _advice(tables["findings"]),
        "Stages": _bar([Share(shorten(str(name), 12), n, i) for i, (name, n) in enumerate(stages.head(12).items())]),
        "Sizes": _histogram(size_classes(shaders)),
        "Code": _bar([Share(kind, total, KINDS.index(kind)) for kind, total in mix.items()]),
        "Padding": escape([_padding(tables["cbuffers"]), _worst_padding(tables) if with_worst_padding else None]),
    }
    title = heading(counted(len(shaders), "shader"), badges, muted(_passed_over(tables)))
    return escape([title, [note(text, tone="warn") for text in _warnings(tables)], sections(body)])


def waste_html(tables: Tables, waste: Waste) -> list[Html]:
    """How much of the buffer is padding, and where it is."""
    share = waste.padding / max(waste.size, waste.padding)
    path = str(tables["shaders"].at[waste.shaders[0], "path"])
    others = f" and {len(waste.shaders) - 1:,} more" if len(waste.shaders) > 1 else None
    return [
        tag("span", tag("i", style=f"width:{share:.0%}"), class_="dk-waste"),
        escape(f"{waste.padding:,} of {waste.size:,} bytes"),
        muted(tag("span", "in ", shorten(PurePath(path).name, 50), title=path), others),
    ]


def _passed_over(tables: Tables) -> str:
    kinds = tables["skipped"]["kind"].value_counts()
    skipped = [counted(int(kinds[kind]), noun) for kind, noun in _SKIPPED_NOUNS.items() if kind in kinds]
    ignored = int(tables["shaders"]["ignored"].sum())
    words = [
        f"{listed(skipped)} skipped" if skipped else "",
        f"{counted(ignored, 'finding')} ignored" if ignored else "",
    ]
    return "; ".join(filter(None, words))


def _warnings(tables: Tables) -> list[str]:
    """What a reader must know before trusting the count of shaders that are ok."""
    warnings = [] if len(tables["shaders"]) else ["No shader was found, so nothing was checked."]
    skipped = tables["skipped"]
    for kind, noun, trouble in (
        ("compressed", "file", "with compressed data, which was not checked"),
        ("link", "linked folder", "not entered"),
    ):
        if paths := list(skipped["path"][skipped["kind"] == kind]):
            warnings.append(f"{counted(len(paths), noun)} {trouble}: {first_few(paths, 2)}")
    return warnings


def _bar(shares: list[Share]) -> Html | None:
    return shares_html(shares) if shares else None


def _causes(causes: pd.DataFrame) -> Html:
    rows = []
    for cause, number, example, error in causes.itertuples(index=False):
        rule = cause.partition(":")[0]
        name = [tag("b", code(rule)), " "] if " " not in rule else None
        such_as = tag("span", "in ", PurePath(example).name, title=example)
        rows.append((badge(f"{number:,}", "bad"), [name, prose(shorten(error, 200)), " ", muted(such_as)]))
    return table((), rows, _MOST_ROWS, "the causes table")


def _advice_counts(findings: pd.DataFrame) -> list[tuple[str, int, str]]:
    """Each rule, in how many shaders, and the first of those; commonest first."""
    advised = findings[findings["severity"] == "advice"].drop_duplicates(["path", "place", "rule"])
    counts = [(str(rule), len(group), group["path"].iloc[0]) for rule, group in advised.groupby("rule")]
    return sorted(counts, key=lambda row: -row[1])


def _advice(findings: pd.DataFrame) -> list[Html]:
    return [
        tag("span", badge(f"{number:,}", "warn"), " ", code(rule), class_="dk-property", title=f"such as {example}")
        for rule, number, example in _advice_counts(findings)
    ]


def _histogram(classes: dict[str, int]) -> Html | None:
    if not classes:
        return None
    tallest = max(classes.values())
    columns = [
        tag(
            "div",
            f"{number:,}" if number else None,
            tag("i", style=f"height:{number / tallest * _HISTOGRAM_PIXELS + bool(number):.0f}px"),
            muted(label),
        )
        for label, number in classes.items()
    ]
    plain = table(list(classes), [[f"{number:,}" for number in classes.values()]])
    drawn = with_plain_form(tag("div", columns, class_="dk-histogram"), plain)
    return escape([drawn, muted("shaders with up to this many instructions")])


def _padding(cbuffers: pd.DataFrame) -> list[Html]:
    known = cbuffers.dropna(subset="padding")
    size, padding, unknown = int(known["size"].sum()), int(known["padding"].sum()), len(cbuffers) - len(known)
    lines = []
    if size:
        lines.append(
            f"{padding:,} of {size:,} bytes ({padding / size:.0%}) in {counted(len(known), 'cbuffer')} are padding."
        )
    if unknown:
        lines.append(f"{counted(unknown, 'cbuffer')} had no reflection, so any padding there is not counted.")
    return [tag("div", line) for line in lines]


def _worst_padding(tables: Tables) -> Html | None:
    rows = [(code(shorten(waste.name, 40)), *waste_html(tables, waste)) for waste in wasteful_cbuffers(tables)]
    return table((), rows) if rows else None
