"""What each DXIL operation and LLVM opcode does, in one line."""

import re
from functools import cache
from pathlib import Path

# Many operations ask one of the same few questions of a different object.
_OWNERS = {
    "RayQuery_Candidate": "the hit that a ray query is considering",
    "RayQuery_Committed": "the closest hit that a ray query has accepted",
    "RayQuery_": "a ray query",
    "HitObject_": "a hit object",
    "": "the current ray or hit",
}


def meaning_of(name: str) -> str:
    """`name` is an operation's, such as "Sample", or an opcode, such as "fmul". Gives "" for any other."""
    meanings = _meanings()
    if name in meanings:
        return meanings[name]
    if re.fullmatch(r"Reserved[A-Z]?\d+", name):
        return "A reserved opcode, which no valid shader uses."
    for prefix, owner in _OWNERS.items():
        question = "*" + name.removeprefix(prefix).removesuffix("3x4")
        if name.startswith(prefix) and question in meanings:
            return f"Of {owner}: {meanings[question]}"
    return ""


@cache
def _meanings() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="ascii").splitlines()
    entries = (line.partition(": ") for line in lines if line and not line.startswith("#"))
    return {name: meaning for name, _, meaning in entries}
