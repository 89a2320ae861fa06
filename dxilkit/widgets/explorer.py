"""The explorer: every view of a shader in one widget, linked by one selection."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import anywidget
import traitlets

from dxilkit.common.collector import collector_paused
from dxilkit.common.text import visible
from dxilkit.dxil.lookup import find_function
from dxilkit.errors import DxilError
from dxilkit.shader import Shader, content_of
from dxilkit.views.html import Html, escape, muted, styled, tag
from dxilkit.views.summary import summary_html, summary_line
from dxilkit.widgets import assets
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.document import listing_document, packed
from dxilkit.widgets.linking import Linked, link
from dxilkit.widgets.live import OpenedWhenShown, WithFallback, name_in_page
from dxilkit.widgets.marks import marks_for
from dxilkit.widgets.panes import VIEW_GROUPS, VIEWS, Panes, views_with_content
from dxilkit.widgets.running import WithRun
from dxilkit.widgets.selection import Selection
from dxilkit.widgets.spotlight import slice_of, spotlight_on

if TYPE_CHECKING:
    import pandas as pd

_VIEW_STYLES = ("overview", "report", "cbuffer", "bitstream", "listing", "graph", "run")


class _SelectionTrait(traitlets.TraitType[Selection, Selection | Mapping[str, Any] | None]):
    def validate(self, _owner: object, value: Selection | Mapping[str, Any] | None) -> Selection:
        return value if isinstance(value, Selection) else Selection(**(value or {}))


class Explorer(WithFallback, OpenedWhenShown, WithRun, anywidget.AnyWidget):
    """A window on one shader. Read, set or observe its `selection`, `tab`, `height`, `run`, `thread` and `step`."""

    _esm = assets.script("explorer")
    _css = assets.styles("explorer", *_VIEW_STYLES)

    selection = _SelectionTrait(Selection(), help="Set it to a Selection, a dict of its parts, or None.")
    tab = traitlets.Unicode(help="The name of the view in front.").tag(sync=True)
    height = traitlets.Int(660, min=200, help="In pixels.").tag(sync=True)
    _name_in_page = traitlets.Unicode().tag(sync=True)
    _document = traitlets.Bytes(read_only=True).tag(sync=True)
    _spotlight = traitlets.Dict().tag(sync=True)
    _marks = traitlets.Dict(read_only=True).tag(sync=True)

    @collector_paused()
    def __init__(self, shader: Shader, views: Sequence[str] = ()) -> None:
        self._shader = shader
        self._references = CrossReferences(content_of(shader))
        self._panes = Panes(self._references)
        self._views = self._chosen(views)
        self._linked = Linked(Selection())
        # JupyterLab may deliver the browser's requests on another thread than the one that runs cells.
        self._lock = threading.RLock()
        self.set_trait("_document", packed(self._describe()))
        super().__init__(tab=self._first_tab(views), _name_in_page=name_in_page())
        self.on_msg(self._on_request)

    @property
    def shader(self) -> Shader:
        """The shader that it shows."""
        return self._shader

    @property
    def views(self) -> tuple[str, ...]:
        """The names of its views."""
        return tuple(self._views)

    @property
    def selected_instructions(self) -> "pd.DataFrame":
        """The rows of `shader.instructions` that the selection stands for."""
        if not self._references.has_code:
            import pandas as pd

            return pd.DataFrame()
        table, wanted = self._shader.instructions, set(self._linked.instructions)
        return table.loc[[instruction in wanted for instruction in self._references.content.listing.instruction_lines]]

    def select(self, **parts: str | int | None) -> None:
        """Replace the selection, as in `select(block=3)` or `select(field="tint")`; with no argument, clear it.

        The parts are `function`, `block`, `instruction`, `line`, `value`, `resource`, `cbuffer`, `buffer`, `field`,
        `finding`, `source_file`, `source_line` and `hlsl_line`. The function is by default the entry point.
        """
        self.selection = parts

    def spotlight(self, rows: "pd.DataFrame | None" = None) -> None:
        """Dim all the code but these rows, such as those of `shader.slice()`; with no argument, dim nothing.

        Any table that has the columns `function` and `instruction` will do.
        """
        if rows is None:
            self._spotlight = {}
            return
        if not {"function", "instruction"} <= set(getattr(rows, "columns", ())):
            raise TypeError("give a table that has the columns 'function' and 'instruction'")
        instructions = []
        for function, index in rows[["function", "instruction"]].dropna().itertuples(index=False):
            instruction = self._references.content.instruction(function, int(index)) if index >= 0 else None
            if instruction is None:
                raise DxilError(f"there is no instruction {index} in {function!r}")
            instructions.append(instruction)
        self._spotlight = spotlight_on(self._references, self._references.in_listing_order(instructions))

    def view(self, *names: str) -> "Explorer":
        """The named views as a widget of their own, which shares this one's selection."""
        other = Explorer(self._shader, names)
        for shared in ("selection", "_spotlight", "run", "thread"):
            traitlets.link((self, shared), (other, shared))
        return other

    def __repr__(self) -> str:
        about = summary_line(self._references.content)
        return f"<Explorer of {about}; in a notebook it shows: {', '.join(self._views)}>"

    def _chosen(self, views: Sequence[str]) -> list[str]:
        available = views_with_content(self._references)
        for name in views:
            if name not in VIEWS:
                raise ValueError(f"there is no view {name!r}; the views are {', '.join(VIEWS)}")
            if name not in available:
                raise DxilError(f"this shader has nothing for the {name} view", hint=f"It has: {', '.join(available)}.")
        return list(dict.fromkeys(views)) or available

    def _first_tab(self, views: Sequence[str]) -> str:
        if views or "cfg" not in self._views:
            return self._views[0]
        return "cfg" if len(find_function(self._references.content.shown_code, None).blocks) > 1 else "listing"

    def _describe(self) -> dict[str, Any]:
        content = self._references.content
        described: dict[str, Any] = {"title": visible(content.name or "Shader"), "views": self._views}
        described["viewGroups"] = VIEW_GROUPS
        if self._references.has_code:
            described |= listing_document(self._references)
            described["profile"] = visible(content.runtime_code.program.profile or "")
            if content.shown_code.module.definitions:
                described["entry"] = self._references.function_numbers[find_function(content.shown_code, None)]
        return described

    def _fallback_html(self) -> Html:
        remark = tag("div", muted("This is a summary. Run the cell in a notebook to explore the shader."))
        return styled(escape([summary_html(self._references.content), remark]), "overview")

    @traitlets.validate("tab")
    def _check_tab(self, proposal: Mapping[str, Any]) -> Any:
        if proposal["value"] not in self._views:
            raise traitlets.TraitError(f"there is no tab {proposal['value']!r}; there are {', '.join(self._views)}")
        return proposal["value"]

    @traitlets.validate("selection")
    def _complete_selection(self, proposal: Mapping[str, Any]) -> Selection:
        with self._lock:
            self._linked = link(self._references, proposal["value"])
            self.set_trait("_marks", marks_for(self._references, self._linked))
            return self._linked.selection

    def _slice(self, is_forward: bool) -> None:
        self._spotlight = slice_of(self._references, self._linked, is_forward)

    def _on_request(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        self._reply(request["id"], partial(self._handler(request["name"]), **request["arguments"]))

    def _handler(self, name: str) -> Callable[..., object]:
        changes = {"select": self.select, "slice": self._slice, "undim": self.spotlight, **self._run_requests()}
        handler: Callable[..., object] = changes.get(name) or attrgetter(name)(self._panes)
        return handler

    def _reply(self, request_id: str, work: Callable[[], object]) -> None:
        """The browser always gets an answer. Work that gives a function has left the slow part for another thread."""
        reply: dict[str, object] = {"error": "This failed in the kernel; the traceback is in the log console."}
        try:
            answer = work()
            reply = {"answer": answer}
            if callable(answer):
                threading.Thread(target=self._reply, args=(request_id, answer), daemon=True).start()
                reply = {}
        except DxilError as error:
            reply = {"error": str(error)}
        finally:
            if reply:
                self.send({"id": request_id, **reply})
