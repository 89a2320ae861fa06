"""The list of bundled samples."""

from itertools import groupby

from dxilkit.common.phrases import counted
from dxilkit.views.html import Html, code, fold, muted, styled, table, tag


def samples_html(catalogue: dict[str, dict[str, str]]) -> str:
    sections: list[Html] = []
    for group, names in groupby(catalogue, key=lambda name: catalogue[name]["group"]):
        rows = [(code(name), catalogue[name]["about"]) for name in names]
        title = [tag("b", group), " ", muted(counted(len(rows), "sample"))]
        sections.append(fold(title, table((), rows, limit=len(rows)), is_open=not sections))
    return str(styled(sections))
