"""A host struct beside the shader's buffer, with the first mismatch marked."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.hlsl.options import Arguments
from dxilkit.cbuffer.host.headers.request import HostStruct
from dxilkit.cbuffer.host.matching import Comparison, Match, compare
from dxilkit.cbuffer.host.sources import read_host
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.cbuffer.usage import FieldUsage
from dxilkit.common.phrases import counted, first_few
from dxilkit.common.text import visible
from dxilkit.views.host.picture import Panel, colours_of, side_by_side
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, note, table
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 20


def check(
    layout: Layout,
    host_struct: object,
    struct: str | None = None,
    args: Arguments = (),
    guess: bool = True,
    usage: Sequence[FieldUsage] | None = None,
) -> "HostCheck":
    """Compare the buffer with a C++ header, its text, a ctypes structure or a NumPy dtype."""
    host = read_host(layout, host_struct, struct, args, guess)
    used = {each.field.path for each in usage or () if each.is_read or each.is_written}
    return HostCheck(compare(layout, host.struct, used), host)


class HostCheck(View):
    """Whether a host struct puts each value where the shader reads it. True if it does."""

    _styles = ("host",)

    def __init__(self, comparison: Comparison, host: HostStruct) -> None:
        self._host = host
        self._comparison = comparison
        self._first = comparison.first_mismatch
        self._mismatches = [match for match in comparison.matches if match.status != "ok"]
        self._by_position = [each for each in comparison.matches if (each.status, each.paired_by) == ("ok", "position")]

    @property
    def ok(self) -> bool:
        """Whether every field is at the right offset, with the right kind of number."""
        return self._first is None

    @property
    def first_mismatch(self) -> str | None:
        """The path of the mismatched field at the lowest offset, or None."""
        return self._first.field.path if self._first else None

    @property
    def is_certain(self) -> bool:
        """False if the struct was guessed or may depend on a missing include, or a member pairs only by position."""
        return not (self._by_position or self._host.is_guess or self._host.is_conditional)

    @property
    def struct(self) -> str:
        """The name of the host's struct that was compared."""
        return self._host.struct.name

    @property
    def notes(self) -> list[str]:
        """What was guessed, paired only by position, or not checked."""
        return list(self._notes())

    @property
    def fields(self) -> "pd.DataFrame":
        """One row for each field of the shader: what the host has for it, a `status` and the `problem`."""
        from dxilkit.tables.host import match_table

        return match_table(self._comparison.matches)

    def __bool__(self) -> bool:
        return self.ok

    def _verdict(self) -> str:
        total = counted(len(self._comparison.matches), "field")
        if not self.ok:
            return f"{len(self._mismatches):,} of {total} mismatched"
        if self._by_position:
            return f"{total} at the right bytes, {len(self._by_position):,} paired by position only"
        return f"{total}, all matching" + (" unless a missing include decides" if self._host.is_conditional else "")

    def _problems(self) -> list[str]:
        size_problem = [self._comparison.size_problem] if self._comparison.size_problem else []
        return list(dict.fromkeys([*size_problem, *(match.problem for match in self._mismatches)]))

    def _notes(self) -> Iterator[str]:
        comparison = self._comparison
        yield from self._host.cautions
        if comparison.layout.origin == "inferred":
            yield "The layout is inferred from the loads, so only what is read is checked."
        if pairs := [f"{match.field.path} with {match.host.path}" for match in self._by_position if match.host]:
            yield f"Paired by position only, so a swap would not show: {first_few(pairs, 4)}."
        if self.ok and comparison.extras and comparison.layout.origin != "inferred":
            yield f"Only the host has {first_few([each.path for each in comparison.extras], 6)}."
        if self.ok and comparison.layout.origin != "inferred" and (longer := _longer_arrays(comparison)):
            yield f"The host has more elements than the shader: {first_few(longer, 4)}."

    def _text(self) -> str:
        provenance = f" ({self._host.provenance})" if self._host.provenance else ""
        problems = self._problems()
        lines = [f"{self._comparison.layout.name} against the host's {self.struct}{provenance}: {self._verdict()}"]
        lines += (f"  {problem}" for problem in problems[:_LISTED])
        if len(problems) > _LISTED:
            lines.append(f"  ... {len(problems) - _LISTED:,} more in .fields")
        lines += (f"  {text}" for text in self._notes())
        return "\n".join(map(visible, lines))

    def _html(self) -> Html:
        title = f"{self._comparison.layout.name} against the host's {self.struct}"
        verdict = badge(self._verdict(), "bad" if not self.ok else "good" if self.is_certain else "warn")
        parts = [heading(title, verdict, muted(self._host.provenance))]
        if self._first and self._first.status != "wrong size":
            parts.append(note("First mismatch: ", self._first.problem, ".", tone="bad"))
        if self._comparison.size_problem:
            parts.append(note("Wrong size: ", self._comparison.size_problem, ".", tone="bad"))
        parts += (note(text, tone="warn") for text in self._notes())
        parts.append(side_by_side(self._panels(), self._comparison.layout.has_rows))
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
        marked, host_marked = _paths(first.field if first else None), _paths(first.host if first else None)
        pointer, host_pointer = (first.offset, first.host_offset) if first else (None, None)
        unsure = frozenset(match.field.path for match in self._by_position)
        host_unsure = frozenset(path for path, partner in comparison.partners.items() if partner.path in unsure)
        return [
            Panel("shader", layout.size, fields, colours, marked, pointer, unsure),
            Panel("host", host.size, comparison.host_fields, host_colours, host_marked, host_pointer, host_unsure),
        ]


def _longer_arrays(comparison: Comparison) -> list[str]:
    """The host's members that go on for a row or more after the last of the shader's."""
    end = max((match.field.offset + match.field.size for match in comparison.matches), default=0)
    return [
        each.path
        for each in comparison.host_fields
        if each.path in comparison.partners and each.offset + each.size >= round_up(end, ROW_BYTES) + ROW_BYTES
    ]


def _paths(field: Field | None) -> frozenset[str]:
    return frozenset([field.path] if field else [])


def _table_row(match: Match) -> tuple[object, ...]:
    return code(match.field.path), code(match.field.type_text), match.offset, match.host_offset, match.status
