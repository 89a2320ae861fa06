"""Telling text from binary data, and finding the IR in what someone pasted."""

import re

from dxilkit.common.decoding import decode_file

_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1f]")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)[^`]*+")
_IR_STATEMENT = re.compile(
    r"""^[ \t]*+(?: (?:define|declare)[ \t][^\n@]{0,2000}+@ | target[ \t]++(?:datalayout|triple)\b
      | source_filename[ \t]*+= | ;[ ]ModuleID | attributes[ \t]++\# | [%@!](?:[-\w.$]++|"[^"\n]*+")[ \t]*+= )""",
    re.MULTILINE | re.VERBOSE,
)
# What Compiler Explorer puts before and after the code.
_BANNER = re.compile(r"\A(\s*+)# Compilation provided by Compiler Explorer.*")
_TRAILER = re.compile(
    r"\n[ \t]*+(?:(?:ASM generation |Execution build )?[Cc]ompiler returned: |# Compiler exited with |"
    r"Standard (?:out|error):|Compiler std(?:out|err)\b)"
)
# The quote marks of mail, the signs of a diff, or line numbers.
_MARGIN = re.compile(r"^[ \t]*+(?:[>|+-][>| \t]*+|\d++[:.|)\t ][|> \t]*+)", re.MULTILINE)


def decode_text(data: bytes) -> str | None:
    """None for binary data."""
    start = decode_file(data[:512]).rstrip("\0")
    # Numbers that are taken for UTF-16 read as one long word.
    if not start.isascii() and len(start.split()) == 1:
        return None
    # A listing's comments can hold a few control bytes: mangled names start with one.
    if "\0" in start or len(_CONTROL.findall(start)) > len(start) // 16:
        return None
    return normalise(decode_file(data))


def normalise(text: str) -> str:
    # DXC's API gives its listing with a closing NUL, and web pages paste spaces that do not break.
    text = text.removeprefix("\ufeff").rstrip("\0\x1a").replace("\xa0", " ")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def looks_like_ir(text: str) -> bool:
    return any(sign in text for sign in "@=;") and _IR_STATEMENT.search(text) is not None


def looks_like_quoted_ir(text: str) -> bool:
    return looks_like_ir(_MARGIN.sub("", text))


def ir_blocks(text: str) -> list[tuple[int, str]]:
    """Each Markdown fence that holds IR, after how many lines it starts; or else the whole text if that is IR."""
    if "```" in text or "~~~" in text:
        fenced = [(start, _without_banner(block)) for start, block in _fenced_blocks(text) if looks_like_ir(block)]
        if fenced:
            return fenced
    return [(0, _without_banner(text))] if looks_like_ir(text) else []


def _without_banner(text: str) -> str:
    """Lines keep their numbers. Only what follows the last statement can be a trailer, so no code is lost."""
    text = _BANNER.sub(r"\1", text)
    trailer = _TRAILER.search(text) if "ompiler " in text or "Standard " in text else None
    return text[: trailer.start() + 1] if trailer and not looks_like_ir(text[trailer.end() :]) else text


def _fenced_blocks(text: str) -> list[tuple[int, str]]:
    lines = text.split("\n")
    blocks = []
    opening, start = "", 0
    for number, line in enumerate(lines):
        fence = _FENCE.fullmatch(line)
        if fence and not opening:
            opening, start = fence[1], number + 1
        elif fence and fence[1].startswith(opening):
            blocks.append((start, "\n".join(lines[start:number])))
            opening = ""
    return [*blocks, (start, "\n".join(lines[start:]))] if opening else blocks
