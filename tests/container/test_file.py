import struct
import zlib

import pytest

from dxilkit.container.digest import digest_state, sign
from dxilkit.container.file import read_container, write_container
from dxilkit.container.pdb import is_pdb, pdb_shader_hash, read_pdb
from dxilkit.container.program import read_program_part, write_program_part
from dxilkit.errors import DxilError, LimitError
from tests.support import corpus

PBR = corpus.container("valid/demo_pbr_ps")


def patched(data, offset, word):
    return data[:offset] + struct.pack("<I", word) + data[offset + 4 :]


def test_writing_and_signing_the_parts_gives_dxcs_bytes():
    parts = read_container(PBR).parts
    assert sign(write_container((part.fourcc, part.data) for part in parts)) == PBR


def test_signing_agrees_with_dxc_whichever_way_the_last_block_is_padded():
    by_remainder = {(len(data) - 20) % 64: data for data in map(corpus.container, corpus.names("valid/cb_*"))}
    signed = {remainder: data for remainder, data in by_remainder.items() if any(data[4:20])}
    assert min(signed) < 56 <= max(signed)
    for data in signed.values():
        assert sign(data[:4] + bytes(16) + data[20:]) == data


@pytest.mark.parametrize("size", range(64))
def test_what_is_signed_verifies_and_a_change_is_noticed(size):
    signed = sign(write_container([("PRIV", bytes(size + 1))]))
    assert digest_state(signed) == "valid"
    assert digest_state(signed[:-1] + b"\1") == "stale"


@pytest.mark.parametrize(("byte", "state"), [(0, "unsigned"), (1, "bypass"), (2, "preview"), (3, "stale")])
def test_special_digests(byte, state):
    assert read_container(PBR[:4] + bytes([byte]) * 16 + PBR[20:]).digest_state == state


def test_trailing_padding_is_not_part_of_the_container():
    container = read_container(PBR + bytes(100))
    assert (container.data, container.trailing_bytes, container.digest_state) == (PBR, 100, "valid")


def test_unaligned_parts_and_unprintable_names():
    data = write_container([("ABCD", b"123"), ("\0BCD", b"4")])
    assert [(part.fourcc, part.offset, part.data) for part in read_container(data).parts] == [
        ("ABCD", 40, b"123"),
        ("\\x00BCD", 51, b"4"),
    ]


@pytest.mark.parametrize(
    ("size", "place"), [(10, "header"), (40, "table of parts"), (62, "before part 1"), (-5, "inside part DXIL")]
)
def test_a_cut_container_says_where_it_ends(size, place):
    with pytest.raises(DxilError, match=place) as raised:
        read_container(PBR[:size])
    assert raised.value.offset == len(PBR[:size])


@pytest.mark.parametrize(
    ("offset", "word", "said"),
    [(0, 0, "starts with"), (28, 1 << 30, "lists"), (32, 1 << 30, "said to start"), (32, 0, "said to start")],
)
def test_a_damaged_header(offset, word, said):
    with pytest.raises(DxilError, match=said):
        read_container(patched(PBR, offset, word))


def test_a_part_longer_than_the_container():
    with pytest.raises(DxilError, match="SFI0 claims"):
        read_container(patched(PBR, read_container(PBR).parts[0].offset + 4, len(PBR)))


def test_parts_cannot_multiply_the_file():
    with pytest.raises(DxilError, match="overlap"):
        read_container(patched(PBR, 32, read_container(PBR).part("DXIL").offset))
    with pytest.raises(LimitError):
        read_container(write_container([("PRIV", b"")] * 5000))


def test_program_header():
    data = read_container(PBR).part("DXIL").data
    program = read_program_part(data)
    assert (program.stage, program.bitcode[:2]) == ("ps", b"BC")
    assert write_program_part("ps", program.shader_model, program.dxil_version, program.bitcode) == data
    for damaged, said in ((data[:20], "header"), (data[:-4], "puts bitcode"), (patched(data, 8, 0), "needs")):
        with pytest.raises(DxilError, match=said):
            read_program_part(damaged)


def pdb(stream):
    """An MSF file whose container stream has its blocks in reverse order."""
    info = bytes(12) + bytes(range(16))
    pieces = [stream[at : at + 512] for at in range(0, len(stream), 512)]
    numbers = [4, *reversed(range(5, 5 + len(pieces)))]
    directory = struct.pack(f"<7I{len(numbers)}I", 6, 0, len(info), 0, 0xFFFFFFFF, 0, len(stream), *numbers)
    header = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + struct.pack("<6I", 512, 1, 0, len(directory), 0, 2)
    blocks = [header, b"", struct.pack("<I", 3), directory, info, *reversed(pieces)]
    return b"".join(block.ljust(512, b"\0") for block in blocks)


def test_a_pdb_gives_its_container_and_hash():
    assert is_pdb(pdb(PBR))
    assert not is_pdb(PBR)
    assert read_pdb(pdb(PBR)) == PBR
    assert pdb_shader_hash(pdb(PBR)) == bytes(range(16))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (pdb(zlib.compress(PBR)), "CPU program"),
        (pdb(PBR)[:-600], "before the end of its stream 5"),
        (pdb(PBR)[:40], "header"),
        (patched(pdb(PBR), 32, 0), "blocks of 0 bytes"),
        (patched(pdb(PBR), 44, 0xFFFFFFF0), "block map"),
        (patched(pdb(PBR), 3 * 512, 1 << 30), "directory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pdb_without_a_readable_container(data, said):
    with pytest.raises(DxilError, match=said):
        read_pdb(data)


@pytest.mark.parametrize(
    ("size", "digest"), [(4, "27eedb38f8fec5b3003f2a46cdf12c4a"), (36, "a46c3307f5631b107e3d3c59b8ab2c4c")]
)
def test_the_digest_that_a_debug_build_of_the_validator_writes(size, digest):
    data = write_container([("PRIV", bytes(size))])
    assert digest_state(data[:4] + bytes.fromhex(digest) + data[20:]) == "valid"
