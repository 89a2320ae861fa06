"""A host struct beside the shader's buffer, with the first mismatch marked."""

from typing import TYPE_CHECKING

from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.host.c_text import read_c_struct
from dxilkit.cbuffer.host.c_types import is_ctypes_struct, read_ctypes_struct
from dxilkit.cbuffer.host.matching import Comparison, Match, compare
from dxilkit.cbuffer.model import Layout, Struct
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.views.host.picture import Panel, colours_of, side_by_side
from dxilkit.views.html import Html, badge, code, escape, fold, heading, note, table
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 20


def check(layout: Layout, host_struct: object) -> "HostCheck":
    """Compare the buffer with a ctypes structure, a NumPy dtype or the text of a C struct."""
    return HostCheck(compare(layout, _read(layout, host_struct)))


def _read(layout: Layout, host_struct: object) -> Struct:
    if isinstance(host_struct, str):
        return read_c_struct(host_struct, (layout.name, layout.type_name or layout.name))
    if is_ctypes_struct(host_struct):
        return read_ctypes_struct(host_struct)
    from dxilkit.cbuffer.dtypes import read_dtype_struct

    struct = read_dtype_struct(host_struct)
    if struct is None:
        raise TypeError(f"expected a ctypes structure, a NumPy dtype or C text, not {type(host_struct).__name__}")
    return struct


class HostCheck(View):
    """Whether a host struct puts each value where the shader reads it. True if it does."""

    _styles = ("host",)

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._first = comparison.first_mismatch
        self._mismatches = [match for match in comparison.matches if match.status != "ok"]

    @property
    def ok(self) -> bool:
        """Whether every field is at the right offset, with the right kind of number."""
        return self._first is None

    @property
    def first_mismatch(self) -> str | None:
        """The path of the mismatched field at the lowest offset, or None."""
        return self._first.field.path if self._first else None

    @property
    def fields(self) -> "pd.DataFrame":
        """One row for each field of the shader: what the host has for it, a `status` and the `problem`."""
        from dxilkit.tables.host import match_table

        return match_table(self._comparison.matches)

    def __bool__(self) -> bool:
        return self.ok

    def _verdict(self) -> str:
        total = counted(len(self._comparison.matches), "field")
        return f"{total}, all matching" if self.ok else f"{len(self._mismatches):,} of {total} mismatched"

    def _text(self) -> str:
        lines = [f"{self._comparison.layout.name} against the host's {self._comparison.host.name}: {self._verdict()}"]
        lines += (f"  {match.problem}" for match in self._mismatches[:_LISTED])
        lines += [f"  ... {len(self._mismatches) - _LISTED:,} more in .fields"] * (len(self._mismatches) > _LISTED)
        return "\n".join(map(visible, lines))

    def _html(self) -> Html:
        layout, host = self._comparison.layout, self._comparison.host
        parts = [
            heading(
                f"{layout.name} against the host's {host.name}", badge(self._verdict(), "good" if self.ok else "bad")
            )
        ]
        if self._first:
            parts.append(note("First mismatch: ", self._first.problem, ".", tone="bad"))
        if layout.origin == "inferred":
            parts.append(note("The layout is inferred from the loads, so only what is read is checked.", tone="warn"))
        parts.append(side_by_side(self._panels()))
        if len(self._mismatches) > 1:
            rows = [_table_row(match) for match in self._mismatches]
            listing = table(("field", "type", "shader", "host", ""), rows, _LISTED, ".fields")
            parts.append(fold(f"{len(rows):,} mismatches", listing))
        return escape(parts)

    def _panels(self) -> list[Panel]:
        comparison, first = self._comparison, self._first
        layout, host = comparison.layout, comparison.host
        fields = [match.field for match in comparison.matches]
        colours = colours_of(fields)
        host_colours = {path: colours[partner.path] for path, partner in comparison.partners.items()}
        mark = (_paths(first.field), first.offset) if first else (_paths(None), None)
        host_mark = (_paths(first.host), first.host_offset) if first else mark
        return [
            Panel("shader", layout.size, fields, colours, *mark),
            Panel("host", host.size, comparison.host_fields, host_colours, *host_mark),
        ]


def _paths(field: Field | None) -> frozenset[str]:
    return frozenset([field.path] if field else [])


def _table_row(match: Match) -> tuple[object, ...]:
    return code(match.field.path), code(match.field.type_text), match.offset, match.host_offset, match.status
