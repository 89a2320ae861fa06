"""A text box of HLSL whose buffers are redrawn as one types."""

import os
from pathlib import Path
from typing import Any

import ipywidgets

from dxilkit.cbuffer.hlsl.declarations import read_declarations
from dxilkit.cbuffer.hlsl.files import read_source
from dxilkit.cbuffer.hlsl.options import Arguments, join_command
from dxilkit.errors import DxilError
from dxilkit.views.cbuffer import Declarations
from dxilkit.views.html import Html, note, styled, tag

_EXAMPLE = """\
struct Light {
    float3 position;
    float3 color;
    float range;
};

cbuffer Scene : register(b0) {
    float time;
    Light light;
    float weights[3];
    float2 jitter;
};
"""


class LayoutEditor(ipywidgets.Box):  # type: ignore[misc]
    """HLSL on the left and its layout on the right. While the text has an error, the last good picture stays."""

    def __init__(self, source: str | os.PathLike[str] | None = None, args: Arguments = ()) -> None:
        command = args if isinstance(args, str) else join_command(args)
        if isinstance(source, os.PathLike):
            command = f"{command} -I {join_command([Path(source).parent])}".strip()
            source = read_source(Path(source))
        source = _EXAMPLE if source is None else source
        rows = min(32, max(14, source.count("\n") + 3))
        self._source = ipywidgets.Textarea(source, rows=rows, placeholder="HLSL", layout={"width": "auto"})
        self._args = ipywidgets.Text(command, placeholder="-Zpr -enable-16bit-types -D N=4", layout={"width": "auto"})
        self._status = ipywidgets.HTML()
        self._picture = ipywidgets.HTML(layout={"flex": "4 1 520px", "min_width": "0", "margin": "0 0 0 12px"})
        self._declarations: Declarations | None = None
        self._drawn = Html()
        self._error: DxilError | None = None
        inputs = ipywidgets.VBox(
            [self._args, self._source, self._status], layout={"flex": "1 1 290px", "min_width": "0"}
        )
        super().__init__([inputs, self._picture], layout={"flex_flow": "row wrap", "align_items": "flex-start"})
        self.add_class("dk-editor")
        for control in (self._source, self._args):
            control.observe(self._redraw, "value")
        self._redraw()

    @property
    def source(self) -> str:
        """The HLSL in the box. Setting it redraws."""
        return str(self._source.value)

    @source.setter
    def source(self, text: str) -> None:
        self._source.value = text

    @property
    def declarations(self) -> Declarations:
        """What `dxilkit.layout` gives for the text as it is now; it raises the error that is on show."""
        if self._error or self._declarations is None:
            raise self._error or DxilError("nothing has been laid out")
        return self._declarations

    def _redraw(self, change: object = None) -> None:
        try:
            declarations = Declarations(read_declarations(self.source, self._args.value), self.source, self._args.value)
            self._drawn = Html(declarations._repr_html_())
        except DxilError as error:
            self._error = error
        else:
            self._declarations, self._error = declarations, None
        self._status.value = str(styled(self._message(), "host"))
        self._picture.value = str(tag("div", self._drawn, class_="dk-host-stale" if self._error else None))

    def _message(self) -> Html | None:
        return note(tag("pre", str(self._error), class_="dk-host-error"), tone="bad") if self._error else None

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        """The widget, and for a notebook with no kernel, the source and its picture."""
        source = styled([tag("pre", self.source, class_="dk-host-source"), self._message()], "host")
        return {
            **(super()._repr_mimebundle_(**kwargs) or {}),
            "text/html": source + ("" if self._error else self._drawn),
            "text/plain": str(self._error or repr(self._declarations)),
        }
