"""Inspect DXIL, Direct3D 12's compiled shader format, in Jupyter and IPython.

The names in `__all__`, and the members without an underscore of what they return, are the public API.
The submodules are internal. Each name is imported on first use, which keeps `import dxilkit` instant.
"""

import importlib
from typing import TYPE_CHECKING

from dxilkit.ir.collector import collector_paused

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dxilkit.batch.scanning import scan
    from dxilkit.comparison.difference import diff
    from dxilkit.comparison.linkage import link
    from dxilkit.compiler import CompileError, compile
    from dxilkit.errors import DxilError, DxilWarning
    from dxilkit.opening import load, load_all, parse, validate
    from dxilkit.report import Report
    from dxilkit.rulebook import explain, rules
    from dxilkit.sample_library import sample, samples
    from dxilkit.shader import Shader
    from dxilkit.shortcuts import explore, layout

_HOMES = {
    "errors": ("DxilError", "DxilWarning"),
    "opening": ("load", "load_all", "parse", "validate"),
    "shader": ("Shader",),
    "report": ("Report",),
    "sample_library": ("sample", "samples"),
    "compiler": ("compile", "CompileError"),
    "rulebook": ("rules", "explain"),
    "shortcuts": ("layout", "explore"),
    "batch.scanning": ("scan",),
    "comparison.difference": ("diff",),
    "comparison.linkage": ("link",),
    "magics": ("load_ipython_extension",),
}

__all__ = [
    "CompileError",
    "DxilError",
    "DxilWarning",
    "Report",
    "Shader",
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
