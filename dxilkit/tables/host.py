"""A buffer's fields beside a host struct's, or beside their places under other packing rules."""

from collections.abc import Mapping, Sequence

import pandas as pd

from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.host.matching import Match
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows

_FIELD = {"path": TEXT, "type": TEXT}
_HOST_FIELD = {"host_path": TEXT, "host_type": TEXT, "host_offset": OPTIONAL_INTEGER}
_MATCHES = {**_FIELD, "offset": INTEGER, **_HOST_FIELD, "status": TEXT, "problem": TEXT, "paired_by": TEXT}


def match_table(matches: Sequence[Match]) -> pd.DataFrame:
    """One row for each field of the shader, with the host's field for it."""
    rows = []
    for match in matches:
        field, host = match.field, match.host
        host_offset = match.host_offset if match.offset == field.offset else host and host.offset
        host_cells = (host.path, host.type_text, host_offset) if host else (None, None, None)
        verdict = (match.status, match.problem, match.paired_by)
        rows.append((field.path, field.type_text, field.offset, *host_cells, *verdict))
    return from_rows(_MATCHES, rows)


def offset_table(
    fields: Sequence[Field], others: Mapping[str, Sequence[Field]], caveats: Sequence[str]
) -> pd.DataFrame:
    """One row for each field, with its offset in the cbuffer and in each other placement of the same fields."""
    schema = {**_FIELD, "cbuffer": INTEGER, **dict.fromkeys(others, INTEGER), "caveats": TEXT}
    rows = [
        (field.path, field.type_text, field.offset, *(other[index].offset for other in others.values()), caveats[index])
        for index, field in enumerate(fields)
    ]
    return from_rows(schema, rows)
