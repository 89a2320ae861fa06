"""Text, JSON and CSV for the terminal."""

import errno
import json
import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dxilkit.common.text import visible
from dxilkit.errors import DxilError

if TYPE_CHECKING:
    import pandas as pd

FINE, FOUND, COULD_NOT_RUN = 0, 1, 2
_FORMULA_START = re.compile(r"^(?=[=+\-@\t\r])")


def say(text: str) -> None:
    """Once the reader has closed the pipe the rest goes nowhere, and the exit code still tells the result."""
    try:
        print(visible(text), flush=True)
    except OSError as error:
        # Windows calls a closed pipe an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say_json(data: object) -> None:
    say(json.dumps(data, indent=2))


def complain(message: str) -> None:
    print(f"dxilkit: {visible(' '.join(message.split()))}", file=sys.stderr)


def describe_error(error: DxilError | OSError) -> str:
    if isinstance(error, DxilError):
        return f"{error.headline}. {error.hint}" if error.hint else error.headline
    if isinstance(error, FileExistsError) and "overwrite" in (error.strerror or ""):
        return f"{error.filename} exists; --force replaces it"
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def records(table: "pd.DataFrame") -> list[dict[Any, Any]]:
    cells = table.astype(object)
    return cells.where(cells.notna(), None).to_dict("records")


def columns_text(table: "pd.DataFrame", names: Sequence[str], indent: str = "  ") -> str:
    lines = [list(names), *([_cell(row[name]) for name in names] for row in records(table))]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, line, widths))).rstrip() for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else " ".join(visible(str(value)).split())


def csv_text(table: "pd.DataFrame") -> str:
    """A spreadsheet would run a cell that starts like a formula, so an apostrophe goes before it."""
    texts = [str(name) for name, dtype in table.dtypes.items() if dtype == "string"]
    guarded = {name: table[name].str.replace(_FORMULA_START, "'", regex=True) for name in texts}
    # The mark tells Excel that this is UTF-8.
    return "\ufeff" + table.assign(**guarded).to_csv(index=False, lineterminator="\r\n")
