"""Syntax colours for an instruction's text."""

import re
from collections.abc import Iterator

from dxilkit.views.html import tag

_TOKEN = re.compile(
    r"(?P<note>\u00ab[^\u00bb]*\u00bb?|; .*)"
    r'|(?P<value>[%@](?:"[^"]*"?|[-\w.$]+))'
    r"|(?P<operand>\w+=)"
    r"|(?P<operation>\b[A-Z][\w.]*(?=\())"
    r"|(?P<opcode>(?:^|(?<== ))[a-z_]+\b(?!\.))"
    r"|(?P<number>(?<![\w.])-?\d[\w.+-]*)"
)


def coloured(text: str, element: str) -> Iterator[str]:
    """The text in pieces, with each token in an `element` of its class."""
    done = 0
    for token in _TOKEN.finditer(text):
        yield text[done : token.start()]
        yield tag(element, token[0], class_=f"dk-t-{token.lastgroup}")
        done = token.end()
    yield text[done:]
