"""A buffer's fields under HLSL's rules, beside the same fields under four other sets."""

from typing import TYPE_CHECKING

from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.model import Layout, Matrix
from dxilkit.cbuffer.rules import OTHER_RULES, Rules
from dxilkit.common.text import visible
from dxilkit.views.host.picture import Panel, colours_of, side_by_side
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, note, table, tag
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 40


class _Outcome:
    """What one set of rules makes of the buffer."""

    def __init__(self, rules: Rules, layout: Layout, fields: list[Field]) -> None:
        placed = rules.apply(layout)
        self.name, self.column, self.size = rules.name, rules.column, placed.size
        self.fields = flatten(placed)
        self.caveats = [rules.caveat(field) for field in fields]
        self.differs = [_placement(old) != _placement(new) for old, new in zip(fields, self.fields, strict=True)]
        self.first = next((new for new, differs in zip(self.fields, self.differs, strict=True) if differs), None)

    @property
    def verdict(self) -> str:
        if self.first:
            return f"first differs at {self.first.path}"
        return "same offsets, with caveats" if any(self.caveats) else "same offsets"


def _placement(field: Field) -> tuple[int, ...]:
    """All that decides where a field's components are."""
    strides = [array.stride for array in field.arrays if array.count > 1]
    if isinstance(field.element, Matrix) and field.element.vectors > 1:
        strides.append(field.element.stride)
    return (field.offset, field.kind.size, *strides)


def compare_rules(layout: Layout) -> "RulesComparison":
    """The buffer's fields under C, structured-buffer, std140 and WGSL uniform rules."""
    return RulesComparison(layout)


class RulesComparison(View):
    """The same fields under a constant buffer's rules and under those of other languages and buffers."""

    _styles = ("host",)

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._fields = flatten(layout)
        self._outcomes = [_Outcome(rules(), layout, self._fields) for rules in OTHER_RULES]

    @property
    def sizes(self) -> dict[str, int]:
        """The size in bytes under each set of rules, keyed as the columns of `fields` are."""
        return {"cbuffer": self._layout.size, **{outcome.column: outcome.size for outcome in self._outcomes}}

    @property
    def fields(self) -> "pd.DataFrame":
        """Each field's offset under `cbuffer`, `c`, `structured`, `std140` and `wgsl` rules, and any `caveats`."""
        from dxilkit.tables.host import offset_table

        others = {outcome.column: outcome.fields for outcome in self._outcomes}
        return offset_table(self._fields, others, [self._caveats(index) for index in range(len(self._fields))])

    def _caveats(self, index: int) -> str:
        return "; ".join(f"{each.name}: {each.caveats[index]}" for each in self._outcomes if each.caveats[index])

    def _text(self) -> str:
        lines = [f"{self._layout.name}: {self._layout.size} bytes as a {self._layout.kind}"]
        lines += (f"  {each.name}: {each.size} bytes, {each.verdict}" for each in self._outcomes)
        return "\n".join(map(visible, lines))

    def _html(self) -> Html:
        colours = colours_of(self._fields)
        panels = [Panel(self._layout.kind, self._layout.size, self._fields, colours)]
        for each in self._outcomes:
            marked = frozenset([each.first.path] if each.first else [])
            panels.append(Panel(each.name, each.size, each.fields, colours, marked))
        badges = [badge(f"{each.name}: {each.verdict}"[:90], _tone(each)) for each in self._outcomes]
        inferred = self._layout.origin == "inferred"
        header = ("field", "type", self._layout.kind, *(each.name for each in self._outcomes), "")
        rows = [self._table_row(index) if index < _LISTED else () for index in range(len(self._fields))]
        offsets = tag("div", table(header, rows, _LISTED, ".fields"), class_="dk-host-offsets")
        return escape(
            [
                heading(f"{self._layout.name} under other rules"),
                tag("div", badges, class_="dk-heading"),
                note("The layout is inferred: unread members are absent.", tone="warn") if inferred else None,
                side_by_side(panels),
                fold("Offsets", offsets, is_open=len(rows) <= 12),
            ]
        )

    def _table_row(self, index: int) -> tuple[object, ...]:
        field = self._fields[index]
        offsets = [_offset_cell(field, each.fields[index], each.differs[index]) for each in self._outcomes]
        return code(field.path), code(field.type_text), field.offset, *offsets, muted(self._caveats(index))


def _tone(outcome: _Outcome) -> str:
    return "bad" if outcome.first else "warn" if any(outcome.caveats) else "good"


def _offset_cell(old: Field, new: Field, differs: bool) -> Html:
    if not differs:
        return muted(new.offset)
    strides = _placement(new)[2:]
    has_new_stride = strides != _placement(old)[2:]
    return escape([tag("b", new.offset), f" stride {', '.join(map(str, strides))}" if has_new_stride else None])
