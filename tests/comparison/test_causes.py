"""The first row of a diff names what was edited."""

import pytest

import dxilkit
from tests.support import dxc
from tests.support.linking import compiled
from tests.support.tables import rows

pytestmark = dxc.needs_dxc


def changes(hlsl, old, new, profile="ps_6_0", *arguments):
    assert old in hlsl
    return dxilkit.diff(*(compiled(profile, text, *arguments) for text in (hlsl, hlsl.replace(old, new, 1)))).changes


def said(table, area):
    return list(table[table["area"] == area]["summary"])


VIEW = """
struct Light { float4 place; float4 colour; };
cbuffer View { float4 first; float4 a, b; Light lights[8]; float4x4 m; float last; };
float4 main(uint i : I) : SV_Target { return a + lights[i].colour + last + m._m00; }
"""


@pytest.mark.parametrize(
    ("old", "new", "edit", "moves"),
    [
        (
            "float4 a,",
            "float4 extra, a,",
            "View.extra is new",
            "because of extra, 20 fields, View.a to last, moved 16 bytes later",
        ),
        (
            "float4 first; ",
            "",
            "View.first is gone",
            "because of first, 20 fields, View.a to last, moved 16 bytes earlier",
        ),
        ("first;", "first[2];", "View.first was float4 at", "because of first, 20 fields"),
        ("place;", "place, extra;", "so too in 7 more elements", "moved by +16 to +128 bytes"),
    ],
)
def test_an_edited_member_leads_and_the_moves_follow_in_one_row(old, new, edit, moves):
    found = changes(VIEW, old, new)
    cause, consequence = said(found, "cbuffer layout")
    assert cause == found["summary"][0]
    assert edit in cause and moves in consequence
    assert found["cause"][1] == found["subject"][0]


def test_code_that_only_follows_the_moves_says_so():
    found = changes(VIEW, "float4 a,", "float4 extra, a,")
    assert ("code", "View.extra") in rows(found, "area", "cause")


def test_an_edit_that_moves_nothing_is_no_cause():
    found = changes(VIEW, "float4 a, b;", "float4 extra, a; int4 b;")
    assert set(found["cause"].dropna()) == {"View.extra"}


def test_another_component_of_a_matrix_is_named():
    assert "._m11" in changes(VIEW, "m._m00", "m._m11")["summary"][0]


def test_a_changed_read_among_many_is_seen_without_names():
    hlsl = """cbuffer C { float4x4 m; float4 v; float4 w; };
    float4 main(float4 p : P) : SV_Target { return mul(m, p) + v.x + w; }"""
    found = changes(hlsl, "v.x", "v.y", "ps_6_0", "-Qstrip_reflect")
    assert found["summary"][0] == "b0 is no longer read at byte 64, and is now read at byte 68"


MOTES = """struct Mote { float3 place; float life; uint id; }; RWStructuredBuffer<Mote> motes;
[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { motes[i].life = motes[i].place.x; }"""


def test_structured_buffers():
    swapped = " ".join(said(changes(MOTES, "float life; uint id;", "uint id; float life;", "cs_6_0"), "buffer layout"))
    assert "life" in swapped and "id" in swapped
    written = said(changes(MOTES, "motes[i].life =", "motes[i].id =", "cs_6_0"), "buffer accesses")
    assert written == ["motes.life was written and is now unwritten", "motes.id was unwritten and is now written"]


@pytest.mark.parametrize("profile", ["cs_6_0", "cs_6_6"])
def test_other_offsets_of_a_raw_buffer(profile):
    hlsl = """RWByteAddressBuffer poses;
    [numthreads(1, 1, 1)] void main(uint i : SV_GroupID) { poses.Store(4, poses.Load2(i * 64 + 48).y); }"""
    read = "poses was read at byte 52 past a dynamic index and is now read at byte 4 past a dynamic index"
    assert changes(hlsl, " + 48", "", profile)["summary"][0] == read
    assert (
        changes(hlsl, "(4,", "(8,", profile)["summary"][0] == "poses was written at byte 4 and is now written at byte 8"
    )


BINDLESS = """Texture2D maps[] : register(t2);
StructuredBuffer<float4> extra : register(t0);
tbuffer T : register(t1) { float k; };
cbuffer C : register(b0) { float4 tint; };
[shader("pixel")] float4 main(uint i : I) : SV_Target {
    return maps[NonUniformResourceIndex(i)][uint2(0, 0)] * tint + maps[3][uint2(1, 1)] + extra[i] * k;
}"""


@pytest.mark.parametrize("profile", ["ps_6_0", "ps_6_6", "lib_6_3", "lib_6_6"])
def test_a_lost_non_uniform_mark(profile):
    found = changes(BINDLESS, "NonUniformResourceIndex", "", profile)
    assert found["summary"][0].startswith("the index into maps lost NonUniformResourceIndex")


def test_a_gained_mark_on_a_heap_index():
    hlsl = "float4 main(uint i : I) : SV_Target { Buffer<float4> b = ResourceDescriptorHeap[(i)]; return b[0]; }"
    assert "Heap gained NonUniform" in changes(hlsl, "(i)", "NonUniformResourceIndex(i)", "ps_6_6")["summary"][0]


@pytest.mark.parametrize(("old", "new"), [("ps_6_2", "ps_6_6"), ("lib_6_3", "lib_6_6")])
def test_how_handles_are_made_is_no_change_of_code(old, new):
    areas = set(dxilkit.diff(compiled(old, BINDLESS), compiled(new, BINDLESS)).changes["area"])
    assert "profile" in areas and not areas & {"code", "operations", "costs", "globals"}


