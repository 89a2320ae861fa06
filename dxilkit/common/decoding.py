"""The text of a file: IR, HLSL or a C header."""

import json


def decode_file(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32. In UTF-8 a stray byte, as of a code page, is kept as a surrogate escape."""
    encoding = json.detect_encoding(data)
    return data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
