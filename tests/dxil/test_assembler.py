import hashlib
import re

import pytest

import dxilkit
from dxilkit.assembly.parser import parse_module
from dxilkit.bitcode.reader import read_module
from dxilkit.bitcode.writer.module import write_module
from dxilkit.container.decode import decode_part
from dxilkit.container.file import read_container, write_container
from dxilkit.container.pdb import pdb_shader_hash, read_pdb
from dxilkit.container.program import read_program_part
from dxilkit.container.rdat_shaders import SHADER_RECORDS
from dxilkit.dxil.assembler import assemble
from dxilkit.dxil.derive.modules import strip_debug_info
from dxilkit.dxil.program import read_program
from tests.support import corpus, dxc
from tests.support.containers import (
    SRV,
    constants,
    descriptors,
    parts_of,
    patched,
    rebuilt,
    root_signature,
    sampler,
    table,
    words,
)
from tests.support.dxc import needs_dxc
from tests.support.ir_text import in_function

DERIVED = ("SFI0", "ISG1", "OSG1", "PSG1", "PSV0", "RDAT", "RTS0")


def assembled(text):
    return read_container(assemble(read_program(parse_module(text))))


def decoded(container, fourcc):
    return decode_part(container.part(fourcc), container)


def derived(container):
    return {part.fourcc: part.data for part in container.parts if part.fourcc in DERIVED}


def errors(source):
    findings = dxilkit.validate(source).findings
    return list(findings[findings["severity"] == "error"]["message"])


def byte_array(data):
    return f'[{len(data)} x i8] c"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


def with_validator(name, major, minor):
    text = corpus.listing(name)
    old = next(line for line in text.splitlines() if line.startswith("!dx.valver"))
    return text.replace(old, "!dx.valver = !{!9000}") + f"\n!9000 = !{{i32 {major}, i32 {minor}}}\n"


def with_root_signature(name, data):
    return corpus.listing(name) + f"\n!dx.rootSignature = !{{!9000}}\n!9000 = !{{{byte_array(data)}}}\n"


def with_subobjects(text):
    subobjects = [
        '!"config", i32 0, i32 1',
        '!"global", i32 1, !9100, !"CBV(b0)"',
        '!"link", i32 8, !"global", !9101',
        '!"sizes", i32 9, i32 16, i32 8',
        '!"depth", i32 10, i32 2',
        '!"hit", i32 11, i32 0, !"", !"any", !"closest"',
    ]
    lines = [f"!{9001 + index} = !{{{each}}}" for index, each in enumerate(subobjects)]
    listed = ", ".join(line.split()[0] for line in lines)
    lines += [f"!9100 = !{{{byte_array(root_signature(constants()))}}}", '!9101 = !{!"a", !"b"}']
    return "\n".join([text, f"!dx.subobjects = !{{{listed}}}", *lines, ""])


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("demo_terrain_hs", "SFI0 ISG1 OSG1 PSG1 PSV0 STAT HASH DXIL"),
        ("flag_validator_1_4", "SFI0 ISG1 OSG1 PSV0 STAT DXIL"),
        ("debug_rt_lib", "SFI0 RDAT ILDB STAT ILDN HASH DXIL"),
    ],
)
def test_the_parts_and_their_order(name, order):
    container = assembled(corpus.listing(f"valid/{name}"))
    assert [part.fourcc for part in container.parts] == order.split()
    assert container.digest_state == "unsigned"
    assert derived(container) == derived(read_container(corpus.container(f"valid/{name}")))


def test_debug_information_stays_out_of_the_program_and_in_the_callers_module():
    shader = dxilkit.parse(corpus.listing("valid/demo_debug_fog_ps"))
    container = read_container(shader.to_bytes())
    assert "!dbg" in shader.disassemble()
    program = dxilkit.load(container.part("DXIL").data).disassemble()
    assert not any(text in program for text in ("!dbg", "llvm.dbg", "dx.source", "Debug Info Version", "!DI"))
    digest = hashlib.md5(read_program_part(container.part("ILDB").data).bitcode).hexdigest()
    assert (decoded(container, "HASH").digest, decoded(container, "ILDN").name) == (digest, f"{digest}.pdb")


def test_reflection_has_the_names_but_no_code():
    shader = dxilkit.parse(corpus.listing("valid/demo_pbr_ps"))
    reflection = dxilkit.load(read_container(shader.to_bytes()).part("STAT").data)
    assert reflection.instructions.empty
    assert list(reflection.resources["name"]) == list(shader.resources["name"])


