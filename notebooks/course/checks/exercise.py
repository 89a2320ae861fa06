"""What turns a function that judges an answer into an exercise."""

import functools
import html
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import dxilkit

_LOOKS = {"open": ("Not answered yet.", "#999999"), "right": ("Right.", "#009e73"), "wrong": ("Not yet.", "#e69f00")}


@dataclass(frozen=True, repr=False)
class Verdict:
    """What a check says of an answer. It shows itself as a cell's last expression."""

    state: Literal["open", "right", "wrong"]
    hint: str = ""

    def __repr__(self) -> str:
        return f"{_LOOKS[self.state][0]} {self.hint}".strip()

    def _repr_html_(self) -> str:
        title, colour = _LOOKS[self.state]
        hint = re.sub(r"`([^`]*)`", r"<code>\1</code>", html.escape(self.hint))
        style = f"border-left: 4px solid {colour}; padding: 4px 8px; white-space: pre-wrap"
        return f'<div class="mathjax_ignore" style="{style}"><b>{title}</b> {hint}</div>'


def exercise(read: Callable[[Any], Any], form: str) -> Callable[[Callable[..., str | None]], Callable[..., Verdict]]:
    """`read` is one of `forms`. The judge gets what it made of the answer, and gives a hint, or None if it is right."""

    def decorate(judge: Callable[..., str | None]) -> Callable[..., Verdict]:
        @functools.wraps(judge)
        def check(answer: object, *context: object) -> Verdict:
            parts = answer.values() if isinstance(answer, Mapping) else [answer]
            if any(part is ... for part in parts):
                return Verdict("open", f"Replace the `...` with {form}.")
            if (given := read(answer)) is None:
                return Verdict("wrong", f"The answer should be {form}.")
            try:
                hint = judge(given, *context)
            except dxilkit.DxilError as error:
                hint = str(error)
            return Verdict("right") if hint is None else Verdict("wrong", hint)

        return check

    return decorate


def compare_sets(
    given: Iterable[Any], wanted: Iterable[Any], *, if_extra: Callable[[Any], str], if_missing: str
) -> str | None:
    """Names an item that does not belong, with the reason that `if_extra` gives, but only counts the missing ones."""
    given, wanted = set(given), set(wanted)
    extra, missing = given - wanted, wanted - given
    if extra:
        return f"`{min(extra)}` {if_extra(min(extra))}"
    return f"{len(missing)} more to find. {if_missing}" if missing else None
