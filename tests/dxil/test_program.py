import pickle
import random
import re

import pytest

from dxilkit.assembly.parser import parse_module
from dxilkit.bitcode.reader import read_module
from dxilkit.container.file import read_container
from dxilkit.container.program import read_program_part
from dxilkit.dxil.debug import embedded_sources, inlined_at, source_location
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.program import read_program
from dxilkit.spec.enums import (
    HitGroupType,
    InputPrimitive,
    NodeIOKind,
    NodeLaunchType,
    PayloadAccess,
    PayloadStage,
    RayFlag,
    ResourceKind,
    SemanticKind,
)
from tests.support import corpus
from tests.support.metadata import MAIN, element, findings, module, node, program_of


def module_in(name, fourcc):
    return read_module(read_program_part(read_container(corpus.container(name)).part(fourcc).data).bitcode)


def test_unknown_numbers_have_labels_and_survive_pickling():
    kind = pickle.loads(pickle.dumps(ResourceKind(99)))
    assert (kind, kind.label, kind.is_known) == (99, "unknown (99)", False)
    assert (InputPrimitive(10).label, InputPrimitive(10).vertex_count) == ("ControlPointPatch3", 3)
    assert RayFlag(0x8001).label == "ForceOpaque | 0x8000"


def test_reading_leaves_bodies_and_reflection_alone_until_a_name_is_wanted():
    asked = []
    code = module_in("valid/demo_pbr_ps", "DXIL")
    program = read_program(code, lambda: asked.append(1) or module_in("valid/demo_pbr_ps", "STAT"))
    assert not asked
    assert all(function.read_body for function in code.definitions)
    first = program.resources[0]
    assert (first.name, program.name_of(first), program.name_origin(first)) == ("", "baseColourMap", "reflection")


def test_names_come_from_the_comment_header_and_say_so():
    long_name = "a_name_that_is_much_longer_than_its_column"
    program = program_of(
        corpus.listing("valid/demo_pbr_ps").replace("; probe                         ", f"; {long_name}")
    )
    names = {program.name_of(each): program.name_origin(each) for each in program.resources}
    assert {"Frame", "aniso", "lights", long_name} <= set(names)
    assert set(names.values()) == {"comments"}


def test_a_comment_row_without_a_name_gives_none():
    program = program_of(corpus.listing("valid/demo_pbr_ps").replace("; lights    ", ";           "))
    nameless = [each for each in program.resources if not program.name_of(each)]
    assert [(program.label_of(each), program.name_origin(each)) for each in nameless] == [("t4", "none")]


def test_node_properties():
    (entry,) = program_of(corpus.listing("rules/DeclMultipleNodeInputs-a")).entries
    assert (entry.stage, entry.node.launch, entry.node.id.name) == ("node", NodeLaunchType.Broadcasting, "work")
    assert (entry.thread_group, entry.node.dispatch_grid, entry.node.local_root_table_index) == (
        (4, 1, 1),
        (1, 1, 1),
        -1,
    )
    assert {(port.kind, port.record_size) for port in entry.node.inputs} == {(NodeIOKind.DispatchNodeInputRecord, 4)}


def test_subobjects_and_payload_qualifiers():
    named = {
        "dx.subobjects": [
            node('!"group"', 11, 1, '!"sphere"', '!"alpha"', '!"shade"'),
            node('!"root"', 1, '!{[4 x i8] c"\\01\\02\\03\\04"}', '!"UAV(u0)"'),
            node('!"link"', 8, '!"root"', node('!"a"', '!"b"')),
        ],
        "dx.dxrPayloadAnnotations": [node(0, "%P undef", node(node(0, 0x21)))],
    }
    program = program_of(module("lib_6_6", code="%P = type { float }", named=named))
    group, root, link = program.subobjects
    assert (group.hit_group_type, group.intersection, group.any_hit, group.closest_hit) == (
        HitGroupType.ProceduralPrimitive,
        "sphere",
        "alpha",
        "shade",
    )
    assert (root.root_signature, link.exports) == (b"\1\2\3\4", ("a", "b"))
    ((field,),) = program.payload_qualifiers.values()
    assert [field.access(stage) for stage in PayloadStage][:3] == [PayloadAccess.Read, PayloadAccess.Write, 0]


def test_bitfields_keep_their_widths():
    program = read_program(module_in("valid/cb_bitfields", "STAT"))
    units = [
        field.bitfields for each in program.struct_annotations.values() for field in each.fields if field.bitfields
    ]
    assert units
    for bitfield in (bitfield for unit in units for bitfield in unit):
        assert re.search(rf"\b{bitfield.name}\s*:\s*{bitfield.bit_width}\b", corpus.hlsl("valid/cb_bitfields"))


def test_a_system_value_depends_on_its_place():
    entry = program_of(module("vs_6_0", inputs=[element("sv_position")], outputs=[element("sv_position")])).entry
    found = [(each.elements[0].kind, each.elements[0].canonical_name) for each in (entry.inputs, entry.outputs)]
    assert found == [(SemanticKind.Arbitrary, "sv_position"), (SemanticKind.Position, "SV_Position")]


