"""Comparing tables and listings."""

import re
from functools import cached_property

import dxilkit

# Each table is a property that says so, and a new one joins the damage tests and the fuzzers by itself.
TABLES = tuple(
    name
    for name, member in vars(dxilkit.Shader).items()
    if isinstance(member, cached_property) and member.func.__annotations__["return"] == "pd.DataFrame"
)
_CODE = re.compile(r'(?:[^;"]|"[^"]*")*')


def rows(table, *columns):
    """Tuples of plain values, with None for what is missing."""
    cells = table[list(columns)].astype(object)
    return list(cells.where(cells.notna(), None).itertuples(index=False, name=None))


def code_lines(listing):
    """Without comments and blank lines."""
    return [code for line in listing.split("\n") if (code := _CODE.match(line).group().rstrip())]


def error_rules(report):
    return set(report.findings.loc[report.findings["severity"] == "error", "rule"])
