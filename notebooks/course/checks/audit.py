"""Lesson 9. These work on whatever folder was scanned."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import dxilkit
from course.checks.exercise import compare_sets, exercise
from course.checks.forms import as_path, as_set_of, as_text


def _parts(path: str) -> tuple[str, ...]:
    """A Windows path may have either kind of slash, so this suits every system."""
    return PureWindowsPath(path).parts


def _files_meant(given: str, fleet: dxilkit.Scan) -> list[str]:
    """The scanned paths that end in the given one. The extension may be left out."""
    ending = _parts(given)
    if not ending:
        return []
    paths = list(fleet.shaders["path"].unique())
    if exact := [path for path in paths if _parts(path) == ending or Path(path).resolve() == Path(given).resolve()]:
        return exact
    forms = {path: (PureWindowsPath(path), PureWindowsPath(path).with_suffix("")) for path in paths}
    return [path for path in paths if any(form.parts[-len(ending) :] == ending for form in forms[path])]


def _unclear(given: str, meant: list[str]) -> str | None:
    if not meant:
        return f"`{given}` is not one of the scanned files. They are in the `path` column."
    return f"`{given}` could be `{meant[0]}` or `{meant[1]}`. Give the whole path." if len(meant) > 1 else None


@exercise(as_set_of(as_text), "a list or a column of field names")
def unread_fields(answer: Sequence[str], fleet: dxilkit.Scan) -> str | None:
    return compare_sets(
        answer,
        fleet.cbuffer_fields.query("is_read == False")["field"],
        if_extra=lambda _: "is not a field that goes unread. The names are in the `field` column.",
        if_missing="Filter `fleet.cbuffer_fields` by `is_read`.",
    )


@exercise(as_path, "the path of a shader")
def most_resources(answer: str, fleet: dxilkit.Scan) -> str | None:
    meant = _files_meant(answer, fleet)
    if hint := _unclear(answer, meant):
        return hint
    counts = fleet.resources["path"].value_counts()
    own = counts.get(meant[0], 0)
    return f"That declares {own}, and another more. Count the rows for each `path`." if (counts > own).any() else None


@exercise(as_set_of(as_path), "a list or a column of paths")
def barrier_users(answer: Sequence[str], fleet: dxilkit.Scan) -> str | None:
    paths = []
    scanned = set(fleet.shaders["path"])
    for given in answer:
        meant = [given] if given in scanned else _files_meant(given, fleet)
        if hint := _unclear(given, meant):
            return hint
        paths += meant
    return compare_sets(
        paths,
        fleet.operations.query("operation == 'Barrier'")["path"],
        if_extra=lambda _: "has no `Barrier`.",
        if_missing="Filter `fleet.operations` by its `operation` column.",
    )
