"""The few shapes that a buffer's picture is made of. Text is monospaced, so its width is known before it is drawn."""

import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from dxilkit.common.text import visible

# The advance of the widest of the usual monospaced fonts, in ems.
_ADVANCE = 0.605
_HATCH_SPACING = 7
_ELLIPSIS = "\u2026"

Segment: TypeAlias = tuple[float, float, float, float]


class Box(NamedTuple):
    role: Literal["cell", "unread", "bits", "fold", "plain", "hole", "backing", "outside", "overlap", "marked"]
    x: float
    y: float
    width: float
    height: float


class Lines(NamedTuple):
    role: Literal["hatch", "tick", "bracket", "read", "dynamic", "written"]
    segments: list[Segment]


class Label(NamedTuple):
    """`y` is the baseline."""

    role: Literal["name", "muted", "title"]
    x: float
    y: float
    text: str
    size: float
    anchor: Literal["start", "middle", "end"] = "start"


Shape: TypeAlias = Box | Lines | Label


@dataclass
class Group:
    """Shapes that share a colour of the palette, a tooltip and the path of a field."""

    shapes: list[Shape] = field(default_factory=list)
    colour: int | None = None
    tooltip: str | None = None
    path: str | None = None


@dataclass
class Scene:
    width: float
    height: float
    groups: list[Group]


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\0A").replace("\t", "\\09")


def text_width(text: str, size: float) -> float:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return (len(text) + wide) * size * _ADVANCE


def shortened(text: str, width: float, size: float) -> str:
    """Cut in the middle, since names tend to differ at either end."""
    text = one_line(text)
    if text_width(text, size) <= width:
        return text
    for keep in range(min(len(text), int(width / (size * _ADVANCE))) - 1, 0, -1):
        cut = text[: keep // 2] + _ELLIPSIS + text[keep // 2 - keep :]
        if text_width(cut, size) <= width:
            return cut
    return ""


def fitted(choices: list[str], width: float, sizes: tuple[float, ...]) -> tuple[str, float]:
    """The first choice that fits at one of the sizes; failing that, the last one cut short."""
    for text in map(one_line, choices):
        for size in sizes:
            if text_width(text, size) <= width:
                return text, size
    return shortened(choices[-1], width, sizes[-1]), sizes[-1]


def wrapped(text: str, width: float, size: float) -> list[str]:
    return textwrap.wrap(one_line(text), max(1, int(width / (size * _ADVANCE))))


def hatched(box: Box) -> list[Shape]:
    """Drawn line by line: an SVG pattern needs an id, which clashes between the outputs of a notebook."""
    return [box, Lines("hatch", list(_diagonals(box)))]


def _diagonals(box: Box) -> Iterator[Segment]:
    for reach in range(_HATCH_SPACING, int(box.width + box.height), _HATCH_SPACING):
        left, right = max(0, reach - box.height), min(reach, box.width)
        yield box.x + left, box.y + reach - left, box.x + right, box.y + reach - right
