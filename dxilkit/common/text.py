"""Text from a shader, made safe to show."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str) -> str:
    """Make text encodable: bytes of a name that were not UTF-8 become `\\xNN`."""
    if text.isascii():
        return text
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace").decode("utf-8")


def visible(text: str) -> str:
    """Text with its control characters and stray bytes spelled as a listing spells them."""
    return _CONTROL.sub(lambda match: f"\\{ord(match[0]):02X}", printable(text))
