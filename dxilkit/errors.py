"""The one error root, and the record of a fault that a reader survived."""

from dataclasses import dataclass
from typing import NamedTuple

from dxilkit.common.text import visible


class DxilError(Exception):
    """Input that dxilkit cannot use. The text says what is wrong, where, and what to do.

    `offset` counts bytes in the file, `bit` counts from the bitcode's magic, and `line` and
    `column` count from 1 in text; each is None where it does not apply.
    """

    def __init__(
        self,
        message: str,
        *,
        hint: str = "",
        offset: int | None = None,
        bit: int | None = None,
        line: int | None = None,
        column: int | None = None,
        source_line: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.offset = offset
        self.bit = bit
        self.line = line
        self.column = column
        self.source_line = source_line

    @property
    def headline(self) -> str:
        """The message, after the place if there is one."""
        places = (("line", self.line), ("column", self.column), ("byte", self.offset), ("bit", self.bit))
        where = ", ".join(f"{unit} {number}" for unit, number in places if number is not None)
        return f"{where}: {self.message}" if where else self.message

    def __str__(self) -> str:
        lines = [self.headline, *self._excerpt()]
        if self.hint:
            lines.append(self.hint)
        return visible("\n".join(lines))

    def _excerpt(self) -> list[str]:
        if self.source_line is None:
            return []
        caret = (self.column or 1) - 1
        start = max(0, caret - 100)
        shown = self.source_line[start : caret + 100].replace("\t", " ").rstrip()
        return [f"  {shown}", f"  {' ' * (caret - start)}^"] if self.column else [f"  {shown}"]


class LimitError(DxilError):
    """The input is past one of the limits that keep time and memory in proportion to the file."""


class NotAShaderError(DxilError):
    """The content is of some other kind altogether, as opposed to a damaged shader."""


class DxilWarning(UserWarning):
    """The shader opened, but part of it is damaged or its compiler complained."""


class Place(NamedTuple):
    """Where in a shader something is, as far as that is known. `record` names the bitstream record at `bit`."""

    function: str | None = None
    block: int | None = None
    instruction: int | None = None
    bit: int | None = None
    line: int | None = None
    column: int | None = None
    record: str | None = None


NOWHERE = Place()


@dataclass(frozen=True, slots=True)
class Fault:
    """Something wrong that a reader noted and then read past."""

    message: str
    hint: str = ""
    place: Place = NOWHERE
    # DXC reads past this one silently, so it is advice and not an error.
    is_tolerated: bool = False
