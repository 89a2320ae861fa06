"""Looking up the validation rules."""

import difflib
from typing import TYPE_CHECKING

from dxilkit.errors import DxilError
from dxilkit.validation.catalogue import all_rules, find_rules
from dxilkit.validation.engine import CHECK_FAILED

if TYPE_CHECKING:
    import pandas as pd

    from dxilkit.views.explanation import Explanation


def rules() -> "pd.DataFrame":
    """Every rule: DXC's, then our own `Advice.*`."""
    from dxilkit.tables.validation import catalogue_table

    return catalogue_table(all_rules().values())


def explain(query: str) -> "Explanation":
    """What a rule requires, why, and the usual fix. `query` is its id, a former id, or some keywords."""
    from dxilkit.views.explanation import Explanation

    found = [CHECK_FAILED] if query == CHECK_FAILED.id else find_rules(query)
    if not found:
        close = difflib.get_close_matches(query, all_rules())
        guess = f"Did you mean {' or '.join(close)}? " if close else ""
        raise DxilError(f"no rule matches {query!r}", hint=f"{guess}dxilkit.rules() lists them all.")
    return Explanation(found)
