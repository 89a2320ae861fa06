"""Structured buffers and payloads: their layouts from each source, and what the code reads and writes of them."""

import re

import numpy as np
import pytest

import dxilkit
from dxilkit.cbuffer.elements import element_buffers
from dxilkit.shader import content_of
from tests.support import corpus, dxc
from tests.support.declaration_generator import first_element_offsets
from tests.support.dxc import needs_dxc
from tests.support.element_generator import ElementGenerator, listed_elements

PLACES = ["buffer", "path", "type", "offset", "size"]
RECORDED = [
    "valid/res_buffers_sm60",
    "valid/res_raw_templated",
    "valid/math_matrices",
    "valid/type_bool_storage",
    "valid/debug_wide_types_od_cs",
    "valid/demo_meshlet_ms",
    "valid/demo_path_tracer_lib",
]
MOTE = "struct Mote { float3 place; float life; uint ids[4]; float3x2 frame; double mass; };"


def rows(table, columns=PLACES):
    return [tuple(row) for row in table[columns].values.tolist()]


def listed_form(shader):
    layouts = [each.layout for each in element_buffers(content_of(shader).shown_code) if not each.layout.is_payload]
    return {layout.name: (first_element_offsets(layout), layout.size) for layout in layouts}


def compute(body, *arguments, head="RWStructuredBuffer<Mote> motes;"):
    source = f"{MOTE} {head} [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {{ {body}; }}"
    return dxilkit.load(dxc.compile_hlsl(source, *(arguments or ("-T", "cs_6_6"))))


def paths(table, column):
    return set(table["path"][table[column]])


def comments(shader, start):
    """What the listing says of a buffer's members, with each value's number left out."""
    found = re.findall(rf"; .*?({re.escape(start)}[^,\n]*)", shader.disassemble())
    return [re.sub(r"%\d+", "%", each) for each in found]


@pytest.mark.parametrize("name", RECORDED)
def test_offsets_and_strides_are_those_in_dxc_s_listing(name):
    assert listed_form(dxilkit.load(corpus.path(name))) == listed_elements(corpus.listing(name))


@pytest.mark.parametrize("name", RECORDED)
def test_source_and_listing_give_the_container_s_layouts(name):
    source, stored = corpus.hlsl(name), dxilkit.load(corpus.path(name))
    declared = dxilkit.layout(source, source.split("\n")[0].split()[2:])
    assert set(rows(stored.buffer_fields)) <= set(rows(declared.buffer_fields))
    assert set(rows(stored.buffers, ["name", "kind", "size"])) <= set(rows(declared.buffers, ["name", "kind", "size"]))
    bound = stored.buffers["name"][stored.buffers["register"].notna()].tolist()
    parsed = dxilkit.parse(corpus.listing(name))
    assert [rows(parsed.buffer(each).fields) for each in bound] == [rows(stored.buffer(each).fields) for each in bound]


@needs_dxc
@pytest.mark.parametrize("seed", range(12))
def test_random_elements_agree_with_dxc_s_listing_and_code(seed):
    generator = ElementGenerator(seed)
    source, read, written = generator.shader()
    container = dxc.compile_hlsl(source, *generator.args)
    shader = dxilkit.load(container)
    assert listed_form(shader) == listed_elements(dxc.disassemble(container))
    assert rows(shader.buffer_fields) == rows(dxilkit.layout(source, generator.args).buffer_fields)
    assert f"; given[3].{read}\n" in shader.disassemble()
    assert f"  taken[5].{written}\n" in shader.disassemble()
    fields = shader.buffer_fields.query("buffer != 'T'")
    (read_path,), (written_path,) = paths(fields, "is_read"), paths(fields, "is_written")
    assert read.startswith(read_path) and written.startswith(written_path)


@needs_dxc
@pytest.mark.parametrize(
    ("body", "read", "written", "named"),
    [
        ("motes[i].life = motes[2].place.y", {"place"}, {"life"}, ["motes[2].place.y", "motes[%].life"]),
        ("motes[i].place.xz = 1", set(), {"place"}, ["motes[%].place.x", "motes[%].place.z"]),
        ("motes[i].place = 1", set(), {"place"}, ["motes[%].place.xyz"]),
        ("motes[0].ids[i] = 1", set(), {"ids"}, ["motes[0].ids[%]"]),
        ("InterlockedAdd(motes[i].ids[2], 1)", {"ids"}, {"ids"}, ["motes[%].ids[2]"]),
        ("motes[0].mass = motes[1].frame._m21", {"frame"}, {"mass"}, ["motes[1].frame._m21", "motes[0].mass"]),
    ],
)
@pytest.mark.parametrize("profile", ["cs_6_0", "cs_6_6"])
def test_each_access_names_its_member(profile, body, read, written, named):
    shader = compute(body, "-T", profile)
    assert (paths(shader.buffer_fields, "is_read"), paths(shader.buffer_fields, "is_written")) == (read, written)
    assert comments(shader, "motes[") == named


