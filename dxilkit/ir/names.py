"""How names and strings are stored, and how a listing spells them."""

import re

_BARE_NAME = re.compile(r"[-A-Za-z._][-A-Za-z._0-9]*")
_BYTE_SPELLINGS = [chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in range(256)]


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def escape(data: bytes) -> str:
    return data.decode("latin-1").translate(_BYTE_SPELLINGS)


def quote_string(text: str) -> str:
    return f'"{escape(encode(text))}"'


def quote_name(name: str) -> str:
    """A name as it stands after `%` or `@`."""
    return name if _BARE_NAME.fullmatch(name) else quote_string(name)
