"""Shading a control flow graph's blocks by numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from dxilkit.views.html import Html, muted, tag

# As many as `graph.css` has.
_SHADES = 5


@dataclass(frozen=True)
class Shading:
    """`amounts` goes by block number; a block that is missing, or has 0, stays plain.

    `title` heads the legend, and `unit` follows each block's number: "12 live".
    """

    title: str
    unit: str
    amounts: Mapping[int, int]

    def remark(self, block: int) -> str:
        return f"{self.amounts.get(block, 0):,} {self.unit}"

    def marks(self, block: int) -> tuple[str, ...]:
        """The CSS classes of a block's node."""
        amount = self.amounts.get(block, 0)
        if amount <= 0:
            return ()
        return "dk-shaded", next(shade for shade, (_, high) in self._bands.items() if amount <= high)

    def legend(self) -> Html:
        keys = [
            tag("span", tag("i", class_=shade), f"{low:,}" if low == high else f"{low:,}\u2013{high:,}")
            for shade, (low, high) in self._bands.items()
        ]
        return tag("div", muted(self.title), keys, class_="dk-graph-key")

    @cached_property
    def _bands(self) -> dict[str, tuple[int, int]]:
        """Each shade with its lowest and highest amount. The largest amount always has the darkest."""
        most = max(self.amounts.values(), default=0)
        ends = [most * step // _SHADES for step in range(_SHADES + 1)]
        return {
            f"dk-shade-{step}": (ends[step - 1] + 1, ends[step])
            for step in range(1, _SHADES + 1)
            if ends[step] > ends[step - 1]
        }