@needs_dxc
@pytest.mark.parametrize("index", ["i - 1", "i - 2", "i - 3", "i + 1", "3 - i"])
def test_an_index_that_starts_outside_its_array_still_reads_it(index):
    assert "ids" in paths(compute(f"motes[0].mass = motes[1].ids[{index}]").buffer_fields, "is_read")


@needs_dxc
def test_a_stripped_shader_keeps_offsets_and_says_that_names_are_made_up():
    view = compute("motes[i].life = 1", "-T", "cs_6_0", "-Qstrip_reflect").buffer("u0")
    assert rows(view.fields, ["path", "offset", "size"]) == [
        ("at0", 0, 12),
        ("at12", 12, 4),
        ("at16", 16, 16),
        ("at32", 32, 24),
        ("at56", 56, 8),
    ]
    assert set(view.fields["origin"]) == {"types"}
    assert "made up" in repr(view) and "made up" in view._repr_html_()


@needs_dxc
def test_a_heap_buffer_is_inferred_within_its_stride():
    body = "RWStructuredBuffer<Mote> m = ResourceDescriptorHeap[7]; m[i].place = m[0].ids[i] + m[1].frame._m00"
    view = compute(body, head="").buffer("ResourceDescriptorHeap[7]")
    assert view.size == 64
    assert rows(view.fields, ["path", "type", "is_read", "is_written", "origin"]) == [
        ("at0", "float3", False, True, "inferred"),
        ("at16_array", "int[4]", True, False, "inferred"),
        ("at32", "float", True, False, "inferred"),
    ]


def test_a_payload_is_followed_through_the_shaders_of_a_library():
    shader = dxilkit.load(corpus.path("valid/demo_path_tracer_lib"))
    declared = shader.properties.query("property.str.contains('payload')")["value"]
    assert {int(text.split()[0]) for text in declared} == {shader.buffer("Bounce").size}
    assert "; Bounce.emission.xyz\n" in shader.disassemble()
    attributes = shader.buffer("BuiltInTriangleIntersectionAttributes").fields
    assert rows(attributes, ["path", "is_read", "is_written"]) == [("barycentrics", True, False)]


def test_a_mesh_payload_is_written_by_one_stage_and_read_by_the_next():
    columns = ["path", "type", "is_read", "is_written"]
    culling, meshes = dxilkit.sample("meshlet_cull"), dxilkit.sample("meshlet")
    assert rows(culling.buffer("Survivors").fields, columns) == [("meshlet", "uint[32]", False, True)]
    assert rows(meshes.buffer("Survivors").fields, columns) == [("meshlet", "uint[32]", True, False)]
    assert "Survivors.meshlet[%]" in comments(culling, "Survivors.")


@needs_dxc
def test_what_the_code_hands_on_is_not_called_unused():
    source = f"""{MOTE} struct Hit {{ float t; float3 colour; uint id; }}; StructuredBuffer<Mote> motes;
        void shade(inout Hit hit);
        export float life(StructuredBuffer<Mote> any) {{ return any[0].life; }}
        [shader("callable")] void call(inout Hit hit) {{ shade(hit); hit.t = motes[0].mass; }}"""
    shader = dxilkit.load(dxc.compile_hlsl(source, "-T", "lib_6_x"))
    assert paths(shader.buffer("Hit").fields, "is_read") == {"t", "colour", "id"}
    assert paths(shader.buffer("motes").fields, "is_read") == {"life", "mass"}
    assert comments(shader, "motes[") == ["motes[0].mass"]


@needs_dxc
def test_a_reflection_file_has_layouts_but_does_not_say_what_is_used():
    source = (
        f"{MOTE} StructuredBuffer<Mote> motes; float gain; float main() : SV_Target {{ return motes[0].life * gain; }}"
    )
    shader = dxilkit.load(dxc.compile_with_companions(source, "-T", "ps_6_0", "-Zi")[2])
    assert shader.buffer_fields["offset"].tolist() == [0, 12, 16, 32, 56]
    for table in (shader.buffer_fields, shader.buffer().fields, shader.cbuffer_fields, shader.cbuffer().fields):
        assert len(table) and table["is_read"].isna().all()
    assert "unread" not in repr(shader.cbuffer())


