import itertools
import random

import pytest

from dxilkit.cbuffer.hlsl.writer import to_hlsl
from dxilkit.cbuffer.packing import pack_block
from dxilkit.cbuffer.repack import repack
from tests.support.declaration_generator import Generator
from tests.support.declared import corpus_layouts, declared_layouts, layout, runs


def random_layouts(seeds, most_members):
    for seed in seeds:
        generator = Generator(seed)
        source = generator.source(most_members=most_members)
        yield from ((each, generator.args) for each in declared_layouts(source, generator.args))


def test_never_worse_and_the_hlsl_gives_what_is_shown():
    for each, args in [*corpus_layouts(), *random_layouts(range(4), 24)]:
        repacked = repack(each)
        assert repacked.size <= each.size
        assert runs(repacked).keys() == runs(each).keys()
        for shown in (each, repacked):
            assert runs(layout(to_hlsl(shown), args)) == runs(shown), to_hlsl(shown)


def test_no_order_is_smaller():
    for each, args in random_layouts(range(15), 6):
        if not each.is_struct:
            orders = itertools.permutations(each.members)
            least = min(pack_block(order, "-enable-16bit-types" in args)[1] for order in orders)
            assert repack(each, structs=False).size == least, to_hlsl(each)


@pytest.mark.parametrize("seed", range(1))
def test_a_large_buffer_that_can_be_filled_is(seed):
    types = ["float3", "float", "float2", "float2", "float4", "float3x3", "int"] * 150
    random.Random(seed).shuffle(types)
    assert repack(layout("".join(f"{type_} m{n};" for n, type_ in enumerate(types)))).size == 150 * 96


def test_structs_are_reordered_only_for_a_gain():
    light = "struct L { float a; float4 b; float c; };"
    assert repack(layout(light + "L l[8];")).size == 7 * 32 + 24
    assert repack(layout(light + "L l[8];"), structs=False).size == 7 * 48 + 36
    unchanged = layout("struct L { float a; float b; float2 c; }; L l; float z;")
    assert repack(unchanged).members is unchanged.members


def test_the_hlsl_says_when_it_depends_on_the_command_line():
    assert "only with -Zpr" in to_hlsl(layout("struct S { float a; float1x2 m; }; S s;", "-Zpr"))
    assert "-Zpr" not in to_hlsl(layout("struct S { float a; float4x4 m; }; S s;", "-Zpr"))