def test_another_element_is_a_change_across_ways_of_making_handles():
    change = dxilkit.diff(compiled("ps_6_2", BINDLESS), compiled("ps_6_6", BINDLESS.replace("[3]", "[4]")))
    assert "maps[3]" in change.lines["before"].item() and "maps[4]" in change.lines["after"].item()


def test_debug_parts_are_no_change():
    assert dxilkit.diff(compiled("ps_6_0", VIEW), compiled("ps_6_0", VIEW, "-Zi", "-Qembed_debug")).same


@pytest.mark.parametrize("value", ["mad(a, b, a)", "a * b + a"])
def test_a_lost_precise(value):
    hlsl = f"float main(float a : A, float b : B) : SV_Target {{ precise float r = {value}; return r; }}"
    assert changes(hlsl, "precise", "")["summary"][0].startswith("main lost precise")


def test_less_precise_arithmetic_is_no_lost_mark():
    hlsl = "float main(float a : A, float b : B) : SV_Target { precise float r = a * b + a; return r; }"
    assert said(changes(hlsl, " + a", ""), "marks") == []


EFFECTS = """RWBuffer<uint> counts, flags; groupshared uint tile[8];
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
    /*a*/ InterlockedAdd(counts[0], 1);
    /*b*/ tile[i] = i;
    /*c*/ GroupMemoryBarrierWithGroupSync();
    if (counts[1]) { counts[2] = 1; /*d*/ flags[i] = tile[7 - i]; }
}"""


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        ("/*a*/", "AtomicBinOp on counts was unconditional and is now conditional"),
        ("/*b*/", "writing tile was unconditional and is now conditional"),
        ("/*c*/", "Barrier was unconditional and is now conditional"),
        ("/*d*/", "writing flags became more conditional: it was under 1 condition and is now under 2 conditions"),
    ],
)
def test_a_side_effect_that_became_conditional(mark, words):
    found = changes(EFFECTS, mark, "if (i < 3)", "cs_6_0")
    assert said(found, "side effects") == [words] == [found["summary"][0]]


def test_a_lost_side_effect_and_the_costs():
    found = changes(EFFECTS, "/*c*/", "//", "cs_6_0")
    assert said(found, "side effects") == ["Barrier is gone"]
    assert said(found, "costs")[0].endswith("(-1)")


def test_a_loop_that_always_runs_is_no_condition():
    assert said(changes(EFFECTS, "/*a*/", "[loop] for (int n = 0; n < 9; n++)", "cs_6_0"), "side effects") == []


def test_conditions_are_counted_through_nested_loops():
    hlsl = """RWBuffer<uint> flags; [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
        [loop] for (uint a = 0; a < 9; a++) [loop] for (uint b = 0; b < 9; b++)
            if (flags[a]) if (flags[b]) /*here*/ flags[i] = b;
    }"""
    assert said(changes(hlsl, "/*here*/", "if (flags[a + b])", "cs_6_0"), "side effects") == [
        "writing flags became more conditional: it was under 2 conditions and is now under 3 conditions"
    ]


def test_a_new_resource_leads_those_whose_registers_it_takes():
    hlsl = "Buffer<float> a, b; float main() : SV_Target { return a[0] + b[0]; }"
    bindings = changes(
        hlsl, "a, b; float main() : SV_Target { return", "c, a, b; float main() : SV_Target { return c[0] +"
    )
    assert list(bindings["subject"][:3]) == ["c", "a", "b"]
    assert list(bindings["cause"][1:3]) == ["c", "c"]


def test_a_new_input_leads_those_that_it_moves():
    hlsl = "float4 main(float4 a : A, float4 b : B) : SV_Target { return a + b; }"
    assert said(changes(hlsl, "(", "(float4 c : C, "), "signatures")[0].startswith("input C is new")


def test_a_long_layout_is_drawn_around_its_change():
    hlsl = "cbuffer C {" + "".join(f"float4 m{n};" for n in range(99)) + "}; float4 main() : SV_Target { return m0; }"
    html = dxilkit.diff(compiled("ps_6_0", hlsl), compiled("ps_6_0", hlsl.replace("m50", "extra, m50")))._repr_html_()
    assert 'data-field="extra"' in html and 'data-field="m90"' not in html


def test_a_new_input_is_the_cause_of_the_registers_that_follow():
    hlsl = "float4 main(float4 a : A, float4 c : C) : SV_Target { return c; }"
    found = changes(hlsl, "float4 c", "float4 b : B, float4 c")
    cause, consequence = said(found, "signatures")
    assert cause.startswith("input B is new") and consequence.startswith("because of input B, input C was")


def test_another_stride_through_a_raw_buffer_is_named():
    hlsl = "ByteAddressBuffer b; float4 main(uint i : I) : SV_Target { return b.Load4(i * 48 + 16); }"
    assert said(changes(hlsl, "48", "80"), "buffer accesses") == [
        "b was read in steps of 48 bytes and is now read in steps of 80 bytes"
    ]


def test_the_order_of_blocks_is_no_change():
    def shader(*blocks):
        text = dxc.disassemble(compiled("ps_6_0", "void main() {}"))
        return dxilkit.parse(text.replace("ret void", "br label %a\n" + "\n".join(blocks)))

    first, second, end = "a:\n%x = add i32 1, 2\nbr label %b", "b:\n%y = mul i32 %x, 3\nbr label %c", "c:\nret void"
    assert dxilkit.diff(shader(first, second, end), shader(end, second, first)).same
    edited = dxilkit.diff(shader(first, second, end), shader(end, second.replace("%x, 3", "%x, 4"), first))
    assert list(edited.lines["after"]) == ["%y = mul i32 %x, 4"]