def test_a_stride_that_contradicts_the_type_is_not_hidden():
    text = corpus.edited("valid/demo_pbr_ps", ("!{i32 1, i32 32}", "!{i32 1, i32 48}"))
    view = dxilkit.parse(text).buffer("lights")
    assert view.size == 48 and set(view.fields["origin"]) == {"inferred"}
    assert "its element has 32 bytes, but its stride is 48" in view._repr_html_()


def test_each_method_points_to_the_other():
    source = f"{MOTE} StructuredBuffer<Mote> lights; cbuffer Frame {{ float time; }};"
    compiled = dxilkit.load(corpus.path("valid/demo_pbr_ps"))
    for owner in (dxilkit.layout(source), compiled):
        with pytest.raises(dxilkit.DxilError, match=r"\.buffer\('lights'\)"):
            owner.cbuffer("lights")
        with pytest.raises(dxilkit.DxilError, match=r"\.cbuffer\("):
            owner.buffer(owner.cbuffers["name"][0])
    with pytest.raises(dxilkit.DxilError, match="ByteAddressBuffer"):
        dxilkit.sample("meshlet").buffer("packedTriangles")


def test_a_label_joins_resources_to_instructions_without_names():
    shader = dxilkit.sample("stripped")
    assert shader.resources["name"].isna().all()
    assert set(shader.instructions["resource"].dropna()) == set(shader.resources["label"])


def test_a_dtype_has_the_stride_and_decode_reads_every_element():
    view = dxilkit.layout(
        "struct S { float3 p; double d; int low : 4; int high : 5; }; StructuredBuffer<S> s;"
    ).buffer()
    data = np.zeros(2, view.to_dtype())
    assert data.itemsize == view.size == 32
    data["p"], data["d"], data["low|high"] = [[1, 2, 3], [4, 5, 6]], [0.5, 0.25], [0x1F, 0x1F2]
    assert rows(view.decode(data), ["element", "path", "value"]) == [
        *[(0, "p", [1, 2, 3]), (0, "d", 0.5), (0, "low", -1), (0, "high", 1)],
        *[(1, "p", [4, 5, 6]), (1, "d", 0.25), (1, "low", 2), (1, "high", -1)],
    ]
    with pytest.raises(dxilkit.DxilError, match="no whole number of 32-byte elements"):
        view.decode(bytes(56))
    with pytest.raises(dxilkit.DxilError, match="d ends at byte 24"):
        view.decode(bytes(20))


def test_each_gap_has_its_reason():
    source = """struct In { double d; float f; }; struct Late { float f; double d; };
        struct S { float a; double b; In c; float e; Late g; float h; }; StructuredBuffer<S> s;"""
    declared = dxilkit.layout(source)
    assert rows(declared.buffer_fields.query("padding_before > 0"), ["path", "reason"]) == [
        ("b", "double aligns to 8 bytes"),
        ("e", "In is rounded up to its widest component"),
        ("g.f", "Late aligns as its widest component does"),
        ("g.d", "double aligns to 8 bytes"),
    ]
    assert rows(declared.buffers, ["size", "used", "padding"]) == [(64, 44, 20)]


def test_a_payload_past_the_limit_is_refused_and_spares_the_listing():
    text = corpus.listing("valid/demo_path_tracer_lib").replace("<3 x float>", "<30000000 x float>")
    shader = dxilkit.parse(text)
    assert "%struct.Bounce" in shader.disassemble()
    with pytest.raises(dxilkit.DxilError, match="more than 1,000,000 components"):
        shader.buffer("Bounce")


def test_bitfields_are_named_from_reflection():
    fields = dxilkit.load(corpus.path("valid/lang_hv2021")).buffer("tags").fields
    assert rows(fields[:3], ["path", "bit_offset", "bit_width"]) == [("kind", 0, 3), ("delta", 3, 13), ("size", 16, 16)]


def test_a_payload_with_some_names_made_up_says_so():
    fields = dxilkit.load(corpus.path("valid/mesh_derivatives_ms")).buffer("Payload").fields
    assert rows(fields[:2], ["path", "origin"]) == [("m", "types"), ("inner[0].at0", "types")]
