"""Metadata: strings, wrapped values, tuples and debug info nodes."""

from typing import NamedTuple, TypeAlias

from dxilkit.ir.types import METADATA
from dxilkit.ir.values import Value


class Metadata:
    __slots__ = ()


class MDString(Metadata):
    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class MDValue(Metadata):
    """A value used as metadata: `i32 1`, `void ()* @main`, or a local in a debug call."""

    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value


class MDNode(Metadata):
    __slots__ = ("is_distinct", "origin")
    is_distinct: bool
    # Its line and column, if it was read from text.
    origin: tuple[int, int] | None


class MDTuple(MDNode):
    """`!{...}`; None is `null`."""

    __slots__ = ("operands",)

    def __init__(self, operands: list[Metadata | None], is_distinct: bool = False) -> None:
        self.operands = operands
        self.is_distinct = is_distinct
        self.origin = None


class Keyword(str):
    """A debug info field that only newer LLVM has words for, kept as it was written."""

    __slots__ = ()


DebugField: TypeAlias = "Metadata | str | int | tuple[Metadata | Keyword | int | None, ...] | None"


class DINode(MDNode):
    """A debug info node such as `!DILocation(line: 3, scope: !7)`.

    `kind` and the keys of `fields` are LLVM 3.7's words in text. A missing field is null, "", 0 or
    false. Strings are str, but a type reference by name is an MDString. Tags, encodings, languages
    and flags are ints, and so are booleans. A DIExpression's numbers are the tuple `elements`.
    """

    __slots__ = ("fields", "kind")

    def __init__(self, kind: str, fields: dict[str, DebugField], is_distinct: bool = False) -> None:
        self.kind = kind
        self.fields = fields
        self.is_distinct = is_distinct
        self.origin = None


class MetadataOperand(Value):
    """Metadata used as a call's argument."""

    __slots__ = ("metadata",)

    def __init__(self, metadata: Metadata) -> None:
        self.type = METADATA
        self.metadata = metadata


class DebugRecord(NamedTuple):
    """Newer LLVM's `#dbg_value(...)`, which stands before an instruction and is not one. `kind` has no `#`."""

    kind: str
    operands: list[Metadata | None]


# The attachment kinds that every LLVM 3.7 module has, in the order of their ids.
FIXED_KINDS = (
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope", "noalias",
    "nontemporal", "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable", "dereferenceable_or_null",
)  # fmt: skip
