"""A scan at a glance: failures by cause, sizes, instruction mix and wasted padding."""

from collections.abc import Mapping
from pathlib import PurePath

import pandas as pd

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.dxil.instruction_kinds import KINDS
from dxilkit.views.html import Html, badge, code, escape, heading, muted, prose, sections, shorten, table, tag
from dxilkit.views.shares import Share, shares_html

_MOST_ROWS = 8
_HISTOGRAM_PIXELS = 48
Tables = Mapping[str, pd.DataFrame]


def size_classes(shaders: pd.DataFrame) -> dict[str, int]:
    """How many shaders have up to each power of two of instructions, and more than the one before."""
    powers = shaders["instructions"].dropna().map(lambda size: max(0, int(size) - 1).bit_length()).value_counts()
    span = range(min(powers.index), max(powers.index) + 1) if len(powers) else range(0)
    return {f"{2**power}" if power < 10 else f"{2 ** (power - 10)}K": int(powers.get(power, 0)) for power in span}


def instruction_mix(operations: pd.DataFrame) -> dict[str, int]:
    totals = operations.groupby("kind")["count"].sum().sort_values(ascending=False)
    return {str(kind): int(total) for kind, total in totals.items()}


def wasteful_cbuffers(cbuffers: pd.DataFrame) -> list[tuple[str, int, int, int]]:
    """The name, size, padding and number of shaders of each distinct cbuffer that has padding, most padding first."""
    counts = cbuffers[cbuffers["padding"].fillna(0) > 0].groupby(["name", "size", "padding"]).size().reset_index()
    rows = [(str(name), int(size), int(padding), int(users)) for name, size, padding, users in counts.to_numpy()]
    return sorted(rows, key=lambda row: (-row[2], -row[3]))


def scan_text(tables: Tables, causes: pd.DataFrame) -> str:
    shaders = tables["shaders"]
    failed = int((~shaders["ok"]).sum())
    lines = [
        f"{counted(len(shaders), 'shader')}: {len(shaders) - failed:,} ok, {failed:,} failed{_skipped(tables, '; ')}"
    ]
    for cause, number, example, _ in causes.head(3 * _MOST_ROWS).itertuples(index=False):
        lines.append(f"{number:>7,}  {shorten(cause, 160)}  (such as {example})")
    if len(causes) > 3 * _MOST_ROWS:
        lines.append(f"and {counted(len(causes) - 3 * _MOST_ROWS, 'more cause')}")
    return visible("\n".join(lines))


def scan_html(tables: Tables, causes: pd.DataFrame) -> Html:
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
        "Padding": _padding(tables["cbuffers"]),
    }
    return escape([heading(counted(len(shaders), "shader"), badges, muted(_skipped(tables))), sections(body)])


def _skipped(tables: Tables, prefix: str = "") -> str:
    return f"{prefix}{counted(len(tables['skipped']), 'other file')} skipped" if len(tables["skipped"]) else ""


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


def _advice(findings: pd.DataFrame) -> list[Html]:
    advised = findings[findings["severity"] == "advice"].drop_duplicates(["path", "place", "rule"])
    counts = advised["rule"].value_counts()
    return [tag("span", badge(f"{n:,}", "warn"), " ", code(rule), class_="dk-property") for rule, n in counts.items()]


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
    return escape([tag("div", columns, class_="dk-histogram"), muted("shaders with up to this many instructions")])


def _padding(cbuffers: pd.DataFrame) -> Html | None:
    known = cbuffers.dropna(subset="padding")
    if not known["size"].sum():
        return None
    size, padding = int(known["size"].sum()), int(known["padding"].sum())
    rows = [
        (code(shorten(name, 40)), _waste(own, wasted), f"{wasted:,} of {own:,} bytes", muted(counted(users, "shader")))
        for name, own, wasted, users in wasteful_cbuffers(known)[:5]
    ]
    total = f"{padding:,} of {size:,} bytes ({padding / size:.0%}) in {counted(len(known), 'cbuffer')} are padding"
    return escape([tag("div", total), table((), rows) if rows else None])


def _waste(size: int, padding: int) -> Html:
    return tag("span", tag("i", style=f"width:{padding / max(size, padding):.0%}"), class_="dk-waste")
