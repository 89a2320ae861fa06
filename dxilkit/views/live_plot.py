"""Live values along a function's code, as a matplotlib plot."""

from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from dxilkit.common.text import visible
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.lookup import find_function
from dxilkit.errors import DxilError
from dxilkit.facts.costs import CAVEAT, Costs, is_sample
from dxilkit.facts.liveness import Liveness
from dxilkit.ir.module import Function
from dxilkit.loading.content import Content
from dxilkit.views.html import shorten

_BLUE, _LIGHT_BLUE, _ORANGE, _GREEN, _GREY = "#0072b2", "#56b4e9", "#e69f00", "#009e73", "#999999"


def plot_live(content: Content, name: str | None = None, ax: Axes | None = None) -> Axes:
    code = content.shown_code
    function = find_function(code, name)
    title = shorten(visible(demangle(function.name)), 40)
    counts = code.shared(Liveness).of(function)
    if counts is None:
        raise DxilError(f"the live values of '{title}' cannot be counted: it is damaged, or too large")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(9, 3.4), layout="constrained").add_subplot()
    ax.fill_between(range(len(counts) + 1), [*counts, counts[-1]], step="post", color=_LIGHT_BLUE, alpha=0.45, lw=0)
    ax.step(range(len(counts) + 1), [*counts, counts[-1]], where="post", color=_BLUE, lw=1)
    _mark_code(ax, content, function, counts)
    peak = function.instructions[counts.index(max(counts))]
    place = content.source_location(peak)
    where = f"instruction {peak.index:,}" + (f", HLSL line {place.line}" if place else "")
    ax.set_title(f"{title}: at most {max(counts):,} live, at {where}", loc="left", fontsize="medium", parse_math=False)
    ax.set(xlim=(0, len(counts)), ylim=(0, max(counts) * 1.1 + 1), ylabel="live 32-bit values")
    ax.set_xlabel(f"instruction\n{CAVEAT}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _mark_code(ax: Axes, content: Content, function: Function, counts: list[int]) -> None:
    code = content.shown_code
    flow, loops = code.control_flow(function), []
    for is_in_loop, run in groupby(function.instructions, key=lambda each: flow.loop_depth(each.block.index) > 0):
        indices = [each.index for each in run]
        loops += [(indices[0], len(indices))] if is_in_loop else []
    if loops:
        across = ax.get_xaxis_transform()
        ax.broken_barh(loops, (0, 1), transform=across, color=_GREY, alpha=0.2, lw=0, zorder=0, label="in a loop")
    kinds = (("sample", is_sample, "o", _GREEN), ("divergent branch", code.shared(Costs).is_divergent, "v", _ORANGE))
    for label, is_marked, marker, colour in kinds:
        if marked := [each.index for each in function.instructions if is_marked(each)]:
            places = [each + 0.5 for each in marked], [counts[each] for each in marked]
            ax.scatter(*places, s=22, marker=marker, color=colour, label=label, zorder=3, clip_on=False)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
