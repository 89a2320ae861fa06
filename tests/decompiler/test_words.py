"""Names, numbers and strings, whatever a shader holds."""

import random
import struct

import pytest

from dxilkit.cbuffer.model import Kind
from dxilkit.common.spans import Span, text_of
from dxilkit.decompiler.names import Names, camel_case
from dxilkit.decompiler.writing.literals import literal
from dxilkit.decompiler.writing.words import LINE_LENGTH, string, wrapped


@pytest.mark.parametrize(("kind", "layout"), [(Kind.HALF, "<e"), (Kind.FLOAT, "<f"), (Kind.DOUBLE, "<d")])
def test_a_float_reads_back_to_the_same_bits(kind, layout):
    chance = random.Random(0)
    for bits in (chance.getrandbits(8 * kind.size) for _ in range(2000)):
        text = literal(bits, kind)
        if not text.startswith("as"):
            assert int.from_bytes(struct.pack(layout, float(text.removesuffix("L"))), "little") == bits


@pytest.mark.parametrize(
    ("bits", "kind", "text"),
    [
        (0x3DCCCCCD, Kind.FLOAT, "0.1"),
        (0x80000000, Kind.FLOAT, "-0.0"),
        (0x358637BD, Kind.FLOAT, "1e-6"),
        (0x7FC00001, Kind.FLOAT, "asfloat(0x7FC00001u)"),
        (0xFFFFFFFF, Kind.INT, "-1"),
        (0xFFFFFFFF, Kind.UINT, "0xFFFFFFFFu"),
        (1 << 40, Kind.UINT64, "0x10000000000ull"),
    ],
)
def test_a_constant(bits, kind, text):
    assert literal(bits, kind) == text


def test_any_name_becomes_a_distinct_identifier():
    wanted = ["a", "a", "", "9", "float4", "lerp", "sample", "in", "$Globals", "a*/ b", "x\ny", "\u5f71", "__x", "half"]
    outer = Names()
    outer.claim("a2")
    inner = Names(outer)
    names = [inner.claim(name) for name in wanted]
    assert len({"a2", *names}) == len(wanted) + 1
    assert all(name.isascii() and name.isidentifier() for name in names)
    assert set(names) & set(wanted) == {"a"}


def test_a_semantic_becomes_camel_case():
    assert [camel_case(each) for each in ("WORLD_POS", "WorldPos", "UV")] == ["worldPos", "worldPos", "uv"]


def test_nothing_ends_a_string():
    assert string('a"\\\n??/').text == r'"a\042\134\012\077\077/"'


def test_a_long_line_is_broken_outside_brackets():
    call = [Span("f"), Span("("), Span("x" * 20), Span(", "), Span("y" * 20), Span(")")]
    lines = [text_of(each) for each in wrapped([*call, Span(" + "), *call, Span(" + "), *call], 1)]
    assert [line.split()[0][0] for line in lines] == ["f", "+"]
    assert max(map(len, lines)) <= LINE_LENGTH
