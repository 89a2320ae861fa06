"""Numbers as pixels, with marks for NaN, infinity and what is missing."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from dxilkit.execution.grid import by
from dxilkit.execution.values import Array
from dxilkit.views.html import Html, code, muted, tag

NAN_COLOUR, INFINITY_COLOUR = (255, 0, 255), (0, 255, 255)
_MISSING_COLOURS = (204, 204, 204), (140, 140, 140)
_SHOWN_SIDE, _LARGEST_SIDE = 256, 768


@dataclass
class Picture:
    """`numbers` has the shape (h, w, c). `missing` is a mask of pixels that have none, for the reason `why_missing`."""

    title: str
    numbers: Array
    missing: Array | None = None
    why_missing: str = "discarded"
    remark: str = ""

    @cached_property
    def _is_present(self) -> Array:
        return np.ones(self.numbers.shape[:2], bool) if self.missing is None else ~self.missing

    @cached_property
    def _is_nan(self) -> Array:
        return np.isnan(self.numbers).any(axis=-1) & self._is_present

    @cached_property
    def _is_infinite(self) -> Array:
        return np.isinf(self.numbers).any(axis=-1) & self._is_present & ~self._is_nan

    @cached_property
    def extremes(self) -> tuple[float, float] | None:
        """Of the finite numbers that are drawn."""
        drawn = self.numbers[..., :3]
        is_counted = np.isfinite(drawn) & self._is_present[..., None]
        finite = drawn if is_counted.all() else drawn[is_counted]
        return (finite.min().item(), finite.max().item()) if finite.size else None

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The numbers that are black and full brightness: 0 and 1 for what looks like a colour, else the extremes."""
        low, high = self.extremes or (0, 1)
        is_colour = self.numbers.shape[-1] >= 3 and self.numbers.dtype.kind == "f"
        if (low >= 0 and high <= 1) or (is_colour and np.mean(np.abs(self.numbers[::4, ::4, :3] - 0.5) <= 0.5) > 0.5):
            return 0, 1
        return (low, high) if low < high else (min(low, 0), max(high, 0))

    @property
    def marks(self) -> list[tuple[tuple[int, int, int], str]]:
        """The colour and the count of each kind of marked pixel."""
        kinds = (
            (NAN_COLOUR, self._is_nan, "NaN"),
            (INFINITY_COLOUR, self._is_infinite, "infinite"),
            (_MISSING_COLOURS[1], ~self._is_present, self.why_missing),
        )
        return [(colour, f"{np.count_nonzero(mask):,} {word}") for colour, mask, word in kinds if mask.any()]

    @property
    def caption(self) -> str:
        return " \u00b7 ".join(filter(None, (by(self.numbers.shape[1::-1]), self.remark, self._values_text)))

    @property
    def _values_text(self) -> str:
        if self.extremes is None:
            return "no finite values"
        low, high = self.extremes
        first, last = (f"{end:.3g}" if isinstance(end, float) else f"{end:,}" for end in self.extremes)
        words = [f"all {first}" if low == high else f"{first} to {last}"]
        if low < high and self.scale != (0, 1):
            words.append("stretched")
        elif low < high and (low < 0 or high > 1):
            words.append("clipped")
        return ", ".join([*words, "x red, y green"] if self.numbers.shape[-1] == 2 else words)

    def pixels(self) -> Array:
        """RGB, a byte each."""
        low, high = self.scale
        with np.errstate(all="ignore"):
            drawn: Array = self.numbers[..., :3].astype(np.float32 if self.numbers.itemsize <= 4 else np.float64)
            levels = (np.clip(np.nan_to_num((drawn / 2 - low / 2) / (high / 2 - low / 2)), 0, 1) * 255 + 0.5).astype(
                np.uint8
            )
        pixels = np.zeros((*levels.shape[:2], 3), np.uint8)
        pixels[..., : 2 if levels.shape[-1] == 2 else 3] = levels
        rows, columns = np.nonzero(~self._is_present)
        square = max(max(pixels.shape) // 64, 1)
        pixels[rows, columns] = np.array(_MISSING_COLOURS)[(rows // square + columns // square) % 2]
        pixels[self._is_infinite], pixels[self._is_nan] = INFINITY_COLOUR, NAN_COLOUR
        return pixels

    def png(self, largest_side: int | None = None) -> bytes:
        """A picture that is made smaller keeps every mark for NaN and infinity."""
        pixels = self.pixels()
        step = -(-max(pixels.shape[:2]) // largest_side) if largest_side else 1
        pixels = pixels[::step, ::step].copy()
        for mask, colour in ((self._is_infinite, INFINITY_COLOUR), (self._is_nan, NAN_COLOUR)):
            rows, columns = np.nonzero(mask)
            pixels[rows // step, columns // step] = colour
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "PNG")
        return file.getvalue()

    def html(self) -> Html:
        height, width, _ = self.numbers.shape
        longest = max(height, width)
        zoom = _SHOWN_SIDE // longest if longest <= _SHOWN_SIDE else 1 / -(-longest // _LARGEST_SIDE)
        source = f"data:image/png;base64,{base64.b64encode(self.png(_LARGEST_SIDE)).decode('ascii')}"
        image = tag(
            "img", src=source, alt=self.title, width=round(width * zoom) or 1, height=max(round(height * zoom), 16)
        )
        keys = [tag("span", tag("i", style=f"background:rgb{colour}"), f"{text} ") for colour, text in self.marks]
        words = tag("div", code(self.title)), tag("div", muted(self.caption)), tag("div", keys, class_="dk-run-marks")
        return tag("div", image, words, class_="dk-run-picture")

    def text(self) -> str:
        return f"{self.title}: {', '.join([self.caption, *(text for _, text in self.marks)])}"
