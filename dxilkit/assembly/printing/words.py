"""Attributes, calling conventions and other small pieces of a line."""

import re

from dxilkit.assembly.keywords import CALLING_CONVENTIONS
from dxilkit.common.text import printable
from dxilkit.ir.attributes import Attribute, AttributeSet, in_listing_order
from dxilkit.ir.names import encode, escape

_UNPRINTABLE = r'["\x00-\x1f\x7f-\x9f\u2028\u2029\udc80-\udcff]'
# Also a backslash that would read as an escape, with what follows it or with that character's own escape.
_UNSAFE_IN_STRING = re.compile(rf"{_UNPRINTABLE}|\\(?=\\|[0-9A-Fa-f]{{2}}|{_UNPRINTABLE})")
_UNSAFE_IN_METADATA_NAME = re.compile(r"^[0-9]|[^-$._A-Za-z0-9]")


def _escaped(match: re.Match[str]) -> str:
    return "".join(f"\\{byte:02X}" for byte in encode(match.group()))


def raw_string(text: str) -> str:
    """A string that DXC prints unescaped. Only what would not read back, or would end the line, is escaped."""
    return f'"{_UNSAFE_IN_STRING.sub(_escaped, text)}"'


def metadata_name(name: str) -> str:
    return f"!{_UNSAFE_IN_METADATA_NAME.sub(_escaped, name)}" if name else "!<empty name> "


def one_line(comment: str) -> str:
    """Keeps text from a shader inside its comment."""
    if comment.isprintable():
        return comment
    return "".join(each if each.isprintable() else escape(encode(each)) for each in printable(comment))


def calling_convention(number: int) -> str:
    return CALLING_CONVENTIONS.get(number, f"cc{number}") if number else ""


def attribute_words(attributes: AttributeSet, in_group: bool = False) -> str:
    return " ".join([_attribute(each, in_group) for each in in_listing_order(attributes)]) if attributes else ""


def _attribute(attribute: Attribute, in_group: bool) -> str:
    name, value, is_string = attribute
    if is_string:
        return f"{raw_string(name)}={raw_string(str(value))}" if value else raw_string(name)
    if value is None:
        return name
    if in_group and isinstance(value, int):
        return f"{name}={value}"
    return f"align {value}" if name == "align" else f"{name}({value})"


def spaced(*words: str) -> str:
    """Joins the words that are not empty."""
    return " ".join(filter(None, words))
