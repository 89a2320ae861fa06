"""What turns a function that judges an answer into an exercise."""

import functools
import html
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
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


def exercise(
    has_form: Callable[[Any], bool], form: str
) -> Callable[[Callable[..., str | None]], Callable[..., Verdict]]:
    """The judge gets only answers of the right form, and returns a hint, or None if the answer is right."""

    def decorate(judge: Callable[..., str | None]) -> Callable[..., Verdict]:
        @functools.wraps(judge)
        def check(answer: object, *context: object) -> Verdict:
            parts = answer.values() if isinstance(answer, Mapping) else [answer]
            if any(part is ... for part in parts):
                return Verdict("open", f"Replace the `...` with {form}.")
            if not has_form(answer):
                return Verdict("wrong", f"The answer should be {form}.")
            try:
                hint = judge(answer, *context)
            except dxilkit.DxilError as error:
                hint = str(error)
            return Verdict("right") if hint is None else Verdict("wrong", hint)

        return check

    return decorate


def is_text(answer: object) -> bool:
    return isinstance(answer, str)


def is_bytes(answer: object) -> bool:
    return isinstance(answer, bytes | bytearray)


def is_number(answer: object) -> bool:
    return isinstance(answer, Integral)


def is_numbers(answer: object) -> bool:
    return isinstance(answer, list | tuple) and all(map(is_number, answer))


def is_texts(answer: object) -> bool:
    """A list or a set, or a column of a table."""
    return isinstance(answer, Collection) and not is_text(answer) and all(map(is_text, answer))


def is_numbers_by_name(answer: object) -> bool:
    return isinstance(answer, Mapping) and all(map(is_number, answer.values()))


def value_name(text: str) -> str:
    """With its `%`, which is easy to leave out."""
    return "%" + text.strip().removeprefix("%")


def compare_sets(given: Iterable[str], wanted: Iterable[str], *, if_extra: str, if_missing: str) -> str | None:
    """Names an item that does not belong, but only counts the missing ones."""
    given, wanted = set(given), set(wanted)
    extra, missing = given - wanted, wanted - given
    if extra:
        return f"`{min(extra)}` {if_extra}"
    return f"{len(missing)} more to find. {if_missing}" if missing else None
