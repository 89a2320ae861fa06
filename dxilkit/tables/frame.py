"""Building DataFrames that have the same columns and dtypes however many rows they have."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from dxilkit.common.collector import collector_paused
from dxilkit.common.text import printable

TEXT, INTEGER, OPTIONAL_INTEGER, FLAG, NUMBER = "string", "int64", "Int64", "bool", "float64"

Schema = Mapping[str, str]
_BATCH_ROWS = 1024
_INTEGER_RANGE = range(-(1 << 63), 1 << 63)


def from_columns(schema: Schema, columns: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """None stands for a missing value."""
    return pd.DataFrame({name: _column(columns[name], dtype) for name, dtype in schema.items()})


@collector_paused()
def from_rows(schema: Schema, rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """Takes the rows a batch at a time, since all their tuples would need more memory than the table does."""
    columns: list[list[Any]] = [[] for _ in schema]
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH_ROWS)):
        for column, values in zip(columns, zip(*batch, strict=True), strict=True):
            column += values
    return from_columns(schema, dict(zip(schema, columns, strict=True)))


def _column(values: Sequence[Any], dtype: str) -> "pd.Series[Any]":
    if dtype == TEXT:
        values = [value if value is None or value.isascii() else printable(value) for value in values]
    try:
        return pd.Series(list(values), dtype=dtype)
    except (OverflowError, TypeError):
        if dtype not in (INTEGER, OPTIONAL_INTEGER):
            raise
    # Only a damaged file has numbers this large; showing none is better than showing a wrong one.
    fitting = [None if value is None or int(value) not in _INTEGER_RANGE else value for value in values]
    return pd.Series(fitting, dtype=OPTIONAL_INTEGER)
