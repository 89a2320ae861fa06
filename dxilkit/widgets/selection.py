"""The one selection that links an explorer's views."""

from dataclasses import dataclass, fields


@dataclass(frozen=True, repr=False)
class Selection:
    """A place in the code, and perhaps a subject whose instructions are marked. Parts that are not set are None.

    The place is `function` (a symbol), `block` and `instruction`, numbered as in the tables, and `line`, which counts
    from 1 in `disassemble()`. The subject is a `value` as the listing spells it ("%12", "@main", "!7"), a `resource`,
    a `cbuffer` or structured `buffer` with one `field`'s path, a `finding` (its row in `validate().findings`), a
    `source_line` of a `source_file`, or an `hlsl_line` of `decompile()`. A resource that shares its name with another
    is its row in `resources`; those from a heap count on from there.
    """

    function: str | None = None
    block: int | None = None
    instruction: int | None = None
    line: int | None = None
    value: str | None = None
    resource: str | int | None = None
    cbuffer: str | None = None
    field: str | None = None
    finding: int | None = None
    source_file: str | None = None
    source_line: int | None = None
    buffer: str | None = None
    hlsl_line: int | None = None

    def __repr__(self) -> str:
        return f"Selection({', '.join(f'{name}={part!r}' for name, part in given_parts(self).items())})"


def given_parts(selection: Selection) -> dict[str, str | int]:
    return {each.name: part for each in fields(selection) if (part := getattr(selection, each.name)) is not None}
