"""Inspect DXIL, Direct3D 12's compiled shader format, in Jupyter and IPython.

The names in `__all__`, and the members without an underscore of what they return, are the public API.
The submodules are internal. Each name is imported on first use, which keeps `import dxilkit` instant.
"""

import importlib
from typing import TYPE_CHECKING

from dxilkit.common.collector import collector_paused

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dxilkit.api.comparing import diff, link
    from dxilkit.api.exploring import explore
    from dxilkit.api.layouts import layout
    from dxilkit.api.opening import load, load_all, parse, validate
    from dxilkit.api.rules import explain, rules
    from dxilkit.api.samples import sample, samples
    from dxilkit.api.scanning import scan
    from dxilkit.batch.result import Scan
    from dxilkit.compiler import CompileError, compile
    from dxilkit.errors import DxilError, DxilWarning, LimitError, NotAShaderError
    from dxilkit.execution.sampler import Sampler
    from dxilkit.report import Report
    from dxilkit.shader import Shader
    from dxilkit.views.bitstream import BitstreamView
    from dxilkit.views.bitstream_record import RecordView
    from dxilkit.views.cbuffer import CBufferView, Declarations
    from dxilkit.views.comparison.diff import Diff
    from dxilkit.views.comparison.folders import FolderDiff
    from dxilkit.views.comparison.hlsl import HlslDiff
    from dxilkit.views.comparison.link import Link
    from dxilkit.views.explanation import Explanation
    from dxilkit.views.graphs.cfg import CfgView
    from dxilkit.views.graphs.view import GraphView
    from dxilkit.views.hlsl.source import DecompiledHlsl
    from dxilkit.views.host.check import HostCheck
    from dxilkit.views.host.rules import RulesComparison
    from dxilkit.views.parts import PartView
    from dxilkit.views.run.comparing import RunDiff
    from dxilkit.views.run.run import Run
    from dxilkit.views.run.value import ThreadValues
    from dxilkit.views.view import View
    from dxilkit.widgets.editor import LayoutEditor
    from dxilkit.widgets.explorer import Explorer
    from dxilkit.widgets.scan import ScanBrowser
    from dxilkit.widgets.selection import Selection
    from dxilkit.widgets.start import StartPage

_HOMES = {
    "errors": ("DxilError", "DxilWarning", "LimitError", "NotAShaderError"),
    "api.opening": ("load", "load_all", "parse", "validate"),
    "api.samples": ("sample", "samples"),
    "api.rules": ("rules", "explain"),
    "api.layouts": ("layout",),
    "api.exploring": ("explore",),
    "api.comparing": ("diff", "link"),
    "api.scanning": ("scan",),
    "compiler": ("compile", "CompileError"),
    "shader": ("Shader",),
    "report": ("Report",),
    "views.view": ("View",),
    "views.bitstream": ("BitstreamView",),
    "views.parts": ("PartView",),
    "views.explanation": ("Explanation",),
    "views.graphs.view": ("GraphView",),
    "views.graphs.cfg": ("CfgView",),
    "views.cbuffer": ("CBufferView", "Declarations"),
    "views.comparison.diff": ("Diff",),
    "views.comparison.folders": ("FolderDiff",),
    "views.comparison.link": ("Link",),
    "execution.sampler": ("Sampler",),
    "views.run.run": ("Run",),
    "views.run.value": ("ThreadValues",),
    "views.run.comparing": ("RunDiff",),
    "batch.result": ("Scan",),
    "widgets.explorer": ("Explorer",),
    "widgets.selection": ("Selection",),
    "widgets.start": ("StartPage",),
    "views.bitstream_record": ("RecordView",),
    "views.comparison.hlsl": ("HlslDiff",),
    "views.hlsl.source": ("DecompiledHlsl",),
    "views.host.check": ("HostCheck",),
    "views.host.rules": ("RulesComparison",),
    "widgets.editor": ("LayoutEditor",),
    "widgets.scan": ("ScanBrowser",),
    "magics": ("load_ipython_extension",),
}

__all__ = [
    "BitstreamView",
    "CBufferView",
    "CfgView",
    "CompileError",
    "Declarations",
    "DecompiledHlsl",
    "Diff",
    "DxilError",
    "DxilWarning",
    "Explanation",
    "Explorer",
    "FolderDiff",
    "GraphView",
    "HlslDiff",
    "HostCheck",
    "LayoutEditor",
    "LimitError",
    "Link",
    "NotAShaderError",
    "PartView",
    "RecordView",
    "Report",
    "RulesComparison",
    "Run",
    "RunDiff",
    "Sampler",
    "Scan",
    "ScanBrowser",
    "Selection",
    "Shader",
    "StartPage",
    "ThreadValues",
    "View",
    "compile",
    "diff",
    "explain",
    "explore",
    "layout",
    "link",
    "load",
    "load_all",
    "parse",
    "rules",
    "sample",
    "samples",
    "scan",
    "validate",
]


def _import_public_name(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            with collector_paused():
                value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _import_public_name
