"""The parts of a declaration, as the grammar reads them."""

from dataclasses import dataclass, field

from dxilkit.cbuffer.hlsl.scopes import NamedType, Scope
from dxilkit.cbuffer.hlsl.tokens import Token
from dxilkit.cbuffer.model import Member


@dataclass
class Specifiers:
    """What stands before a declaration's names."""

    words: set[str] = field(default_factory=set)


@dataclass
class Variable:
    """One declared name. `dimensions` go from the outermost in, with None for `[]`."""

    name: Token
    element: NamedType
    specifiers: Specifiers
    dimensions: list[int | None] = field(default_factory=list)
    bit_width: int | None = None
    # `register` and `packoffset`, each with the words in its brackets.
    annotations: dict[str, list[Token]] = field(default_factory=dict)
    # The token position after `=`.
    initialiser: int | None = None
    scope: Scope | None = None


@dataclass
class StructBody:
    """The members of the struct being read, before they are placed."""

    keyword: str
    name: str
    opening: Token
    members: list[Member] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    depth: int = 0
