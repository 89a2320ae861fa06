"""Showing a widget so that something is left of it without a kernel."""

import uuid
from typing import Any

from IPython.display import publish_display_data

from dxilkit.views.html import Html, tag

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# While there is no live widget, JupyterLab's notice of that is what gets hidden.
_HIDE_NOTICE = ".jp-OutputArea-child:has(+ * .dk-fallback):not(:has(.dk-live)){display:none}"


def name_in_page() -> str:
    """What ties a widget to its static form; the script's `hideFallback` reads it from `_name_in_page`."""
    return uuid.uuid4().hex


class WithFallback:
    """Goes before a widget class in a list of bases. The class gives `_fallback_html` and `__repr__`."""

    _name_in_page: Any
    _is_displayed = False

    def _fallback_html(self) -> Html:
        raise NotImplementedError

    def _live_bundle(self) -> dict[str, object]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}  # type: ignore[attr-defined]
        return {_WIDGET_VIEW: view, "text/plain": repr(self)}

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return {**self._live_bundle(), "text/html": str(self._fallback_html())}

    def _ipython_display_(self) -> None:
        """JupyterLab shows an error for a widget whose kernel is gone, and never another form in the same output.

        So the static form is an output of its own, which the live widget hides.
        """
        publish_display_data(self._live_bundle())  # type: ignore[no-untyped-call]
        self._is_displayed = True
        self._publish_fallback(is_update=False)

    def _refresh_fallback(self) -> None:
        """Store the present state in the notebook's outputs."""
        if self._is_displayed:
            self._publish_fallback(is_update=True)

    def _publish_fallback(self, is_update: bool) -> None:
        static = tag("div", self._fallback_html(), class_=f"dk-fallback dk-fallback-{self._name_in_page}")
        bundle = {"text/html": f"<style>{_HIDE_NOTICE}</style>{static}", "text/plain": ""}
        place = {"display_id": self._name_in_page}
        publish_display_data(bundle, transient=place, update=is_update)  # type: ignore[no-untyped-call]


class OpenedWhenShown:
    """Goes before a widget class in a list of bases.

    ipywidgets holds every widget that has a connection to the browser until it is closed. This one connects only when
    something asks for its id in order to show it, so until then it is freed like any other object.
    """

    comm: Any
    _is_wanted = False

    def open(self) -> None:
        if self._is_wanted:
            super().open()  # type: ignore[misc]

    @property
    def model_id(self) -> str:
        if not self._is_wanted:
            self._is_wanted = True
            self.open()
        return str(self.comm.comm_id)
