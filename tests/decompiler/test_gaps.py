"""What HLSL cannot say is marked, and no input gives more than a `DxilError`."""

import contextlib
import random
import re

import pytest

import dxilkit
from dxilkit.ir import types
from tests.support import corpus
from tests.support.snippets import call, module
from tests.support.tables import rows

pytestmark = pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")


def test_an_operation_that_hlsl_lacks_is_a_marked_pseudo_call():
    source = dxilkit.parse(module(f"%t = {call('TempRegLoad', types.I32, index=3)}")).decompile()
    assert not source.is_complete
    assert "__TempRegLoad(3);  // Not HLSL: HLSL has no such operation." in source.text
    assert rows(source.gaps, "function", "instruction") == [("main", 1)]
    assert "incomplete" in source._repr_html_()


def test_a_loop_with_two_ways_in_is_marked():
    body = (
        "%c = icmp eq i32 %n, 0\nbr i1 %c, label %a, label %b\na:\nbr label %b\nb:\nbr i1 %c, label %a, label %c2\nc2:"
    )
    source = dxilkit.parse(module(body)).decompile()
    assert list(source.gaps["reason"]) == ["it has a loop with more than one way in"]


def test_a_signature_that_dxc_would_pack_tighter_is_a_gap():
    listing = dxilkit.load(corpus.path("run/ps_parallax_occlusion")).disassemble()
    moved, count = re.subn(r"i32 1, i8 2, i32 0, i8 2,", "i32 1, i8 2, i32 1, i8 0,", listing)
    assert count == 1
    assert list(dxilkit.parse(moved).decompile().gaps["reason"]) == ["DXC packs TEXCOORD1 elsewhere than at row 1.xy"]


def test_text_from_the_shader_stays_text():
    name = r"x\0A#include <a> */\22"
    source = dxilkit.parse(corpus.edited("valid/minimal_cs", ('!"tick"', f'!"{name}"'))).decompile()
    assert source.args[source.args.index("-E") + 1] == "x_include_a"
    assert "#" not in source.text


@pytest.mark.parametrize("name", corpus.names("broken/*"))
def test_a_broken_module_is_never_complete(name):
    path = corpus.CORPUS / "broken" / corpus.answers(name)["input"]
    with contextlib.suppress(dxilkit.DxilError):
        shader = dxilkit.load(path)
        assert not shader.decompile().is_complete or name.startswith(("broken/newer-", "broken/metadata-"))


@pytest.mark.parametrize(
    "name", ["demo_pbr_ps", "flow_nested_loops", "demo_meshlet_ms", "node_thread", "rt_all_stages"]
)
def test_altered_code_gives_text_or_an_error(name):
    listing, chance, given = re.sub(r"\s+;.*", "", corpus.listing(f"valid/{name}")), random.Random(name), 0
    for pattern in [r"%\d+\b", r"(?<=i32 )\d+", r"\b(?:i32|float|i1)\b"] * 10:
        old, new = chance.choices(list(re.finditer(pattern, listing)), k=2)
        with contextlib.suppress(dxilkit.DxilError):
            given += bool(dxilkit.parse(listing[: old.start()] + new[0] + listing[old.end() :]).decompile().text)
    assert given > 10


def test_depth_needs_no_recursion():
    depth = 1500
    thread = f"%v0 = {call('ThreadId', types.I32, component=0)}"
    opening = [
        f"%v{n + 1} = xor i32 %v{n}, {n + 1}\n%c{n} = icmp ne i32 %v{n + 1}, 0\n"
        f"br i1 %c{n}, label %in{n}, label %out{n}\nin{n}:"
        for n in range(depth)
    ]
    closing = [f"br label %out{n}\nout{n}:\n{call('Barrier', barrierMode=8)}" for n in reversed(range(depth))]
    source = dxilkit.parse(module(thread, *opening, *closing, profile="cs_6_6")).decompile()
    assert source.is_complete
    assert source.text.count("GroupMemoryBarrier();") == depth


def test_an_operation_with_a_result_that_it_cannot_have_is_marked():
    text = dxilkit.sample("triangle_ps").disassemble().replace("loadInput.f32(i32 4,", "loadInput.f32(i32 5,", 1)
    assert list(dxilkit.parse(text).decompile().gaps["reason"]) == ["its result is not that of its operation"]


def test_any_index_into_a_vector_of_one_gives_its_component():
    body = (
        "%v = insertelement <1 x i32> undef, i32 %n, i32 0\n"
        f"%i = {call('TempRegLoad', types.I32, index=3)}\n"
        "%e = extractelement <1 x i32> %v, i32 %i\n"
        f"{call('TempRegStore', types.I32, index=4, value='%e')}"
    )
    with_index = dxilkit.parse(module(body)).decompile().text
    assert with_index == dxilkit.parse(module(body.replace("i32 %i", "i32 0"))).decompile().text


def test_an_empty_struct_passed_by_value_is_a_gap():
    text = module(profile="lib_6_6", entry=None, head="%Empty = type {}", tail="define void @f(%Empty %e) { ret void }")
    assert list(dxilkit.parse(text).decompile().gaps["reason"]) == ["HLSL has no number like %Empty"]
