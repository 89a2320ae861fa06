"""The base of everything that shows itself as a cell's last expression."""

from dxilkit.common.text import visible
from dxilkit.views.html import Html, styled, tag, with_plain_form

_TRUST_HINT = "Shown as text. Trust this notebook, or run the cell, to see it drawn."


class View:
    """HTML in a notebook and text in a terminal. A subclass gives both, and names its stylesheets."""

    _styles: tuple[str, ...] = ()
    # A notebook that is not trusted strips SVG and stylesheets, and shows the text form of a view that needs them.
    _needs_styles = True

    def _html(self) -> Html:
        raise NotImplementedError

    def _text(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        body = self._html()
        if self._needs_styles:
            body = with_plain_form(body, [tag("pre", self._text()), tag("small", tag("i", _TRUST_HINT))])
        return str(styled(body, *self._styles))

    def __repr__(self) -> str:
        return visible(self._text())


def html_of(view: View) -> Html:
    """A view's markup without its styles, to set it inside another."""
    return view._html()  # noqa: SLF001
