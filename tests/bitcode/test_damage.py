"""Seeded damage to real shaders. The fuzzers in fuzz/ do the same for longer."""

import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dxilkit
from dxilkit.assembly.printer import Printer
from dxilkit.bitcode import function
from dxilkit.bitcode.codes import MAGIC
from dxilkit.bitcode.reader import read_module
from tests.support import bitcode, corpus, dxc
from tests.support.damage import survive

seeded = settings(derandomize=True, deadline=None, max_examples=50, database=None)
names = st.sampled_from(
    [
        name
        for name in corpus.names("valid/*")
        if corpus.path(name).exists() and len(corpus.container(name)) < 6000 and "stage" in corpus.answers(name)
    ]
)
seeds = st.integers(0, 1 << 32)

LOOP = """
RWStructuredBuffer<float> values; groupshared uint counts[8];
[numthreads(8, 1, 1)] void main(uint id : SV_GroupIndex) {
  float sum = 0;
  for (uint i = 0; i < id; i++) { sum += i & 1 ? values[i] : sin(sum); InterlockedAdd(counts[i % 8], 1); }
  values[id] = sum + counts[id];
}"""


def flipped(data, seed):
    chance, changed = random.Random(seed), bytearray(data)
    for _ in range(chance.choice([1, 1, 3])):
        changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
    return bytes(changed)


def mutated(container, seed):
    module = bitcode.decode(bitcode.bitcode_of(container))
    bitcode.mutate(module, random.Random(seed))
    return bitcode.encode(module)


@seeded
@given(names, seeds)
def test_flipped_bits_in_a_container(name, seed):
    survive(flipped(corpus.container(name), seed), with_tables=seed % 4 == 0)


@seeded
@given(names, seeds)
def test_a_changed_record(name, seed):
    container = corpus.container(name)
    survive(bitcode.with_bitcode(container, mutated(container, seed)), with_tables=seed % 4 == 0)


@seeded
@given(names, seeds)
def test_flipped_bits_in_a_listing(name, seed):
    code = dxilkit.load(corpus.container(name)).disassemble().partition("target datalayout")[1:]
    survive(flipped("".join(code).encode(), seed), with_tables=False)


@seeded
@given(names, st.floats(0, 1, exclude_max=True))
def test_cut_bitcode_never_passes(name, share):
    whole = bitcode.bitcode_of(corpus.container(name))
    assert not survive(whole[: int(len(whole) * share)], with_tables=False).ok


@seeded
@given(st.sampled_from([b"", b"DXBC", MAGIC, MAGIC + b"\x21\x0c\0\0", b"char a[] = {", b"define "]), st.binary())
def test_noise_never_passes(start, noise):
    assert not survive(start + noise).ok


@settings(seeded, max_examples=150)
@given(names, seeds)
@example("valid/gs_line_adjacency", 364905421)
def test_fast_decoders_read_what_the_general_decoders_read(name, seed):
    data = mutated(corpus.container(name), seed)

    def outcome():
        module = read_module(data)
        module.load_bodies()
        return Printer(module).listing().text, not module.faults

    try:
        with_fast_decoders = outcome()
    except dxilkit.DxilError:
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(function, "fast_decoders", lambda *_: {})
        assert outcome() == with_fast_decoders


@dxc.needs_dxc
def test_changed_records_get_the_verdict_of_dxc():
    container, verdicts = dxc.compile_hlsl(LOOP, "-T", "cs_6_0"), set()
    for seed in range(30):
        changed = bitcode.with_bitcode(container, mutated(container, seed))
        try:
            is_accepted = not dxc.validate(changed)
        except dxc.CrashedError:
            is_accepted = False
        assert dxilkit.validate(changed).ok == is_accepted, f"seed {seed}"
        verdicts.add(is_accepted)
    assert verdicts == {True, False}