def test_a_module_without_a_validator_version_is_assembled_for_the_newest():
    text = "\n".join(line for line in corpus.listing("valid/minimal_cs").splitlines() if "!dx.valver" not in line)
    container = read_container(dxilkit.parse(text).to_bytes())
    assert (decoded(container, "PSV0").version, container.digest_state) == (3, "valid")


def test_validator_1_10_adds_the_group_shared_size():
    state = decoded(assembled(with_validator("valid/mem_groupshared_limit", 1, 10)), "PSV0")
    assert (state.version, state.group_shared_bytes) == (4, 32768)


def test_a_root_signature_moves_from_the_metadata_to_its_part():
    text = with_root_signature("valid/demo_triangle_ps", root_signature(constants()))
    container = assembled(text)
    assert container.part("RTS0").data == root_signature(constants())
    assert "dx.rootSignature" not in dxilkit.load(container.data).disassemble()


def test_a_root_signature_in_text_is_checked_and_keeps_the_container_unsigned():
    text = with_root_signature("valid/minimal_cs", root_signature(table(descriptors(SRV, count=0))))
    assert any("no descriptors" in message for message in errors(text.encode()))
    assert read_container(dxilkit.parse(text).to_bytes()).digest_state == "unsigned"


def test_subobjects_move_from_the_metadata_to_the_runtime_data():
    data = dxilkit.parse(with_subobjects(corpus.listing("valid/rt_all_stages"))).to_bytes()
    subobjects = decoded(read_container(data), "RDAT").subobjects
    assert [each.name for each in subobjects] == ["config", "global", "link", "sizes", "depth", "hit"]
    shader = dxilkit.load(data)
    assert (shader.digest_state, "dx.subobjects" in shader.disassemble()) == ("valid", False)
    assert list(shader.root_signature["root_signature"]) == ["global"]


def test_a_library_without_validation_describes_its_graphics_entries():
    functions = decoded(assembled(with_validator("valid/lib_graphics_stages", 0, 0)), "RDAT").functions
    entries = [each for each in functions if each.kind in SHADER_RECORDS]
    assert len(entries) > 3
    assert all(type(each.shader) is SHADER_RECORDS[each.kind] for each in entries)


@pytest.mark.parametrize(
    ("text", "said"),
    [("define void @main() {\n  ret void\n}\n", "dx.version"), ("declare void @f(ptr)\n", "not been lowered")],
)
def test_what_cannot_be_assembled(text, said):
    with pytest.raises(dxilkit.DxilError, match=said):
        assembled(text)


@needs_dxc
def test_rows_that_dxc_sorts_unstably_are_accepted_in_either_order():
    members = "".join(f"float2 v{index} : T{index};" for index in range(20))
    source = f"struct In {{ {members} }}; float2 main(In i) : SV_Target {{ return i.v0 + i.v19; }}"
    container = assembled(dxc.disassemble(dxc.compile_hlsl(source, "-T", "ps_6_0")))
    parts = {part.fourcc: part.data for part in container.parts}

    def with_rows_swapped(first):
        data, at = parts["ISG1"], 8 + 32 * first
        return write_container(
            (parts | {"ISG1": patched(data, at, data[at + 32 : at + 64] + data[at : at + 32])}).items()
        )

    assert errors(with_rows_swapped(0)) == []
    assert errors(with_rows_swapped(1))


def test_a_few_rows_must_be_in_dxcs_order():
    data = parts_of("valid/demo_triangle_ps")["ISG1"]
    assert data[:4] == words(2)
    assert errors(rebuilt("valid/demo_triangle_ps", ISG1=data[:8] + data[40:72] + data[8:40] + data[72:]))


@needs_dxc
@pytest.mark.parametrize(
    "name", ["demo_skinning_vs", "demo_triangle_ps", "hs_isoline", "demo_meshlet_ms", "rt_all_stages", "minimal_cs"]
)
def test_dxc_reads_back_and_accepts_what_is_written(name):
    text = corpus.listing(f"valid/{name}_dxc16")
    ours = dxilkit.parse(text).to_bytes()
    assert dxc.validate(ours) == ""
    assert derived(read_container(ours)) == derived(read_container(dxc.assemble(text)))
    code = [each[each.index("target datalayout") :].split() for each in (dxc.disassemble(ours), text)]
    assert code[0] == code[1]


