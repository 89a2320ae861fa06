"""The page that `explore()` shows with no shader: the samples and a file upload."""

from io import BytesIO
from typing import Any

import anywidget
import ipywidgets
import traitlets

from dxilkit.api.opening import load
from dxilkit.api.samples import catalogue, sample
from dxilkit.common.limits import MAX_FILE_BYTES
from dxilkit.errors import DxilError, LimitError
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
        """Every message gets an answer, which paces an upload and ends the page's progress bar."""
        problem = "This failed in the kernel; the traceback is in the log console."
        try:
            if "sample" in choice:
                self._open(sample(choice["sample"]))
            else:
                self._receive(choice, b"".join(pieces))
            problem = ""
        except DxilError as error:
            problem = str(error)
        finally:
            self._chooser.send(
                {"id": choice["id"], "error": problem} if problem else {"id": choice["id"], "answer": True}
            )

    def _receive(self, choice: dict[str, Any], piece: bytes) -> None:
        if choice["size"] > MAX_FILE_BYTES:
            raise LimitError(f"{choice['file']} is larger than {MAX_FILE_BYTES:,} bytes, which no shader is.")
        if choice["start"] == 0:
            self._upload = BytesIO()
            self._upload.name = choice["file"]
        self._upload.write(piece)
        if self._upload.tell() == choice["size"]:
            whole, self._upload = self._upload, BytesIO()
            whole.seek(0)
            self._open(load(whole))

    def _open(self, shader: Shader) -> None:
        previous, explorer = self.explorer, Explorer(shader)
        self.children = (self._chooser, explorer)
        self.set_trait("explorer", explorer)
        self.set_trait("shader", shader)
        if previous is not None:
            previous.close()
