"""The likely cause of a syntax error, judged from the token that was found."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

_BY_TOKEN = {
    "": "The text is cut short, or a bracket was never closed.",
    '"': "A string must close on the line where it opens; write a line break in it as \\0A.",
    "/": "Comments in IR start with ';'.",
    "...": "If lines were left out here, delete the dots.",
    "\u2026": "If lines were left out here, delete the dots.",
    "\x1b": "The text has a terminal's colour codes: save it again without colour.",
    "\0": "The text has a zero byte: it is binary data, or a mixture of encodings.",
    "`": "Remove the Markdown backticks.",
    **dict.fromkeys(
        "\u201c\u201d\u2018\u2019'", 'Strings take plain double quotes ("); an editor may have changed them.'
    ),
    **dict.fromkeys("\u2212\u2013\u2014", "This is not a plain minus sign (-); an editor may have changed it."),
}
_BY_LINE = (
    (re.compile(r"\s*(<{7}|={7}|>{7})"), "This is a merge conflict marker."),
    (re.compile(r"\s*[-+](\s|[%!@])"), "This looks like a line of a diff: remove its first character."),
    (re.compile(r"\s*[0-9]+[\s|]+[%!@a-z]"), "This looks like a line number copied with the text: remove it."),
    (re.compile(r".*&(lt|gt|quot|amp);"), "The text still has HTML escapes such as &lt;."),
    (re.compile(r".*\b(warning|error): "), "This looks like a compiler's message: delete it or start it with ';'."),
)
# Enough for an error message, and it keeps the search from growing with the file.
_MAX_CANDIDATES = 2000


def likely_cause(token: str, line: str, column: int, choices: object) -> str:
    if token in ("%", "@", "!", "$") and line[column : column + 1] == '"':
        token = '"'
    if token in _BY_TOKEN:
        return _BY_TOKEN[token]
    if len(token) == 1 and not (token.isascii() and token.isprintable()):
        name = unicodedata.name(token, "a control character")
        return f"U+{ord(token):04X} ({name}) may stand only inside double quotes."
    code = line.partition(";")[0] if "&" not in line else line
    for pattern, hint in _BY_LINE:
        if pattern.match(code):
            return hint
    return did_you_mean(token, choices) if isinstance(choices, Iterable) else ""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    candidates = [choice for choice, _ in zip(choices, range(_MAX_CANDIDATES), strict=False) if len(choice) < 200]
    close = difflib.get_close_matches(word[:200], candidates, 1, 0.7)
    close = close or [choice for choice in candidates if choice.lower() == word.lower()]
    return f"Did you mean '{close[0]}'?" if close else ""
