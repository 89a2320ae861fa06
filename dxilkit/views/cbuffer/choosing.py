"""Finding a buffer by its name."""

import contextlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dxilkit.cbuffer.model import Layout
from dxilkit.errors import DxilError

_MAX_NAMES = 20


class Family(NamedTuple):
    """The buffers that one method shows. `other_method` shows the rest."""

    words: str
    other_method: str

    def position(
        self, layouts: Sequence[Layout], name: str | None, owner: str, others: Callable[[], Sequence[Layout]]
    ) -> int:
        """The name may be None if there is only one buffer. `others` gives those of the other family."""
        names = [layout.name for layout in layouts]
        if name is None and len(names) == 1:
            return 0
        if name is not None and name in names:
            return names.index(name)
        misplaced = _named(others, name) if name is not None or not names else None
        hint = "The compiler removes a buffer that nothing uses." if owner == "the shader" else ""
        if misplaced:
            hint = f"Use .{self.other_method}({misplaced.name!r}) for the {misplaced.kind} of that name."
        if misplaced and name is not None:
            raise DxilError(
                f"{name!r} is no {self.words}: use .{self.other_method}({name!r}) for this {misplaced.kind}"
            )
        if not names:
            raise DxilError(f"{owner} has no {self.words}", hint=hint)
        listed = ", ".join(map(repr, names[:_MAX_NAMES])) + (", ..." if len(names) > _MAX_NAMES else "")
        if name is None:
            raise DxilError(f"{owner} has {len(names)} buffers, so name one: {listed}")
        raise DxilError(f"{owner} has no buffer named {name!r}; it has {listed}", hint=hint)


CONSTANT = Family("constant buffer", "buffer")
STRUCTURED = Family("structured buffer or payload", "cbuffer")


def _named(layouts: Callable[[], Sequence[Layout]], name: str | None) -> Layout | None:
    with contextlib.suppress(DxilError):
        return next((layout for layout in layouts() if name in (None, layout.name)), None)
    return None
