"""The shaders under tests/corpus, and the answers recorded for them."""

import gzip
import json
from pathlib import Path

CORPUS = Path(__file__).parents[1] / "corpus"


def path(name, suffix=".dxil"):
    """`name` is like "valid/demo_pbr_ps"."""
    return CORPUS / f"{name}{suffix}"


def container(name):
    return path(name).read_bytes()


def listing(name):
    packed = path(name, ".ll.gz")
    return (gzip.decompress(packed.read_bytes()) if packed.exists() else path(name, ".ll").read_bytes()).decode()


def hlsl(name):
    return path(name, ".hlsl").read_text(encoding="utf-8")


def answers(name):
    return json.loads(path(name, ".json").read_text(encoding="utf-8"))


def names(pattern="*/*"):
    return sorted(f"{found.parent.name}/{found.stem}" for found in CORPUS.glob(f"{pattern}.json"))


def edited(name, *replacements):
    """A listing with each (old, new) replaced once. It is an error for `old` to be absent."""
    text = listing(name)
    for old, new in replacements:
        assert old in text, f"{old!r} is not in {name}"
        text = text.replace(old, new, 1)
    return text
