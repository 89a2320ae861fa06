"""HLSL text cut into statements before preprocessing, each with its comments and its spacing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_COMMENT = r"//(?:\\\ *\n|[^\n])* | /\*.*?\*/"
_DIRECTIVE = r"^[\ \t]*\#(?:\\\ *\n|/\*.*?\*/|[^\n])*"
_FLAGS = re.VERBOSE | re.DOTALL | re.MULTILINE
_NOT_CODE = re.compile(rf"""{_COMMENT} | "(?:\\.|[^"\\\n])*" """, _FLAGS)
_MARKS = re.compile(rf"{_DIRECTIVE} | [;{{}}]", _FLAGS)
_TRAILING_COMMENT = re.compile(rf"(?:[\ \t]*(?:{_COMMENT}))+[\ \t]*$", _FLAGS)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>(){}\[\];]*>")
_TYPE_HEAD = re.compile(r"\b(struct|class|enum|typedef)\b|=")
_SEMICOLON = re.compile(r"\s*;")
_NAME = re.compile(r"[^\W\d]\w*")
_DECLARATOR = re.compile(r"([^\W\d]\w*)\s*(?:[=,;]|:(?!:))")
_PLACEMENT = re.compile(r"\s*:\s*(?:packoffset|register)\s*\(\s*c\d[^)]*\)")


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


@dataclass(frozen=True)
class Statement:
    """`text` starts with the space and comments before it, and ends with the comment after it on its line."""

    text: str
    # Where `text` starts, from 1.
    line: int = 1

    @cached_property
    def code(self) -> str:
        """The text with spaces in place of comments and strings."""
        return _NOT_CODE.sub(_blank, self.text)

    @cached_property
    def outline(self) -> str:
        """The code with spaces in place of all brackets and what is in them."""
        outline, count = self.code, 1
        while count:
            outline, count = _BRACKETS.subn(_blank, outline)
        return outline

    @property
    def is_directive(self) -> bool:
        return self.code.lstrip().startswith("#")

    @property
    def head(self) -> list[str]:
        """The names before its braces, or none if it has no braces."""
        head, brace, _ = self.code.partition("{")
        return _NAME.findall(head) if brace and not self.is_directive else []

    @property
    def mentions(self) -> set[str]:
        return set(_NAME.findall(self.code))

    @property
    def code_lines(self) -> list[int]:
        return [self.line + index for index, line in enumerate(self.code.split("\n")) if line.strip()]

    @property
    def declared(self) -> list[str]:
        """The names of the variables or aliases that it declares."""
        return [name for name, _, _ in self._declarators()]

    def alone(self, name: str) -> "Statement":
        """The declaration of just one of its names. The comments stay with the first."""
        declarators = list(self._declarators())
        first, last = declarators[0][1], declarators[-1][2]
        start, end = next((start, end) for each, start, end in declarators if each == name)
        if start == first:
            return Statement(self.text[:end] + self.text[last:])
        spacing = re.match(r"\s*", self.code[:first])
        lead = spacing[0] if spacing else ""
        indent = lead[lead.rindex("\n") :] if "\n" in lead else " "
        return Statement(f"{indent}{self.text[len(lead) : first]}{self.text[start:end]};")

    def unplaced(self) -> "Statement":
        """Without `packoffset` or `register(c0)`."""
        return Statement(_PLACEMENT.sub("", self.text), self.line)

    def _declarators(self) -> Iterator[tuple[str, int, int]]:
        """Each one's name, start and end."""
        for piece in re.finditer(r"[^,;]*[,;]", "" if self.is_directive else self.outline):
            if found := _DECLARATOR.search(piece[0]):
                yield found[1], piece.start() + found.start(), piece.end() - 1


def split(text: str) -> list[Statement]:
    """Declarations, functions and directives. Their texts add up to `text`; the last may have no code."""
    code = Statement(text).code
    ends, depth, opening = [0], 0, 0
    for mark in _MARKS.finditer(code):
        if mark.start() < ends[-1]:
            continue
        if mark[0] == "{":
            opening, depth = opening if depth else mark.start(), depth + 1
            continue
        depth = max(0, depth - (mark[0] == "}"))
        if depth == 0 and _ends_statement(code, ends[-1], opening, mark):
            comment = _TRAILING_COMMENT.match(text, mark.end())
            ends.append(comment.end() if comment else mark.end())
    statements, line = [], 1
    for start, end in zip(ends, [*ends[1:], len(text)], strict=True):
        statements.append(Statement(text[start:end], line))
        line += text.count("\n", start, end)
    return statements


def _ends_statement(code: str, start: int, opening: int, mark: re.Match[str]) -> bool:
    if mark[0] == "}":
        # A function or a block may end without a semicolon; a type or an initialiser may not.
        needs_semicolon = _TYPE_HEAD.search(Statement(code[start:opening]).outline)
        return not needs_semicolon and not _SEMICOLON.match(code, mark.end())
    return mark[0] == ";" or not code[start : mark.start()].strip()


def joined(statements: list[Statement]) -> str:
    """Their texts, with a line break wherever a `//` comment would swallow what follows it."""
    text = ""
    for previous, statement in zip((None, *statements), statements, strict=False):
        is_open = previous is not None and Statement(f"{previous.text};").code[-1] != ";"
        text += statement.text if not is_open or re.match(r"[ \t]*\n", statement.text) else f"\n{statement.text}"
    return text
