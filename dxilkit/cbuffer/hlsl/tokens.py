"""Tokens of preprocessed source, and a cursor over them that words the errors."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from dxilkit.common import limits
from dxilkit.errors import DxilError, LimitError

# `>>` is two tokens, since it may close two templates.
TOKEN = re.compile(
    r"""[^\W\d]\w* | \.?\d(?:[eEpP][+-]|[\w.])* | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
    | :: | << | [<>=!]= | && | \|\| | \S""",
    re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# Templates are read again for each instance, so the work can outgrow the source.
_MAX_REREAD_TOKENS = 150_000


@dataclass(frozen=True, slots=True)
class FileLines:
    """A file's lines, for error messages. The text that was passed in has no name."""

    name: str | None
    lines: Sequence[str]

    def error(
        self, line: int, message: str, hint: str = "", word: str = "", kind: type[DxilError] = DxilError
    ) -> DxilError:
        """An error that quotes the line, with a caret under `word` if it is there just once."""
        text = self.lines[line - 1] if 0 < line <= len(self.lines) else None
        pattern = rf"\b{word}\b" if word.isidentifier() else re.escape(word)
        starts = [found.start() for found in re.finditer(pattern, text)] if text and word and len(text) < 2000 else []
        column = starts[0] + 1 if len(starts) == 1 else None
        message = f"in {self.name}: {message}" if self.name else message
        return kind(message, hint=hint, line=line, column=column, source_line=text)


class Pragmas(NamedTuple):
    """What `#pragma pack_matrix` has set; None where nothing."""

    is_row_major: bool | None = None


class Token(NamedTuple):
    """A word, number or operator. The last token of the input has no text."""

    text: str
    source: FileLines
    line: int
    pragmas: Pragmas = Pragmas()

    @property
    def is_name(self) -> bool:
        """Whether it is an identifier or keyword."""
        return self.text.isidentifier()

    def error(self, message: str, hint: str = "", kind: type[DxilError] = DxilError) -> DxilError:
        """An error located here."""
        return self.source.error(self.line, message, hint, self.text, kind)

    def __str__(self) -> str:
        return repr(self.text[:80]) if self.text else "the end of the text"


class Cursor:
    """A position in a token list."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.position = 0
        self._depth = 0
        self._reread = 0

    def peek(self, ahead: int = 0) -> Token:
        """A token that has not been taken yet."""
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def at(self, *texts: str) -> bool:
        """Whether the next token is one of these."""
        return self.tokens[self.position].text in texts

    def take(self) -> Token:
        """Move past the next token."""
        token = self.tokens[self.position]
        if not token.text:
            raise token.error("the text ends in the middle of a declaration")
        self.position += 1
        return token

    def accept(self, *texts: str) -> bool:
        """Move past the next token if it is one of these."""
        found = self.at(*texts)
        self.position += found
        return found

    def expect(self, text: str) -> Token:
        """Move past the next token, which must be this one."""
        if not self.at(text):
            raise self.unexpected(f"'{text}'")
        return self.take()

    def name(self, what: str) -> Token:
        """Move past the next token, which must be a name."""
        if not self.peek().is_name:
            raise self.unexpected(what)
        return self.take()

    def unexpected(self, wanted: str) -> DxilError:
        """The error for a next token that is not what the grammar needs."""
        token = self.peek()
        if wanted == "';'" and self.position and self.peek(-1).line != token.line:
            return self.peek(-1).error(f"expected ';' after {self.peek(-1)}")
        return token.error(f"expected {wanted}, found {token}")

    def skip(self) -> None:
        """Move past one token, or past a bracket and all up to its partner."""
        opened: list[Token] = []
        while True:
            if opened and self.at(""):
                raise opened[-1].error(f"this {opened[-1]} is never closed")
            token = self.take()
            if token.text in _CLOSERS:
                opened.append(token)
            elif token.text in (")", "]", "}") and (not opened or _CLOSERS[opened.pop().text] != token.text):
                raise token.error(f"this {token} has no partner")
            if not opened:
                return

    def skip_to(self, *texts: str) -> None:
        """Move up to the first of these tokens that is outside all brackets."""
        while not self.at(*texts):
            if self.at("", "}"):
                raise self.unexpected(f"'{texts[0]}'")
            self.skip()

    def skip_angles(self) -> None:
        """Move past `<` and all up to its `>`."""
        opening = self.expect("<")
        depth = 1
        while depth:
            if self.at("", "}"):
                raise opening.error("this '<' is never closed")
            depth += self.at("<") - self.at(">")
            self.skip()

    def text_since(self, start: int) -> str:
        """The tokens from a position up to here, spaced as people write types."""
        text = " ".join(token.text for token in self.tokens[start : self.position])
        return re.sub(r" (?=[<>,]|::)|(?<=<) |(?<=::) ", "", text)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Count one level of the grammar's recursion."""
        if self._depth >= limits.MAX_NESTING_DEPTH:
            raise self.peek().error("declarations, templates or brackets are nested too deeply", kind=LimitError)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def revisiting(self, start: int) -> Iterator[None]:
        """Read from an earlier position, then come back."""
        if self._reread > _MAX_REREAD_TOKENS:
            raise self.peek().error("templates expand to too many declarations", kind=LimitError)
        resume, self.position = self.position, start
        try:
            with self.nested():
                yield
        finally:
            self._reread += 1 + abs(self.position - start)
            self.position = resume
