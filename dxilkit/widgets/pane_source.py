"""The HLSL files that a shader carries."""

from typing import Any

from dxilkit.common.text import visible
from dxilkit.views.html import Html, coloured
from dxilkit.views.listings.hlsl import hlsl_lines
from dxilkit.widgets.cross_references import CrossReferences, SourceLine


class SourcePane:
    def __init__(self, references: CrossReferences) -> None:
        self._references = references

    def files(self) -> list[dict[str, Any]]:
        """`counts` has how many instructions came from each line."""
        found, files = self._references.by_source_line, []
        for file, source in enumerate(self._references.sources):
            lines = self._lines(file)
            counts = [len(found.get(SourceLine(file, number), ())) for number in range(1, len(lines) + 1)]
            files.append({"name": visible(source.name), "lines": lines, "counts": counts})
        return files

    def colours(self, file: int) -> list[Html]:
        return [coloured(spans) for spans in hlsl_lines("\n".join(self._lines(file)))]

    def _lines(self, file: int) -> list[str]:
        return [visible(line.rstrip("\r")) for line in self._references.sources[file].text.split("\n")]
