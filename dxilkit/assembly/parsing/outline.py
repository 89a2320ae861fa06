"""Where a module's statements start. Text may use a name before defining it, so they are read kind by kind."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dxilkit.assembly.parsing.metadata import NUMBERED
from dxilkit.assembly.parsing.tokens import Cursor, is_name

# A type definition after one of these is inside something else, which is an error for that statement to report.
_INSIDE = ("(", ",", "{", "[", "<", "x")


@dataclass
class Outline:
    """Token indices."""

    settings: list[int] = field(default_factory=list)
    types: list[int] = field(default_factory=list)
    comdats: list[int] = field(default_factory=list)
    attribute_groups: list[int] = field(default_factory=list)
    variables: list[int] = field(default_factory=list)
    functions: list[int] = field(default_factory=list)
    nodes: list[int] = field(default_factory=list)
    is_fragment: bool = False


def find_statements(cursor: Cursor) -> Outline:
    tokens, outline = cursor.tokens, Outline()
    for at in _positions(tokens, "="):
        name = tokens[at - 1]
        if name[:1] == "%":
            if tokens[at + 1] == "type" and is_name(name, "%") and _stands_alone(cursor, at - 1):
                outline.types.append(at - 1)
        elif NUMBERED.fullmatch(name):
            outline.nodes.append(at - 1)
        elif is_name(name, "@"):
            outline.variables.append(at - 1)
        elif is_name(name, "$"):
            outline.comdats.append(at - 1)
        elif name == "source_filename":
            outline.settings.append(at - 1)
        elif tokens[at - 2] == "target":
            outline.settings.append(at - 2)
    outline.attribute_groups = list(_positions(tokens, "attributes"))
    outline.functions = sorted([*_positions(tokens, "declare"), *_positions(tokens, "define")])
    outline.is_fragment = not (outline.settings or outline.nodes)
    return outline


def _stands_alone(cursor: Cursor, at: int) -> bool:
    before = cursor.tokens[at - 1]
    return before in ("}", "opaque") or (cursor.starts_line(at) and before not in _INSIDE)


def _positions(tokens: list[str], token: str) -> Iterator[int]:
    at = -1
    for _ in range(tokens.count(token)):
        at = tokens.index(token, at + 1)
        yield at