def test_a_malformed_resource_keeps_its_place_and_hides_no_other():
    good = node(1, "i32* undef", '!"second"', 0, 5, 1, 11, 0, None)
    program = program_of(module(srvs=[node(0, 1), good]))
    assert [fault.message for fault in program.faults] == ["SRV record 0 must have 9 operands, but has 2"]
    assert (program.resources[1].name, program.resources[1].binding) == ("second", "t5")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MAIN, "no !dx.version or !dx.shaderModel or !dx.entryPoints"),
        (module(properties="i32 0"), "pairs of a tag and a value"),
        (module(properties='i32 0, !"x"'), 'must be an integer constant, but is the string "x"'),
        (module(properties="i32 4, !{i32 1}"), "ends after 1 operands"),
        (module(properties="i32 77, i32 1"), "tag 77"),
        (module(properties="i32 24, i32 1"), "needs shader model 6.10"),
        (module(function="i32 1"), "must be a function"),
        (module(named={"dx.entryPoints": []}), "lists 0 records"),
        (module(named={"dx.valver": [node(1)]}), "must have 2 operands"),
        (module(named={"dx.viewIdState": [node(1)]}), "array of i32"),
        (module(named={"dx.typeAnnotations": [node(0, 1, node())]}), "struct type"),
        (module("ps_6_2", named={"dx.typeAnnotations": [node(0)]}), "annotates nothing"),
        (module("lib_6_3", named={"dx.subobjects": [node('!"x"', 5)]}), "0 to 2 or 8 to 12"),
        (module("lib_6_3", named={"dx.subobjects": [node('!"x"', 0, 8)]}), "within 0x7"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_malformed_metadata_is_one_rule_that_says_what_is_wrong(text, words):
    found = findings(text)
    assert list(found) == ["Meta.WellFormed"]
    assert words in found["Meta.WellFormed"]


@pytest.mark.parametrize("name", ["hs_isoline", "node_coalescing", "cb_array_matrix_dxc16", "rt_payload_qualifiers"])
def test_any_operand_may_be_anything(name):
    chance, text = random.Random(name), corpus.listing(f"valid/{name}")
    faults = 0
    for _ in range(60):
        parsed = parse_module(text)
        tuples = [each for nodes in parsed.named_metadata.values() for each in nodes]
        for each in tuples:
            tuples += [child for child in each.operands if hasattr(child, "operands") and child not in tuples]
        victim = chance.choice([each for each in tuples if each.operands]).operands
        victim[chance.randrange(len(victim))] = chance.choice([None, *tuples, *chance.choice(tuples).operands])
        program = read_program(parsed)
        faults += bool(program.faults or program.annotation_faults)
    assert faults > 10


def test_sharing_cannot_multiply_the_work(monkeypatch):
    from dxilkit.dxil import program as reader

    reading = reader.Reading
    monkeypatch.setattr(reader, "Reading", lambda *lists: reading(*lists, operands_left=100))
    faults = program_of(module(inputs=[element("A")] * 50)).faults
    assert len(faults) == 1
    assert "when written out" in faults[0].message


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("main", "main"),
        ("\x01?shade@@YAMM@Z", "shade"),
        ("\x01?get@Light@scene@@QAAMXZ", "scene::Light::get"),
        ("\x01??$mix@V?$vector@M$02@@$0BA@@@YAXXZ", "mix<float3, 16>"),
        ("\x01?at@?$Box@UItem@@$0?0@@QAAMXZ", "Box<Item, -1>::at"),
        ("\x01??HComplex@@QAA?AU0@U0@@Z", "Complex::operator+"),
        ("\x01?a@b@0@YAXXZ", "a::b::a"),
        ("\x01?table@?1??main@@YAXXZ@4QBMB", "main::table"),
        ("\x01??$odd@$$QAH@@YAXXZ", "odd"),
        ("\x01?", "?"),
        ("_Z5shadef", "shade"),
        ("_ZL5tablev", "table"),
        ("_ZNK5scene5Light3getEv", "scene::Light::get"),
        ("_ZN4hlsl6BufferIfE4LoadEj", "hlsl::Buffer<...>"),
        ("_Z99x", "_Z99x"),
    ],
)
def test_demangle(symbol, name):
    assert demangle(symbol) == name


def test_deeply_nested_templates_fall_back_to_the_plain_name():
    assert demangle("??$f@" + "V?$a@" * 150) == "f"


def test_source_lines_point_into_the_embedded_source():
    debug = module_in("valid/debug_source_in_module_ps", "ILDB")
    sources = dict(embedded_sources(debug))
    places = {source_location(each) for function in debug.definitions for each in function.instructions} - {None}
    assert places
    assert all(sources[place.file].split("\n")[place.line - 1][place.column - 1 :].strip() for place in places)


def test_inlined_code_knows_its_call():
    (main,) = module_in("valid/debug_inlined_ps", "ILDB").definitions
    inlined = [each for each in main.instructions if inlined_at(each) and source_location(each)]
    assert any(source_location(each).line < inlined_at(each)[-1].line for each in inlined)
