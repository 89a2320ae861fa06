"""Attributes of functions, calls, results and parameters."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple


class Attribute(NamedTuple):
    """`nounwind`, `align 4`, or with `is_string`, `"key"="value"`.

    A str value on a keyword is the text between newer LLVM's parentheses: `memory(argmem: read)`.
    """

    name: str
    value: int | str | None = None
    is_string: bool = False


AttributeSet = tuple[Attribute, ...]


@dataclass(frozen=True, slots=True, eq=False)
class AttributeList:
    """`parameters` is keyed by position, from 0."""

    function: AttributeSet = ()
    result: AttributeSet = ()
    parameters: dict[int, AttributeSet] = field(default_factory=dict)

    def find(self, name: str) -> Attribute | None:
        """The function attribute of that name."""
        for attribute in self.function:
            if attribute.name == name:
                return attribute
        return None


NO_ATTRIBUTES = AttributeList()

# LLVM 3.7's attribute keywords, in the order that a listing gives them.
PLAIN_KEYWORDS = (
    "alwaysinline", "builtin", "byval", "inalloca", "cold", "convergent", "inlinehint", "inreg", "jumptable",
    "minsize", "naked", "nest", "noalias", "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline",
    "nonlazybind", "nonnull", "noredzone", "noreturn", "nounwind", "optsize", "optnone", "readnone", "readonly",
    "argmemonly", "returned", "returns_twice", "signext", "ssp", "sspreq", "sspstrong", "safestack", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext",
)  # fmt: skip
NUMBERED_KEYWORDS = ("align", "dereferenceable", "dereferenceable_or_null", "alignstack")
_RANKS = {keyword: rank for rank, keyword in enumerate(PLAIN_KEYWORDS)}


# A compiler writes the same few sets in every module.
@lru_cache(64)
def in_listing_order(attributes: AttributeSet) -> AttributeSet:
    """Without repeats: plain keywords, then those with a number by that number, then strings."""
    return tuple(sorted(dict.fromkeys(attributes), key=_listing_rank))


def _listing_rank(attribute: Attribute) -> tuple[int, int, str]:
    if attribute.is_string:
        return 2, 0, attribute.name
    if isinstance(attribute.value, int):
        return 1, attribute.value, attribute.name
    return 0, _RANKS.get(attribute.name, len(_RANKS)), attribute.name
