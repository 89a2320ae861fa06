"""Text as a flat list of strings, and a cursor over it. Places are worked out only when asked for."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Container
from typing import TypeVar

from dxilkit.assembly.parsing.hints import likely_cause
from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.errors import DxilError, LimitError
from dxilkit.ir import names

_T = TypeVar("_T")

END = ""
# A label or a field name keeps its colon, and a name keeps its sigil.
TOKEN = re.compile(
    r"""[,()=*\[\]{}<>]
      | [-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?(?![-\w$.:])
      | [0-9]+(?=x[\s<\[{%])
      | [%@!\#^]?[-A-Za-z0-9_$.\\]+:?
      | [%@$!]?"[^"]*":?
      | ;.*
      | \S""",
    re.VERBOSE,
)
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LABEL_COMMENT = re.compile(r";\s*<label>:([0-9]{1,18})")
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_UNSIGNED = re.compile(r"[0-9]{1,20}")
# Readers look this far ahead without checking for the end.
_LOOKAHEAD = 4


class Cursor:
    """A token is known by its index in `tokens`; `position` is that of the next one."""

    def __init__(self, text: str) -> None:
        self._lines = _LINE_BREAK.split(text) if "\r" in text else text.split("\n")
        self.tokens: list[str] = []
        self.position = 0
        self.header_comments: list[str] = []
        # The N of a `; <label>:N` comment, by the token that follows it.
        self.label_comments: dict[int, int] = {}
        self._line_starts: list[int] = []
        self._columns: tuple[int, list[int]] = (-1, [])
        self._depth = 0
        self._split()
        self.end = len(self.tokens)
        self.tokens += [END] * _LOOKAHEAD

    def _split(self) -> None:
        tokens, starts, find = self.tokens, self._line_starts, TOKEN.findall
        for line in self._lines:
            starts.append(len(tokens))
            found = find(line)
            if found and found[-1][0] == ";":
                comment = found.pop()
                if not tokens and not found:
                    self.header_comments.append(comment[1:].rstrip())
                elif not found and (label := _LABEL_COMMENT.match(comment)):
                    self.label_comments[len(tokens)] = int(label[1])
            tokens += map(sys.intern, found)

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] != token:
            return False
        self.position += 1
        return True

    def accept_pair(self, first: str, second: str) -> bool:
        return self.peek(1) == second and self.accept(first) and self.accept(second)

    def expect(self, token: str, purpose: str = "") -> None:
        if self.tokens[self.position] != token:
            raise self.unexpected(f"'{token}' {purpose}".rstrip())
        self.position += 1

    def one_of(self, words: Container[str], what: str) -> str:
        if self.peek() not in words:
            raise self.unexpected(what, words)
        return self.take()

    def any_of(self, words: Container[str]) -> list[str]:
        found = []
        while self.tokens[self.position] in words:
            found.append(self.take())
        return found

    def unsigned(self, what: str, bits: int = 64) -> int:
        token = self.tokens[self.position]
        if not _UNSIGNED.fullmatch(token):
            raise self.unexpected(what)
        if int(token) >> bits:
            raise self.error(f"{what} must be less than 2^{bits}, but is {token}")
        self.position += 1
        return int(token)

    def parenthesized(self, read: Callable[[], _T]) -> _T:
        self.expect("(")
        value = read()
        self.expect(")")
        return value

    def at_string(self) -> bool:
        token = self.tokens[self.position]
        return len(token) > 1 and token[0] == token[-1] == '"'

    def string(self, what: str = "a string in double quotes") -> str:
        if not self.at_string():
            raise self.unexpected(what)
        return self.unescape(self.take()[1:-1])

    def unescape(self, text: str) -> str:
        if text.isascii() and "\\" not in text:
            return text
        try:
            data = names.encode(text)
        except UnicodeEncodeError:
            raise self.error("this string holds half of a UTF-16 surrogate pair", at=self.position - 1) from None
        return names.decode(_ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode().replace("\\", "5C")), data))

    def key(self, token: str) -> str:
        """One spelling for `%x` and `%"x"`. A quoted number stays quoted, since it is a name."""
        if token[1:2] != '"':
            return token
        name = self.unescape(token[2:-1])
        return f'{token[0]}"{name}"' if name.isdigit() or name[:1] in '"' else token[0] + name

    def items(self, read: Callable[[], _T], closer: str) -> list[_T]:
        """A list with commas, whose opening bracket has been taken."""
        self.descend()
        found = []
        if not self.accept(closer):
            found.append(read())
            while self.accept(","):
                found.append(read())
            if not self.accept(closer):
                raise self.unexpected(f"',' or '{closer}'")
        self.ascend()
        return found

    def descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING_DEPTH:
            raise self.error(f"brackets are nested more than {MAX_NESTING_DEPTH} levels deep", kind=LimitError)

    def ascend(self) -> None:
        self._depth -= 1

    def starts_line(self, at: int) -> bool:
        return self._line_starts[bisect_right(self._line_starts, at) - 1] == at

    def place(self, at: int) -> tuple[int, int]:
        """The token's line and column, from 1. The end of the text is just after the last token."""
        if at >= self.end:
            return self.place_after(self.end - 1) if self.end else (1, 1)
        row = bisect_right(self._line_starts, at) - 1
        line, within = self._lines[row], at - self._line_starts[row]
        if not within:
            return row + 1, len(line) - len(line.lstrip()) + 1
        if self._columns[0] != row:
            self._columns = (row, [match.start() + 1 for match in TOKEN.finditer(line)])
        return row + 1, self._columns[1][within]

    def place_after(self, at: int) -> tuple[int, int]:
        line, column = self.place(at)
        return line, column + len(self.tokens[at])

    def error(
        self, message: str, hint: str = "", at: int | None = None, kind: type[DxilError] = DxilError
    ) -> DxilError:
        return self._error_at(self.place(self.position if at is None else at), message, hint, kind)

    def unexpected(self, what: str, choices: object = (), hint: str = "") -> DxilError:
        """`choices` are the words that could have stood here, for a spelling hint."""
        at = min(self.position, self.end)
        token, place = self.tokens[at], self.place(at)
        found = "the end of the text" if token == END else f"'{shorten(token)}'"
        hint = likely_cause(token, self._lines[place[0] - 1], place[1], choices) or hint
        return self._error_at(place, f"expected {what}, but found {found}", hint, DxilError)

    def unfinished(self, error: DxilError, start: int) -> DxilError:
        """Moves an error from the start of a line to the end of the statement that was cut short before it."""
        at = self.position
        if not (start < at < self.end and self.starts_line(at) and (error.line, error.column) == self.place(at)):
            return error
        if error.hint or not error.message.startswith("expected"):
            return error
        hint = "The statement stops short at the end of this line."
        return self._error_at(self.place_after(at - 1), f"{error.message} on the next line", hint, DxilError)

    def _error_at(self, place: tuple[int, int], message: str, hint: str, kind: type[DxilError]) -> DxilError:
        line, column = place
        return kind(message, hint=hint, line=line, column=column, source_line=self._lines[line - 1])


def name_of(key: str) -> str:
    """The name that a key stands for, which is "" for a number."""
    if key[1:2] == '"':
        return key[2:-1]
    return "" if key[1:].isdigit() else key[1:]


def is_name(token: str, sigil: str) -> bool:
    return len(token) > 1 and token[0] == sigil and token[-1] != ":"


def shorten(text: object, most: int = 80) -> str:
    text = str(text)
    return text if len(text) <= most else f"{text[: most - 3]}..."
