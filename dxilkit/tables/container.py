"""Tables of a container's parts and embedded sources."""

import pandas as pd

from dxilkit.container.decode import describe_part
from dxilkit.loading.content import Content
from dxilkit.tables.frame import INTEGER, TEXT, from_rows

PARTS = {"fourcc": TEXT, "offset": INTEGER, "size": INTEGER, "description": TEXT}
SOURCES = {"name": TEXT, "lines": INTEGER, "text": TEXT}


def parts_table(content: Content) -> pd.DataFrame:
    parts = content.container.parts if content.container else ()
    return from_rows(PARTS, [(part.fourcc, part.offset, part.size, describe_part(part)) for part in parts])


def sources_table(content: Content) -> pd.DataFrame:
    return from_rows(SOURCES, [(name, len(text.splitlines()), text) for name, text in content.sources])
