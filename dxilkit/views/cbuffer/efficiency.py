"""One plot of how well many buffers are packed: bars for a few, a scatter for a whole scan."""

from collections import Counter
from math import log2
from pathlib import PureWindowsPath
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter

from dxilkit.common.phrases import counted
from dxilkit.views.cbuffer.shapes import shortened, text_width

_MAX_BARS = 24
_USED, _PADDING = "#56b4e9", "#d55e00"
_WORST_MARKERS = "Ds^vP"
_NAME_WIDTH = text_width("n" * 28, 1)


class _Packing(NamedTuple):
    """One distinct layout, and how many of the table's rows have it."""

    name: str
    size: int
    padding: int
    uses: int
    # A file that has it, in a scan's table.
    file: str

    @property
    def share(self) -> float:
        return 1 - self.padding / self.size

    @property
    def label(self) -> str:
        name = shortened(self.name, _NAME_WIDTH, 1)
        if self.uses > 1:
            name += f" \u00d7{self.uses:,}"
        elif self.file:
            name += f" ({shortened(self.file, _NAME_WIDTH, 1)})"
        # Matplotlib reads text between dollar signs as mathematics.
        return name.replace("$", r"\$")


def plot_efficiency(cbuffers_table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Buffers with the same name, size and padding count as one. An inferred layout has no known padding."""
    known = cbuffers_table.dropna(subset=["name", "size", "padding"])
    keys = list(zip(known["name"].tolist(), known["size"].tolist(), known["padding"].tolist(), strict=True))
    paths = dict(zip(keys, known.get("path", ()), strict=False))
    packings = [
        _Packing(*key, uses, PureWindowsPath(str(paths.get(key, ""))).name)
        for key, uses in Counter(keys).items()
        if key[1] > 0
    ]
    packings.sort(key=lambda each: (-each.padding, each.share, each.name))
    is_many = len(packings) > _MAX_BARS
    if ax is None:
        from matplotlib import pyplot

        height = 4.8 if is_many else 1.7 + 0.3 * max(len(packings), 1)
        ax = pyplot.figure(figsize=(10, height), layout="constrained").add_subplot()
    (_scatter if is_many else _bars)(ax, packings)
    ax.set_title(_title(packings, len(cbuffers_table) - len(known)), loc="left", fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _title(packings: list[_Packing], unknown: int) -> str:
    note = f"\n{counted(unknown, 'buffer')} without reflection left out" if unknown else ""
    if not packings:
        return f"No buffer with a known layout{note}"
    size, padding = sum(each.size * each.uses for each in packings), sum(each.padding * each.uses for each in packings)
    buffers = sum(each.uses for each in packings)
    distinct = f", {len(packings):,} distinct" if len(packings) < buffers else ""
    waste = f"{padding:,} of {size:,} bytes are padding ({padding / size:.0%})"
    return f"{counted(buffers, 'buffer')}{distinct}: {waste}{note}"


def _bars(ax: Axes, packings: list[_Packing]) -> None:
    places, shares = range(len(packings)), [each.share for each in packings]
    ax.barh(places, shares, height=0.7, color=_USED, label="used")
    wasted = [1 - share for share in shares]
    ax.barh(places, wasted, 0.7, shares, color="none", edgecolor=_PADDING, hatch="////", linewidth=0, label="padding")
    for place, each in enumerate(packings):
        text = f"{each.padding:,} of {each.size:,} B padding" if each.padding else f"{each.size:,} B, no padding"
        ax.annotate(text, (1, place), (6, 0), textcoords="offset points", va="center", annotation_clip=False)
    ax.set_yticks(places, [each.label for each in packings])
    ax.set(xlim=(0, 1), ylim=(max(len(packings), 1) - 0.5, -0.5), xlabel="bytes that hold data (the rest is padding)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)


def _scatter(ax: Axes, packings: list[_Packing]) -> None:
    worst = [each for each in packings[: len(_WORST_MARKERS)] if each.padding]
    rest = packings[len(worst) :]
    areas = [18 + 14 * log2(each.uses) for each in rest]
    ax.scatter([each.size for each in rest], [each.share for each in rest], areas, _USED, alpha=0.6, linewidths=0)
    points = [
        ax.plot(each.size, each.share, mark, color=_PADDING)[0]
        for each, mark in zip(worst, _WORST_MARKERS, strict=False)
    ]
    if points:
        labels = [f"{each.label}: {each.padding:,} B" for each in worst]
        ax.legend(
            points,
            labels,
            title="most padding",
            alignment="left",
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
    ax.set_xscale("log", base=4)
    ax.set(ylim=(0, 1.04), xlabel="size in bytes (a larger dot is in more shaders)", ylabel="bytes that hold data")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(alpha=0.25)
