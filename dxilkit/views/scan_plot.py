"""A scan's sizes, instruction mix and padding as a matplotlib figure."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from dxilkit.common.text import visible
from dxilkit.views.html import shorten
from dxilkit.views.scan import Tables, instruction_mix, size_classes, wasteful_cbuffers

_BLUE, _ORANGE = "#56b4e9", "#e69f00"
_MOST_CBUFFERS = 8


def scan_figure(tables: Tables) -> Figure:
    figure, (sizes, mix, padding) = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    _bars(sizes, list(size_classes(tables["shaders"]).items()), "Shaders by size", "shaders")
    sizes.set_ylabel("instructions, up to")
    _bars(mix, list(instruction_mix(tables["operations"]).items()), "Instruction mix", "instructions")
    worst = [(waste.name, waste.padding) for waste in wasteful_cbuffers(tables, _MOST_CBUFFERS)]
    _bars(padding, worst, "Cbuffers with most padding", "bytes of padding", _ORANGE)
    # A notebook would otherwise show it twice: as the result, and as pyplot's open figure.
    plt.close(figure)
    return figure


def _bars(ax: Axes, bars: list[tuple[str, int]], title: str, unit: str, colour: str = _BLUE) -> None:
    ax.barh(range(len(bars)), [amount for _, amount in bars], color=colour)
    ax.set_yticks(range(len(bars)), [shorten(visible(name), 24) for name, _ in bars], parse_math=False, fontsize=9)
    ax.invert_yaxis()
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set_title(title, loc="left", fontsize=11)
    ax.set_xlabel(unit)
    ax.spines[["top", "right"]].set_visible(False)
