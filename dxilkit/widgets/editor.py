"""A text box of HLSL whose buffers are redrawn as one types."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import anywidget
import traitlets

from dxilkit.api.layouts import layout
from dxilkit.cbuffer.hlsl.declarations import Declared, read_declarations
from dxilkit.cbuffer.hlsl.files import read_source
from dxilkit.cbuffer.hlsl.options import Arguments, join_command
from dxilkit.common.text import printable
from dxilkit.errors import DxilError
from dxilkit.views.cbuffer.block import declared_html, declared_text
from dxilkit.views.html import Html, muted, note, styled, tag, with_plain_form
from dxilkit.widgets import assets
from dxilkit.widgets.live import OpenedWhenShown, WithFallback, name_in_page

if TYPE_CHECKING:
    from dxilkit.views.cbuffer import Declarations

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
_KEPT = "The editor's text as it was last typed. To go on, run it in a new cell: running this cell again starts afresh."


class LayoutEditor(WithFallback, OpenedWhenShown, anywidget.AnyWidget):
    """HLSL on the left and its layout on the right. While the text has an error, the last good picture stays."""

    _esm = assets.script("editor")
    _css = assets.styles("editor", "cbuffer")

    source = traitlets.Unicode(help="The HLSL in the box. Setting it redraws.").tag(sync=True)
    args = traitlets.Unicode(help="The `dxc` command line. Setting it redraws.").tag(sync=True)
    _name_in_page = traitlets.Unicode().tag(sync=True)
    _shown = traitlets.Dict().tag(sync=True)

    def __init__(self, source: str | os.PathLike[str] | None = None, args: Arguments = ()) -> None:
        command = args if isinstance(args, str) else join_command(args)
        if isinstance(source, os.PathLike):
            command = f"{join_command(['-I', Path(source).parent])} {command}".strip()
            source = read_source(Path(source))
        self._outcome: Declared | DxilError = DxilError("nothing has been laid out")
        self._picture = Html()
        source = _EXAMPLE if source is None else printable(source)
        super().__init__(source=source, args=printable(command), _name_in_page=name_in_page())
        self.observe(self._redraw, ["source", "args"])
        self._redraw()

    @property
    def declarations(self) -> "Declarations":
        """What `dxilkit.layout` gives for the text as it is now; it raises the error that is on show."""
        return layout(self.source, self.args)

    def __repr__(self) -> str:
        return str(self._outcome) if isinstance(self._outcome, DxilError) else printable(declared_text(self._outcome))

    def _redraw(self, _change: object = None) -> None:
        try:
            self._outcome = read_declarations(self.source, self.args)
            self._picture = declared_html(self._outcome, is_whole=True)
        except DxilError as error:
            self._outcome = error
        failure = self._outcome if isinstance(self._outcome, DxilError) else None
        self._shown = {
            "picture": str(self._picture),
            "problem": str(failure or ""),
            "faultyLine": failure.line if failure else None,
            "cell": self._as_cell(),
        }
        self._refresh_fallback()

    def _as_cell(self) -> str:
        """Python that opens an editor like this one."""
        text = self.source.replace("\\", "\\\\").replace("'", "\\'")
        args = f", {self.args!r}" if self.args else ""
        return f"dxilkit.LayoutEditor('''\\\n{text}'''{args})"

    def _fallback_html(self) -> Html:
        cell = tag("pre", self._as_cell(), style="max-height:420px;user-select:all")
        if isinstance(self._outcome, DxilError):
            result = note(tag("pre", str(self._outcome)), tone="bad")
        else:
            result = with_plain_form(self._picture, tag("pre", repr(self)))
        return styled([tag("div", muted(_KEPT)), cell, result], "cbuffer")
