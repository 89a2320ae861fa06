"""The scripts and styles in `static/`, joined for anywidget, which loads one module and cannot follow its imports."""

import re
from functools import cache
from graphlib import TopologicalSorter
from importlib import resources

from dxilkit.views.html import stylesheet

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)
_NAMED_EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)


def _read(name: str) -> str:
    return (resources.files("dxilkit.widgets") / "static" / name).read_text(encoding="utf-8")


@cache
def script(entry: str) -> str:
    """`static/ENTRY.js` after all that it imports. They share one scope, so their top-level names must differ."""
    sources: dict[str, str] = {}
    wanted = [entry]
    for name in wanted:
        if name not in sources:
            sources[name] = _read(f"{name}.js")
            wanted += _IMPORT.findall(sources[name])
    order = TopologicalSorter({name: _IMPORT.findall(source) for name, source in sources.items()}).static_order()
    return "\n".join(_NAMED_EXPORT.sub("", _IMPORT.sub("", sources[name])) for name in order)


@cache
def styles(name: str, *view_styles: str) -> str:
    """`static/NAME.css` after the named styles of the static views."""
    return stylesheet(*view_styles) + _read(f"{name}.css")