@needs_dxc
@pytest.mark.parametrize("validator", ["1.0", "1.1", "1.4", "1.5", "1.6"])
@pytest.mark.parametrize("profile", ["ps_6_0", "gs_6_0"])
def test_the_parts_for_each_validator_version(profile, validator):
    source = """
        RWByteAddressBuffer log;
        struct V { float4 p : SV_Position; float2 a : T0; float3 b : T1; min16float c : C; bool d : D; };
        float4 ps(V v) : SV_Target { log.Store(0, v.d); return v.b.xyzz * v.c; }
        [maxvertexcount(1)] void gs(point V v[1], inout PointStream<V> x) {
            x.Append(v[0]);
        }
    """
    theirs = dxc.compile_hlsl(source, "-T", profile, "-E", profile[:2], "-validator-version", validator)
    ours = assembled(dxc.disassemble(theirs))
    assert derived(ours) == derived(read_container(theirs))
    assert dxc.validate(ours.data) == ""


@needs_dxc
@pytest.mark.parametrize("validator", ["1.4", "1.5", "1.7"])
def test_a_library_with_subobjects_as_dxc_compiles_it(validator):
    source = """
        GlobalRootSignature global = { "UAV(u0)" };
        LocalRootSignature local = { "RootConstants(num32BitConstants = 4, b1)" };
        SubobjectToExportsAssociation link = { "local", "hit;miss" };
        RaytracingShaderConfig sizes = { 16, 8 };
        RaytracingPipelineConfig1 pipeline = { 2, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
        TriangleHitGroup hit = { "", "closest" };
        struct Payload { float4 color; };
        float4 imported();
        [shader("miss")] void miss(inout Payload p) { p.color = imported(); }
    """
    theirs = dxc.compile_hlsl(source, "-T", "lib_6_3", "-validator-version", validator)
    assert len(decoded(read_container(theirs), "RDAT").subobjects) == 6
    assert errors(theirs) == []
    assert list(dxilkit.load(theirs).root_signature["kind"]) == ["descriptor", "constants"]


@needs_dxc
@pytest.mark.parametrize(
    "text",
    [
        with_subobjects(corpus.listing("valid/rt_all_stages_dxc16")),
        with_root_signature(
            "valid/demo_triangle_ps_dxc16", root_signature(constants(1), table(descriptors(SRV)), samplers=[sampler()])
        ),
    ],
    ids=["subobjects", "root signature"],
)
def test_moved_metadata_is_stored_as_dxc_stores_it(text):
    ours = assembled(text)
    assert derived(ours) == derived(read_container(dxc.assemble(text)))
    assert dxc.validate(ours.data) == ""


@needs_dxc
def test_dxc_accepts_a_debug_build_and_finds_its_debug_module():
    theirs = dxc.compile_hlsl(corpus.hlsl("valid/demo_debug_fog_ps"), "-T", "ps_6_0", "-Zi", "-Qembed_debug")
    ours = assembled(dxc.disassemble(theirs)).data
    assert dxc.validate(ours) == ""
    assert "!DILocation" in dxc.disassemble(ours)


@needs_dxc
@pytest.mark.parametrize("option", ["-Zi", "-Zs"])
def test_a_real_pdb(option):
    source = corpus.hlsl("valid/demo_triangle_ps")
    shader, pdb, _ = dxc.compile_with_companions(source, "-T", "ps_6_0", option)
    container = read_container(read_pdb(pdb))
    info = decoded(container, "SRCI")
    assert (info.files[0].text, "ps_6_0" in info.arguments) == (source, True)
    assert pdb_shader_hash(pdb).hex() == decoded(read_container(shader), "HASH").digest


def test_an_element_with_more_indices_than_rows_is_never_signed():
    text = re.sub(r'(!"SV_Position", i8 9, i8 3, )!\d+', r"\1!9000", corpus.listing("valid/demo_triangle_ps"))
    data = dxilkit.parse(text + "\n!9000 = !{i32 0, i32 1, i32 2}\n").to_bytes()
    assert read_container(data).digest_state == "unsigned"
    assert any("1 row and 3 semantic indices" in message for message in errors(data))


def test_stripping_keeps_a_debug_function_that_it_does_not_know():
    text = in_function("%v = call i32 @llvm.dbg.mine()\n%w = add i32 %v, 1", "declare i32 @llvm.dbg.mine()")
    stripped = read_module(strip_debug_info(write_module(parse_module(text))))
    assert [each.opcode for each in stripped.functions[0].instructions] == ["call", "add", "ret"]
