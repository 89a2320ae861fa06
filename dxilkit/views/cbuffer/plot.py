"""A buffer's picture, drawn with matplotlib."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from dxilkit.cbuffer.gaps import Occupancy
from dxilkit.cbuffer.usage import FieldUsage
from dxilkit.views.cbuffer.fitting import LEGIBLE_SCALE, fitted_scene, scale_in
from dxilkit.views.cbuffer.shapes import Box, Label, Lines, Scene

_Colour: TypeAlias = tuple[float, float, float]
# Okabe and Ito's palette, as in `styles/base.css`.
_PALETTE = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00")
_GREY, _RED = "#999999", "#e0452b"
# The share of a new figure that its axes take, and what that leaves of a slide of 13.33 by 7.5 inches, in points.
_FILLED = 0.98
_SLIDE = (960 * _FILLED, 540 * _FILLED)
_FULL_SCALE = 0.8
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}


class _Paint(NamedTuple):
    fill: _Colour | None = None
    stroke: _Colour | None = None
    width: float = 1
    dashes: tuple[float, float] | None = None


class _ScaledText(Text):
    """Text whose size is in the picture's units, so that it fits its cell in axes of any size."""

    units: float = 1

    def draw(self, renderer: RendererBase) -> None:
        self._rescale()
        super().draw(renderer)

    def get_window_extent(self, renderer: RendererBase | None = None, dpi: float | None = None) -> Bbox:
        self._rescale()
        return super().get_window_extent(renderer, dpi)

    def _rescale(self) -> None:
        if isinstance(self.axes, Axes) and (size := self.units * _points_per_unit(self.axes)) != self.get_fontsize():
            self.set_fontsize(size)


def plot_picture(
    held: Occupancy,
    usage: Sequence[FieldUsage] | None = None,
    ax: Axes | None = None,
    compact: bool | None = None,
    rows: range | None = None,
) -> Axes:
    if rows is not None and not (isinstance(rows, range) and rows and rows.step == 1 and 0 <= rows.start < held.rows):
        raise ValueError(f"rows must be a range that starts among the {held.rows} rows, such as range(0, {held.rows})")
    space = _SLIDE if ax is None else (ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi)
    scene = fitted_scene(held, usage, space, compact, rows)
    if ax is None:
        from matplotlib import pyplot

        ax = _filling(pyplot.figure(), scene)
    _draw(scene, ax)
    return ax


def picture_figure(held: Occupancy, usage: Sequence[FieldUsage] | None = None) -> Figure:
    return scene_figure(fitted_scene(held, usage, _SLIDE, None, None))


def scene_figure(scene: Scene) -> Figure:
    """A figure that pyplot does not know of, and so does not show."""
    figure = Figure()
    _draw(scene, _filling(figure, scene))
    return figure


def _filling(figure: Figure, scene: Scene) -> Axes:
    figure.set_layout_engine("none")
    inches = min(max(scale_in(_SLIDE, scene), LEGIBLE_SCALE), _FULL_SCALE) / 72 / _FILLED
    figure.set_size_inches(scene.width * inches, scene.height * inches)
    margin = (1 - _FILLED) / 2
    return figure.add_axes((margin, margin, _FILLED, _FILLED))


def _points_per_unit(ax: Axes) -> float:
    (left, _), (right, _) = ax.transData.transform([(0, 0), (1, 0)])
    return float(abs(right - left) * 72 / ax.figure.dpi)


def _draw(scene: Scene, ax: Axes) -> None:
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal", anchor="NW")
    ax.set_axis_off()
    ax.apply_aspect()
    text, scale = to_rgb(mpl.rcParams["text.color"]), _points_per_unit(ax)
    back = to_rgba(ax.figure.get_facecolor())
    paper = back[:3] if back[3] else (0.0, 0.0, 0.0) if sum(text) > 1.5 else (1.0, 1.0, 1.0)
    paints = {number: _paints(to_rgb(own), text, paper) for number, own in [*enumerate(_PALETTE), (None, _GREY)]}
    for group in scene.groups:
        for order, shape in enumerate(group.shapes):
            paint = paints[group.colour][shape.role]
            if isinstance(shape, Label):
                _add_label(ax, shape, paint)
            else:
                _add_outline(ax, shape, paint, scale, 1 + order / 1000)


def _add_outline(ax: Axes, shape: Box | Lines, paint: _Paint, scale: float, order: float) -> None:
    # Matplotlib multiplies a dash's length by the line's width.
    dashes = (0, tuple(each / paint.width for each in paint.dashes)) if paint.dashes else "solid"
    style: dict[str, Any] = {"linewidth": paint.width * scale, "linestyle": dashes, "zorder": order}
    if isinstance(shape, Box):
        colours: dict[str, Any] = {"facecolor": paint.fill or "none", "edgecolor": paint.stroke or "none"}
        ax.add_artist(Rectangle((shape.x, shape.y), shape.width, shape.height, **colours, **style))
    else:
        segments = [(each[:2], each[2:]) for each in shape.segments]
        ax.add_collection(LineCollection(segments, color=paint.stroke, capstyle="butt", **style), autolim=False)


def _add_label(ax: Axes, label: Label, paint: _Paint) -> None:
    weight = "bold" if label.role == "title" else "normal"
    text = _ScaledText(label.x, label.y, label.text, color=paint.fill, usetex=False, parse_math=False, clip_on=False)
    text.set(fontfamily="DejaVu Sans Mono", fontweight=weight, horizontalalignment=_ALIGNMENT[label.anchor])
    # Hinting can round each letter's width up, so text is set a little under its size.
    text.units = label.size * 0.95
    ax.add_artist(text)


def _paints(own: _Colour, text: _Colour, paper: _Colour) -> dict[str, _Paint]:
    """The same tints as `styles/cbuffer.css`."""
    line, bar = _mix(text, paper, 0.2), _mix(own, text, 0.7)
    return {
        "name": _Paint(text),
        "title": _Paint(text),
        "muted": _Paint(_mix(text, paper, 0.7)),
        "cell": _Paint(_mix(own, paper, 0.27), own),
        "unread": _Paint(_mix(own, paper, 0.05), own, dashes=(4, 3)),
        "bits": _Paint(_mix(own, paper, 0.55)),
        "fold": _Paint(_mix(own, paper, 0.11)),
        "plain": _Paint(_mix(text, paper, 0.05)),
        "hole": _Paint(paper, line),
        "backing": _Paint(paper),
        "outside": _Paint(paper, line, dashes=(2, 3)),
        "overlap": _Paint(None, to_rgb(_RED), 2),
        "marked": _Paint(None, text, 2),
        "hatch": _Paint(None, _mix(text, paper, 0.28)),
        "tick": _Paint(None, own),
        "bracket": _Paint(None, _mix(text, paper, 0.66)),
        "read": _Paint(None, bar, 2.5),
        "written": _Paint(None, text, 2),
        "dynamic": _Paint(None, bar, 2.5, (2.5, 3.5)),
    }


def _mix(first: _Colour, second: _Colour, share: float) -> _Colour:
    red, green, blue = (mine * share + theirs * (1 - share) for mine, theirs in zip(first, second, strict=True))
    return red, green, blue
