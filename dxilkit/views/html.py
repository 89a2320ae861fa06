"""HTML pieces that every view shares. A `str` is always text; only `Html` is markup."""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from dxilkit.common.spans import Span, Spans
from dxilkit.common.text import visible


class Html(str):
    """Markup that is safe to emit as it is."""

    __slots__ = ()


def escape(content: object) -> Html:
    """None is nothing, and a list, tuple or generator is its items one after another."""
    if isinstance(content, Html):
        return content
    if content is None:
        return Html()
    if isinstance(content, Iterable) and not isinstance(content, str | bytes):
        return Html("".join(map(escape, content)))
    return Html(html.escape(visible(str(content))))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. `class_` is `class`, `data_row` is `data-row`; None and False drop an attribute."""
    spelled = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{"" if value is True else html.escape(visible(str(value)))}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{spelled}>{escape(children)}</{name}>")


def code(text: object) -> Html:
    return tag("code", text)


def coloured(spans: Spans, element: str = "span", describe: Callable[[Span], dict[str, object]] | None = None) -> Html:
    """A line of code in its syntax colours. In SVG the `element` is "tspan". `describe` gives a span's attributes."""
    return escape(
        span.text
        if span.kind == "plain"
        else tag(element, span.text, class_=f"dk-t-{span.kind}", **(describe(span) if describe else {}))
        for span in spans
    )


def prose(text: str) -> Html:
    """Text in which what stands between backticks is set as code."""
    pieces = text.split("`") if text.count("`") % 2 == 0 else [text]
    return escape(code(piece) if position % 2 else piece for position, piece in enumerate(pieces))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}\u2026"


def muted(*children: object) -> Html:
    return tag("span", *children, class_="dk-muted")


def badge(text: object, tone: str = "plain", title: str | None = None) -> Html:
    """`tone` is "plain", "good", "bad", "warn" or "info"."""
    # An untrusted notebook keeps no stylesheet, and there the margin parts a badge from its neighbours.
    return tag("span", text, class_=f"dk-badge dk-{tone}", title=title, style="margin:0 3px")


def heading(title: object, *details: object) -> Html:
    return tag("div", tag("b", title, class_="dk-title"), ([" ", detail] for detail in details), class_="dk-heading")


def note(*children: object, tone: str = "info") -> Html:
    return tag("div", *children, class_=f"dk-note dk-{tone}")


def fold(summary: object, *children: object, is_open: bool = False) -> Html:
    return tag("details", tag("summary", summary), tag("div", *children, class_="dk-folded"), open=is_open)


def table(header: Sequence[object], rows: Sequence[Sequence[object]], limit: int = 40, rest: str = "") -> Html:
    """At most `limit` rows, then a line that counts the others and says, in `rest`, where they are."""
    body = [tag("tr", (tag("td", cell) for cell in row)) for row in rows[:limit]]
    if len(rows) > limit:
        more = muted(f"\u2026 {len(rows) - limit:,} more", f" in {rest}" if rest else None)
        body.append(tag("tr", tag("td", more, colspan=len(rows[0]))))
    head = tag("thead", tag("tr", (tag("th", cell) for cell in header))) if header else None
    return framed_table(head, tag("tbody", body))


def framed_table(*parts: object) -> Html:
    """A table that scrolls sideways if it must, and that stays on the left without a stylesheet."""
    return tag("div", tag("table", parts, class_="dk-table", style="margin:0"), class_="dk-scroll")


def with_plain_form(drawn: object, plain: object) -> Html:
    """`drawn`, which needs SVG or a stylesheet, or else `plain`: a notebook that is not trusted strips both."""
    return escape([tag("div", drawn, class_="dk-drawn", hidden="hidden"), tag("div", plain, class_="dk-undrawn")])


def sections(bodies: Mapping[str, object]) -> Html:
    """Titles down the left, each beside its body; an empty body is left out. Needs the `overview` styles."""
    rows = [
        [tag("div", tag("b", title, class_="dk-section")), tag("div", body)] for title, body in bodies.items() if body
    ]
    return tag("div", rows, class_="dk-sections")


@cache
def stylesheet(*names: str) -> str:
    """The base styles, then those of `views/styles/NAME.css`, without comments or indentation."""
    from importlib import resources

    folder = resources.files("dxilkit.views") / "styles"
    text = "".join((folder / f"{name}.css").read_text(encoding="utf-8") for name in ("base", *names))
    return re.sub(r"/\*.*?\*/|\n\s*", "", text, flags=re.DOTALL)


def styled(body: object, *styles: str) -> Html:
    """A fragment that stands alone: `body` under the `dk` root, with its styles."""
    # The second class keeps MathJax from reading a name such as `$Globals` as mathematics.
    root = "dk tex2jax_ignore mathjax_ignore"
    return tag("div", tag("style", Html(stylesheet(*styles))), body, class_=root)


def page(title: str, body: object, *styles: str) -> str:
    """A whole self-contained document."""
    head = tag("head", Html('<meta charset="utf-8">'), tag("title", title))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', styled(body, *styles), class_='dk-page'), lang='en')}\n"
