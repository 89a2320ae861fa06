"""The page that `explore()` shows with no shader: the samples and a file upload."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any

import anywidget
import ipywidgets
import traitlets

from dxilkit.api.opening import load
from dxilkit.api.samples import catalogue, sample
from dxilkit.common.limits import MAX_FILE_BYTES
from dxilkit.errors import DxilError
from dxilkit.shader import Shader
from dxilkit.views.html import Html
from dxilkit.views.samples import samples_html
from dxilkit.widgets import assets
from dxilkit.widgets.explorer import Explorer
from dxilkit.widgets.live import WithFallback, name_in_page


class _Chooser(anywidget.AnyWidget):
    _esm = assets.script("start")
    _css = assets.styles("start")
    _name_in_page = traitlets.Unicode().tag(sync=True)
    _samples = traitlets.Dict().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)


class StartPage(WithFallback, ipywidgets.VBox):  # type: ignore[misc]
    """Opens a sample or an uploaded file. `shader` and `explorer` are None until it has, and can be observed."""

    shader = traitlets.Instance(Shader, allow_none=True, read_only=True)
    explorer = traitlets.Instance(Explorer, allow_none=True, read_only=True)

    def __init__(self) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for name, entry in catalogue().items():
            groups.setdefault(entry["group"], []).append((name, entry["about"]))
        self._name_in_page = name_in_page()
        self._chooser = _Chooser(_samples=groups, _name_in_page=self._name_in_page)
        self._chooser.on_msg(self._on_choice)
        self._upload = BytesIO()
        super().__init__([self._chooser])

    def __repr__(self) -> str:
        return "<A notebook page that opens a sample or a file; elsewhere use dxilkit.sample(name) or load(path)>"

    def _fallback_html(self) -> Html:
        return Html(samples_html(catalogue()))

    def _on_choice(self, _widget: object, choice: dict[str, Any], pieces: list[memoryview]) -> None:
        if "sample" in choice:
            self._open(partial(sample, choice["sample"]))
        elif choice["size"] > MAX_FILE_BYTES:
            self._chooser.problem = f"{choice['file']} is larger than {MAX_FILE_BYTES:,} bytes, which no shader is."
        else:
            self._receive(choice, b"".join(pieces))

    def _receive(self, choice: dict[str, Any], piece: bytes) -> None:
        if choice["start"] == 0:
            self._upload = BytesIO()
            self._upload.name = choice["file"]
        self._upload.write(piece)
        if self._upload.tell() == choice["size"]:
            self._upload.seek(0)
            self._open(partial(load, self._upload))

    def _open(self, read: Callable[[], Shader]) -> None:
        try:
            explorer = Explorer(read())
        except DxilError as error:
            self._chooser.problem = str(error)
            return
        previous, self._chooser.problem = self.explorer, ""
        self.children = (self._chooser, explorer)
        self.set_trait("explorer", explorer)
        self.set_trait("shader", explorer.shader)
        if previous is not None:
            previous.close()
