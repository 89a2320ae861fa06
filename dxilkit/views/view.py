"""The base of everything that shows itself as a cell's last expression."""

from dxilkit.common.text import printable
from dxilkit.views.html import Html, styled


class View:
    """HTML in a notebook and text in a terminal. A subclass gives both, and names its stylesheets."""

    _styles: tuple[str, ...] = ()

    def _html(self) -> Html:
        raise NotImplementedError

    def _text(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return str(styled(self._html(), *self._styles))

    def __repr__(self) -> str:
        return printable(self._text())


def html_of(view: View) -> Html:
    """A view's markup without its styles, to set it inside another."""
    return view._html()  # noqa: SLF001
