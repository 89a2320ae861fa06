"""HLSL source as lines of spans."""

from functools import cache
from typing import Any

from pygments.lexers.graphics import HLSLShaderLexer
from pygments.token import Token

from dxilkit.common.spans import Kind, Span

# The first that a token belongs to decides.
_KINDS: dict[Any, Kind] = {
    Token.Comment.Preproc: "string",
    Token.Comment: "comment",
    Token.Keyword.Type: "type",
    Token.Keyword: "keyword",
    Token.Name.Builtin: "operation",
    Token.Name.Decorator: "operand",
    Token.Literal.Number: "number",
    Token.Literal.String: "string",
}


def hlsl_lines(text: str) -> list[list[Span]]:
    """One item for each of `text.split("\\n")`."""
    lines: list[list[Span]] = [[]]
    # Without a closing mark, the lexer would search the rest of the text from every unclosed comment.
    for _, token, word in HLSLShaderLexer().get_tokens_unprocessed(f"{text}\n*/"):
        first, *others = word.split("\n")
        lines[-1].append(Span(first, _kind(token)))
        lines += ([Span(other, _kind(token))] for other in others)
    return lines[:-1]


@cache
def _kind(token: tuple[str, ...]) -> Kind:
    return next((kind for family, kind in _KINDS.items() if token in family), "plain")
