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

    model_id: str
    _name_in_page: Any

    def _fallback_html(self) -> Html:
        raise NotImplementedError

    def _live_bundle(self) -> dict[str, object]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {_WIDGET_VIEW: view, "text/plain": repr(self)}

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return {**self._live_bundle(), "text/html": str(self._fallback_html())}

    def _ipython_display_(self) -> None:
        """JupyterLab shows an error for a widget whose kernel is gone, and never another form in the same output.

        So the static form is an output of its own, which the live widget hides.
        """
        _publish(self._live_bundle())
        static = tag("div", self._fallback_html(), class_=f"dk-fallback dk-fallback-{self._name_in_page}")
        _publish({"text/html": f"<style>{_HIDE_NOTICE}</style>{static}", "text/plain": ""})


def _publish(bundle: dict[str, object]) -> None:
    publish_display_data(bundle)  # type: ignore[no-untyped-call]
