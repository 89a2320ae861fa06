"""One of a run's outputs or resources, on matplotlib's axes."""

from math import prod

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from dxilkit.common.text import visible
from dxilkit.errors import DxilError
from dxilkit.execution.results import Results
from dxilkit.views.run.exhibits import Exhibit, Records, exhibit_of, exhibits_of
from dxilkit.views.run.pictures import NAN_COLOUR, Picture

_MOST_LINES, _MOST_DOTS = 8, 256


def plot_run(results: Results, name: str | None, ax: Axes | None) -> Axes:
    exhibit = _exhibit(results, name)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(7, 4.5), layout="constrained").add_subplot()
    if isinstance(exhibit, Picture):
        ax.imshow(exhibit.pixels(), interpolation="nearest")
        keys = [Patch(color=_hex(colour), label=text) for colour, text in exhibit.marks]
    else:
        _lines(ax, exhibit)
        keys = ax.get_legend_handles_labels()[0]  # type: ignore[assignment]
    if keys:
        ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    ax.set_title(f"{_literal(exhibit.title)}\n{_literal(exhibit.caption)}", loc="left", fontsize="medium")
    return ax


def _exhibit(results: Results, name: str | None) -> Exhibit:
    if name is None:
        exhibits = exhibits_of(results)
        if not exhibits:
            raise DxilError("this shader writes no output and no resource, so there is nothing to plot")
        return exhibits[0]
    if name not in results.outputs and (name in results.resources or not results.outputs):
        return exhibit_of(results, results.descriptor(name))
    array = results.outputs[name]
    return Picture(name, array, results.discarded) if array.ndim == 3 else Records(name, "vertex", {name: array})


def _lines(ax: Axes, records: Records) -> None:
    series = []
    for name, column in records.columns.items():
        components = column.reshape(len(column), prod(column.shape[1:])).T
        for number, values in enumerate(components[:_MOST_LINES]):
            suffix = "" if len(components) == 1 else f".{'xyzw'[number]}" if len(components) <= 4 else f"[{number}]"
            series.append((name + suffix, values))
    for label, values in series[:_MOST_LINES]:
        # A label that starts with an underscore would be left out of the legend.
        ax.plot(values, marker="." if len(values) <= _MOST_DOTS else "", linewidth=1, label=f" {_literal(label)}")
    if len(marked := np.flatnonzero(records.is_marked)):
        ax.vlines(marked, 0, 1, colors=_hex(NAN_COLOUR), transform=ax.get_xaxis_transform(), label=" NaN or infinity")
    left_out = f" (the first {_MOST_LINES} components)" if len(series) > _MOST_LINES else ""
    ax.set_xlabel(records.noun + left_out)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)


def _hex(colour: tuple[int, int, int]) -> str:
    return f"#{bytes(colour).hex()}"


def _literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return visible(text).replace("$", r"\$")
