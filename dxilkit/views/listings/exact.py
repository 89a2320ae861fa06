"""DXC's text of a line as spans. The printer makes only strings, for speed, so the parser's tokens split them."""

import re

from dxilkit.assembly.parsing.tokens import TOKEN
from dxilkit.common.spans import Kind, Span
from dxilkit.dxil.code import Code
from dxilkit.spec.operations import FUNCTION_PREFIX, Operation

_BUILT_IN_TYPE = re.compile(r"i\d+|half|float|double|void|label|metadata|ptr")


class ExactText:
    """Use it through `code.shared(ExactText)`."""

    def __init__(self, code: Code) -> None:
        self._structs = {code.printer.type(struct) for struct in code.module.structs}

    def spans(self, line: str, operation: Operation | None = None) -> list[Span]:
        """A line of the listing, or what is left of one. `operation` is the one that it calls."""
        spans = self.fragment(line)
        words = [position for position, span in enumerate(spans) if not span.text.isspace()]
        has_result = len(words) > 2 and spans[words[1]].text == "="
        for position in words[2:3] if has_result else words[:1]:
            word = spans[position].text
            if spans[position].kind == "plain" and word[0].isalpha():
                spans[position] = Span(word, "keyword", word)
        return [span._replace(subject=operation) if span.kind == "operation" else span for span in spans]

    def fragment(self, text: str) -> list[Span]:
        """A constant or a type, which begins with no opcode."""
        spans = []
        done = 0
        for token in TOKEN.finditer(text):
            if token.start() > done:
                spans.append(Span(text[done : token.start()]))
            spans.append(Span(token[0], self._kind(token[0])))
            done = token.end()
        return [*spans, Span(text[done:])] if done < len(text) else spans

    def _kind(self, token: str) -> Kind:
        if token.startswith(";"):
            return "comment"
        if token in self._structs or _BUILT_IN_TYPE.fullmatch(token):
            return "type"
        if token.startswith(f"@{FUNCTION_PREFIX}"):
            return "operation"
        if token.endswith(":"):
            return "operand"
        if token.startswith(("%", "@")) or (token.startswith("!") and token[1:].isdigit()):
            return "value"
        if token.endswith('"'):
            return "string"
        return "number" if token.lstrip("+-")[:1].isdigit() else "plain"
