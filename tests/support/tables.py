"""Comparing tables and listings."""

import re

TABLES = (
    "parts", "functions", "blocks", "edges", "instructions", "operands", "resources", "signatures", "properties",
    "flags", "cbuffers", "cbuffer_fields", "cbuffer_reads", "root_signature", "records", "sources",
)  # fmt: skip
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
