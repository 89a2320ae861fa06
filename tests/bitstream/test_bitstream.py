import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dxilkit.bitcode.records import RecordTree
from dxilkit.bitstream.bits import Bits
from dxilkit.bitstream.fields import digits, split_entry
from dxilkit.bitstream.unabbreviated import read_unabbreviated
from dxilkit.errors import DxilError, LimitError
from tests.support import corpus
from tests.support.bitcode import WIDTH, Block, Record, bitcode_of, encode, fixed, vbr

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
numbers = st.integers(0, 40) | st.integers(0, (1 << 64) - 1)
ARRAY, CHAR6, BLOB = (fixed(0, 1) + fixed(encoding, 3) for encoding in (3, 4, 5))


def literal(value):
    return fixed(1, 1) + vbr(value, 8)


def sized(encoding, width):
    return fixed(0, 1) + fixed(encoding, 3) + vbr(width, 5)


def definition(*fields):
    return fixed(2, WIDTH) + vbr(len(fields), 5) + "".join(fields)


def children(*entries):
    return RecordTree(encode(Block(30, list(entries)))).roots[0].children


@seeded
@given(st.binary(min_size=9, max_size=30), st.integers(0, 7), st.integers(1, 64))
def test_a_fixed_field_is_read_at_any_bit(data, position, width):
    assert Bits(data).fixed(position, width) == int.from_bytes(data, "little") >> position & ((1 << width) - 1)


@seeded
@given(numbers, st.lists(numbers, max_size=40))
def test_an_unabbreviated_record_reads_back(code, operands):
    record, _ = children(Record(code, operands))
    assert (record.code, record.operands) == (code, operands)


@seeded
@given(st.integers(2, 32), st.integers(1, 64), numbers, st.lists(numbers, max_size=5))
def test_an_abbreviated_record_reads_back(chunk, width, number, tail):
    cut = number % (1 << width)
    defined = definition(literal(700), sized(2, chunk), sized(1, width), sized(1, 0), ARRAY, sized(2, chunk))
    used = fixed(4, WIDTH) + vbr(number, chunk) + fixed(cut, width) + vbr(len(tail), 6)
    _, record, _ = children(defined, used + "".join(vbr(each, chunk) for each in tail))
    assert (record.code, record.operands) == (700, [number, cut, 0, *tail])


@seeded
@given(st.sampled_from([(4,), (4, 7), (4, 8), (5, 7)]), numbers, numbers, st.integers(0, 255))
def test_an_operator_reads_back_in_llvms_layouts_and_in_others(widths, left, right, bits):
    rest = [bits % (1 << width) for width in widths]
    defined = definition(literal(2), sized(2, 6), sized(2, 6), *(sized(1, width) for width in widths))
    used = fixed(4, WIDTH) + vbr(left, 6) + vbr(right, 6) + "".join(map(fixed, rest, widths))
    _, record, following, _ = children(defined, used, Record(5, [6]))
    assert (record.code, record.operands, following.operands) == (2, [left, right, *rest], [6])


@pytest.mark.parametrize("count", [0, 1, 2, 12, 13, 31, 32, 1000])
@pytest.mark.parametrize("number", [31, 32, 1023, 1024, 1 << 15, 1 << 20, (1 << 64) - 1])
def test_a_record_of_any_length_ends_where_the_next_starts(count, number):
    record, following, _ = children(Record(number, [number] * count), Record(5, [6, 7]))
    assert (record.code, record.operands, following.operands) == (number, [number] * count, [6, 7])


def test_a_number_may_have_more_chunks_than_it_needs():
    padded = fixed(32 + 9, 6) + fixed(32, 6) * 50 + fixed(0, 6)
    record, _ = children(fixed(3, WIDTH) + padded + vbr(2, 6) + padded + vbr(1, 6))
    assert (record.code, record.operands) == (9, [9, 1])


def test_six_bit_characters():
    used = fixed(4, WIDTH) + fixed(62, 6) + vbr(3, 6) + "".join(fixed(number, 6) for number in (0, 26, 63))
    assert bytes(children(definition(literal(1), CHAR6, ARRAY, CHAR6), used)[1].operands) == b".aA_"


def test_a_blob_is_padded_on_both_sides():
    start = definition(literal(1), BLOB) + fixed(4, WIDTH) + vbr(2, 6)
    blob = start + "0" * (-len(start) % 32) + fixed(0x6968, 32)
    assert [node.operands for node in children(blob, Record(5, [6]))[1:3]] == [list(b"hi"), [6]]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (fixed(9, WIDTH), "abbreviation 9"),
        (definition(), "0 fields"),
        (definition(*[literal(1)] * 65), "65 fields"),
        (definition(fixed(0, 1) + fixed(7, 3)), "encoding 7"),
        (definition(sized(1, 65)), "65 bits wide"),
        (definition(ARRAY, CHAR6) + fixed(4, WIDTH), "out of place"),
        (definition(literal(1), ARRAY, sized(1, 0)) + fixed(4, WIDTH), "out of place"),
        (fixed(3, WIDTH) + vbr(1, 6) + vbr(1, 6) + "1" * 600, "beyond 64 bits"),
        (fixed(3, WIDTH) + vbr(1, 6) + vbr(1 << 60, 6), "ends"),
        (definition(literal(1), ARRAY, CHAR6) + fixed(4, WIDTH) + vbr(1 << 60, 6), "ends"),
    ],
)
def test_a_broken_block_ends_in_an_unreadable_node_and_the_next_block_is_read(entry, reason):
    first, second = RecordTree(encode(Block(30, [Record(1, [2]), entry]), Block(31, [Record(3, [4])]))).roots
    assert first.children[0].operands == [2]
    assert first.children[-1].kind == "unreadable"
    assert reason in first.children[-1].note
    assert second.children[0].operands == [4]


def test_nesting_has_a_limit():
    block = Block(30, [])
    for _ in range(150):
        block = Block(30, [block])
    with pytest.raises(LimitError, match="nested"):
        RecordTree(encode(block))


@pytest.mark.parametrize("name", ["valid/demo_pbr_ps", "broken/truncated-in-types", "broken/block-length-short"])
def test_fields_cover_every_bit_once_and_hold_the_operands(name):
    bitcode = bitcode_of(corpus.container(name))
    tree, shown = RecordTree(bitcode), ""
    for node, _ in tree.walk():
        assert node.bit == 32 + len(shown)
        if node.kind == "unreadable":
            shown += fixed(tree.stream.bits.fixed(node.bit, node.bits), node.bits)
            continue
        spans = list(split_entry(tree.stream.bits, node.bit, node.id_width, node.abbreviation))
        assert [span.value for span in spans if span.operand is not None] == (node.operands or [])
        assert tree.find(spans[-1].end - 1) is node
        shown += "".join(chunk[::-1] for span in spans for chunk in digits(tree.stream.bits, span))
    assert shown == "".join(fixed(byte, 8) for byte in bitcode[4:])


def test_an_unabbreviated_number_ends_within_65_chunks():
    def read(chunks):
        record = [1, 1, *[32] * (chunks - 1), 0]
        return read_unabbreviated(Bits(sum(each << 6 * at for at, each in enumerate(record)).to_bytes(64, "little")), 0)

    assert read(65) == (1, [0], 6 * 67)
    with pytest.raises(DxilError, match="far beyond 64 bits"):
        read(66)
