import re

import pytest

import dxilkit
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.spec.meanings import meaning_of
from dxilkit.spec.operations import operations_by_name
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.document import listing_document
from tests.support import corpus
from tests.support.ir_samples import chain, with_functions


def plain(shader):
    document = listing_document(CrossReferences(shader._content))
    return "\n".join(readable or line for readable, line in zip(document["plain"], document["lines"], strict=True))


def test_everything_has_a_meaning():
    assert [name for name in (*operations_by_name(), *CAST_OPCODES) if not meaning_of(name)] == []
    assert meaning_of("NoSuchThing") == ""


def test_operands_are_named_and_decoded():
    text = plain(dxilkit.sample("triangle_ps"))
    assert re.search(
        r"%6 = Sample\.f32\(srv=%1 «\w+», sampler=%2 «\w+», coord0=%4, coord1=%5, offset0=0, offset1=0\)", text
    )
    assert "LoadInput.f32(inputSigId=1 «TEXCOORD», rowIndex=0, colIndex=1)" in text
    assert "resourceClass=3 «Sampler»" in text
    assert "%13 = extractvalue %11, 1 «Material.tint.y»" in text


@pytest.mark.parametrize(
    ("constant", "short"),
    [
        ("float 0x3FB99999A0000000", "0.1"),
        ("double 0x3FB99999A0000000", "0.10000000149011612"),
        ("half 0xH7BFF", "65504.0"),
        ("float -0.000000e+00", "-0.0"),
        ("float 0x7FF0000000000000", "inf"),
        ("float 0x7FF8000000000000", "0x7FF8000000000000"),
    ],
)
def test_floats_have_their_shortest_exact_spelling(constant, short):
    type_ = constant.split()[0]
    shader = dxilkit.parse(with_functions(f"define {type_} @f() {{\n  ret {constant}\n}}"))
    assert f"ret {type_} {short}\n" in plain(shader)


def test_metadata_is_explained_field_by_field():
    text = plain(dxilkit.sample("triangle_ps"))
    assert 'name=!"", space=0, register=0, count=1, kind=2 «Texture2D», sample_count=0' in text
    assert "!7 = «resource properties» {element_type=9 «F32»}" in text
    assert "!22 = «element properties» {used_components=15 «xyzw»}" in text


def test_a_shared_tuple_has_all_its_roles():
    text = corpus.edited("valid/demo_triangle_ps", ("!dx.valver = !{!2}", "!dx.valver = !{!1}"))
    assert "«DXIL version; also validator version» {major=1, minor=0}" in plain(dxilkit.parse(text))


def test_malformed_metadata_is_shown_and_not_guessed_at():
    text = corpus.edited(
        "valid/demo_triangle_ps", ("!7 = !{i32 0, i32 9}", "!7 = !{i32 77, !7}"), ("!{i32 3, i32 3}", "!{i32 3}")
    )
    shown = plain(dxilkit.parse(text))
    assert "unknown_tag_77=" in shown and "{unexpected=3}" in shown


def test_raw_listing_has_the_lines_of_the_disassembly():
    shader = dxilkit.sample("triangle_ps")
    shown = [line[6:] for line in repr(shader.listing(raw=True)).splitlines()[2:]]
    assert shown == [line.strip() for line in shader.disassemble().splitlines() if line.startswith("  ")]


def test_static_listing_has_the_hlsl_and_is_bounded():
    lines = repr(dxilkit.sample("debug_fog").listing()).splitlines()
    at = next(at for at, line in enumerate(lines) if ":13  return 1 - exp(" in line)
    assert re.match(r" *\d+ ", lines[at + 1])
    assert any(re.search(r"dbg\.value %\d+ «colour»", line) for line in lines)
    long = repr(dxilkit.parse(chain(1000)).listing("f")).splitlines()
    assert len(long) < 700 and "explore()" in long[-1]


def test_debug_calls_are_counted_apart_from_instructions():
    shader = dxilkit.sample("loop_o3")
    calls = shader.disassemble().count("call void @llvm.dbg.")
    assert f"{len(shader.instructions) - calls} instructions and {calls} debug calls" in repr(shader.listing())
