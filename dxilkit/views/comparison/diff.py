"""What differs in meaning between two shaders."""

from functools import cached_property

import pandas as pd

from dxilkit.common.collector import collector_paused
from dxilkit.comparison.cbuffer_changes import cbuffer_changes
from dxilkit.comparison.change import changes_between
from dxilkit.comparison.code_changes import align_functions, code_changes
from dxilkit.comparison.interface_changes import container_changes, finding_changes, interface_changes
from dxilkit.shader import Shader
from dxilkit.tables.frame import TEXT, from_rows
from dxilkit.views.comparison.diff_page import difference_html, difference_text
from dxilkit.views.html import Html
from dxilkit.views.view import View

_CHANGES = dict.fromkeys(("area", "subject", "before", "after", "summary"), TEXT)
# What most often explains a change in behaviour comes first.
_AREAS = (
    "cbuffer reads", "cbuffer layout", "findings", "bindings", "signatures", "profile", "properties", "root signature",
    "subobjects", "flags", "control flow", "code", "globals", "operations", "compiler", "data layout", "parts",
)  # fmt: skip


class Diff(View):
    """It shows a summary, the listings side by side, and both layouts of each cbuffer that changed."""

    _styles = ("cbuffer", "comparison")

    @collector_paused()
    def __init__(self, a: Shader, b: Shader) -> None:
        before, after = self._contents = a._content, b._content
        changes = [*finding_changes(before, after), *container_changes(before, after)]
        has_code = before.has_code and after.has_code
        self._buffers = cbuffer_changes(before.runtime_code, after.runtime_code) if has_code else []
        self._alignments = align_functions(before.runtime_code, after.runtime_code) if has_code else []
        if has_code:
            changes += [change for buffer in self._buffers for change in buffer.changes]
            changes += interface_changes(before.runtime_code.program, after.runtime_code.program)
            changes += code_changes(before.runtime_code, after.runtime_code, self._alignments)
        else:
            before.refuse_fxc()
            after.refuse_fxc()
            changes += changes_between(
                "code", *({"the module": ""} if each.has_code else {} for each in self._contents)
            )
        self._changes = sorted(changes, key=lambda change: _AREAS.index(change.area))

    @property
    def same(self) -> bool:
        """True if there are no changes."""
        return not self._changes

    @cached_property
    def changes(self) -> pd.DataFrame:
        """One row for each difference, the most telling first. `before` or `after` is missing where one lacks it."""
        return from_rows(_CHANGES, self._changes)

    def _html(self) -> Html:
        return difference_html(self._contents, self._changes, self._alignments, self._buffers)

    def _text(self) -> str:
        return difference_text(self._changes)
