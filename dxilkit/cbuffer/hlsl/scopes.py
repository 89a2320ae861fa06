"""Names in source: namespaces, types, constants and templates."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from dxilkit.cbuffer.hlsl.expressions import Constant
from dxilkit.cbuffer.hlsl.tokens import Token
from dxilkit.cbuffer.model import Type
from dxilkit.errors import DxilError


@dataclass(eq=False)
class Scope:
    """The names declared in a namespace, struct or enum, or bound by a template instance."""

    parent: "Scope | None" = None
    # What qualifies the names of its variables: "outer::inner::".
    prefix: str = ""
    symbols: dict[str, "Symbol"] = field(default_factory=dict)
    # Base classes, and namespaces opened by `using namespace`.
    imports: list["Scope"] = field(default_factory=list)
    # Whether its names are the parameters of a template.
    is_template: bool = False

    def is_parameter(self, name: str) -> bool:
        """Whether the name is a parameter of a template that is being read."""
        scope: Scope | None = self
        while scope and name not in scope.symbols:
            scope = scope.parent
        return scope is not None and scope.is_template

    def member(self, name: str) -> "Symbol | None":
        """What `scope::name` means."""
        pending, seen = [self], {self}
        while pending:
            scope = pending.pop()
            if name in scope.symbols:
                return scope.symbols[name]
            pending += (imported for imported in scope.imports if imported not in seen)
            seen.update(scope.imports)
        return None

    def lookup(self, name: str) -> "Symbol | None":
        """What the bare name means here."""
        scope: Scope | None = self
        while scope:
            if (symbol := scope.member(name)) is not None:
                return symbol
            scope = scope.parent
        return None


@dataclass(frozen=True, slots=True)
class NamedType:
    """A type, with what its name knows beyond the layout."""

    type: Type
    # The names inside a struct or enum.
    scope: Scope | None = None
    # A matrix whose orientation a later `#pragma pack_matrix` no longer changes.
    is_oriented: bool = False
    # How many structs and arrays deep it goes.
    depth: int = 0
    # From `typedef T name[]`: `type` is then the element.
    is_unsized: bool = False


@dataclass(frozen=True, slots=True)
class Unusable:
    """A name that is no fault to declare, but is one to use as a type or a constant."""

    reason: str
    hint: str = ""
    cause: DxilError | None = None

    def error(self, use: Token) -> DxilError:
        """The error for using it."""
        detail = f" (line {self.cause.line}: {self.cause.message[:300]})" if self.cause else ""
        return use.error(f"{use} {self.reason}{detail}", self.hint)


Argument: TypeAlias = NamedType | Constant


class Parameter(NamedTuple):
    """A template's parameter, and the token position of its default."""

    name: str
    is_type: bool
    default: int | None


class Specialisation(NamedTuple):
    """Another body for a template, for the arguments that fit the pattern at a token position."""

    parameters: list[Parameter]
    pattern: int
    body: int


@dataclass(eq=False)
class Template:
    """A struct or alias template. Its body is a token position, read again for each instance."""

    name: str
    scope: Scope
    parameters: list[Parameter]
    # The keyword that declared it: "struct", "class", "union" or "using".
    keyword: str
    body: int | None
    specialisations: list[Specialisation] = field(default_factory=list)
    instances: dict[tuple[object, ...], NamedType] = field(default_factory=dict)


Symbol: TypeAlias = Scope | NamedType | Constant | Template | Unusable
