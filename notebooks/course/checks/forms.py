"""The forms that an answer can take. Each function gives the answer in its plainest form, or None if it has another."""

import os
from collections.abc import Callable, Collection, Mapping, Set
from numbers import Real
from typing import Any

import pandas as pd

A_VALUE = 'the name of a value, such as `"%3"`'
A_LISTING = "the whole text of a listing"

_Form = Callable[[Any], Any]


def as_text(answer: object) -> str | None:
    return answer.strip() if isinstance(answer, str) else None


def as_value(answer: object) -> str | None:
    """With its `%`, which is easy to leave out."""
    return "%" + answer.strip().removeprefix("%") if isinstance(answer, str) else None


def as_path(answer: object) -> str | None:
    return os.fsdecode(answer) if isinstance(answer, str | os.PathLike) else None


def as_bytes(answer: object) -> bytes | None:
    return bytes(answer) if isinstance(answer, bytes | bytearray) else None


def as_function(answer: object) -> Callable[..., Any] | None:
    return answer if callable(answer) else None


def as_real(answer: object) -> float | None:
    return float(answer) if isinstance(answer, Real) and not isinstance(answer, bool) else None


def as_number(answer: object) -> int | None:
    """A whole one, which a table or a division may have made a float."""
    number = as_real(answer)
    return int(number) if number is not None and number.is_integer() else None


def as_numbers_by_name(answer: object) -> dict[str, int | None] | None:
    if not isinstance(answer, Mapping | pd.Series):
        return None
    numbers = {str(name): as_number(number) for name, number in answer.items()}
    return None if None in numbers.values() else numbers


def as_set_of(form: _Form) -> _Form:
    """A list, a set, an array or a column of a table."""

    def read(answer: object) -> list[Any] | None:
        if not isinstance(answer, Collection) or isinstance(answer, str | bytes) or getattr(answer, "ndim", 1) != 1:
            return None
        items = [form(item) for item in answer]
        return None if None in items else items

    return read


def as_list_of(form: _Form, length: int | None = None) -> _Form:
    """As `as_set_of`, where the order matters."""

    def read(answer: object) -> list[Any] | None:
        items = None if isinstance(answer, Set) else as_set_of(form)(answer)
        return items if items is not None and length in (None, len(items)) else None

    return read
