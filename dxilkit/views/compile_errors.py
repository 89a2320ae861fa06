"""A compiler's messages beside the source lines that they are about."""

import re
from collections import defaultdict

from dxilkit.views.html import badge, escape, fold, heading, muted, shorten, styled, tag

_CONTEXT_LINES = 2
_MOST_MESSAGES = 20
_TONES = {"error": "bad", "warning": "warn", "note": "plain"}


def compile_errors_html(source: str, source_name: str, output: str) -> str:
    lines = source.splitlines()
    pattern = rf"^(?:\./)?{re.escape(source_name)}:(\d+):(\d+): (?:fatal )?(error|warning|note): (.*)"
    messages = defaultdict(list)
    located = re.findall(pattern, output, re.MULTILINE)[:_MOST_MESSAGES]
    for line, column, kind, text in located:
        messages[min(int(line), len(lines))].append(
            tag("div", badge(kind, _TONES[kind]), " ", text, title=f"column {column}")
        )
    near = {number + step for number in messages for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    rows = [
        tag(
            "tr",
            tag("td", muted(number)),
            tag("td", tag("code", shorten(lines[number - 1], 300))),
            tag("td", escape(messages.get(number))),
            class_="dk-refused" if number in messages else None,
        )
        for number in sorted(near)
        if 0 < number <= len(lines)
    ]
    body = tag("table", tag("tbody", rows), class_="dk-table dk-compile") if rows else None
    # An error in an include has no row, so the compiler's own words must show it.
    is_all_shown = 0 < output.count("error: ") == sum(kind == "error" for _, _, kind, _ in located)
    said = fold(muted("What the compiler said"), tag("pre", shorten(output, 20_000)), is_open=not is_all_shown)
    return str(styled([heading(source_name, badge("does not compile", "bad")), body, said], "report"))
