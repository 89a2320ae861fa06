import random
import struct
import zlib
from dataclasses import is_dataclass, replace

import pytest

from dxilkit.container import rdat, sources
from dxilkit.container.decode import RawPart, decode_part, describe_part, source_info
from dxilkit.container.file import Part, read_container, write_container
from dxilkit.container.psv import read_psv, write_psv
from dxilkit.container.psv_model import INFO_SIZES
from dxilkit.container.rdat_shaders import NodeAttributeKind
from dxilkit.container.rdat_tables import ARRAYS, RAW_BYTES, STRINGS, TableWriter
from dxilkit.container.root_signature import read_root_signature
from dxilkit.container.signature import read_signature
from dxilkit.container.small_parts import read_compiler_version, read_debug_name, write_debug_name
from dxilkit.errors import DxilError, LimitError
from dxilkit.spec.enums import HitGroupType, SubobjectKind
from dxilkit.spec.flags import Feature
from tests.support import containers as build
from tests.support import corpus
from tests.support.containers import parts_of, patched, words


def decoded(name, fourcc):
    container = read_container(corpus.container(f"valid/{name}"))
    return decode_part(container.part(fourcc), container)


def test_small_parts():
    assert Feature.WaveOps in decoded("wave_wide_types", "SFI0").features
    assert decoded("debug_hs", "ILDN").name == decoded("debug_hs", "HASH").digest + ".pdb"
    assert decoded("minimal_lib", "VERS").version == (1, 9)
    assert read_debug_name(write_debug_name("ombré.pdb")).name == "ombré.pdb"


def test_a_compiler_version_holds_at_most_two_strings():
    with pytest.raises(DxilError, match="two strings"):
        read_compiler_version(words(1, 0, 0, 6) + b"a\0b\0c\0")


@pytest.mark.parametrize(("fourcc", "said"), [("PRIV", "private"), ("WHAT", "unknown"), ("STAT", "FXC")])
def test_parts_without_a_known_structure_stay_raw(fourcc, said):
    container = read_container(write_container([(fourcc, b"12345")]))
    assert decode_part(container.parts[0], container) == RawPart(5, b"12345")
    assert said in describe_part(container.parts[0])


@pytest.mark.parametrize(("fourcc", "stream"), [("ISGN", b""), ("PCSG", b""), ("OSG5", words(2))])
def test_fxc_signatures(fourcc, stream):
    data = words(1, 8) + stream + words(32 + len(stream), 1, 1, 3, 5, 0x030F) + b"SV_Position\0"
    (row,) = read_signature(fourcc, data).rows
    assert (row.label, row.system_value.label, row.type.label) == ("SV_Position1", "Position", "Float32")
    assert (row.register, row.mask, row.read_write_mask, row.stream) == (5, 15, 3, 2 if stream else 0)


def test_names_cannot_take_quadratic_memory():
    rows = b"".join(words(0, 8 + 32 * 1000 + index, 0, 0, 0, 0, 0, 0) for index in range(1000))
    with pytest.raises(DxilError, match="overlap"):
        read_signature("ISG1", words(1000, 8) + rows + b"x" * 50_000 + b"\0")


@pytest.mark.parametrize("name", ["flag_validator_1_0", "flag_validator_1_4", "flag_validator_1_6", "view_id_hs"])
def test_each_psv_version_reads_and_writes_back(name):
    assert write_psv(decoded(name, "PSV0")) == parts_of(f"valid/{name}")["PSV0"]


def test_psv_version_4_and_a_longer_record_from_the_future():
    state = replace(decoded("demo_blur_cs", "PSV0"), version=4, group_shared_bytes=1234)
    data = write_psv(state)
    assert data[:4] == words(INFO_SIZES[4])
    assert read_psv(data) == state
    assert read_psv(words(60) + data[4:60] + bytes(4) + data[60:]) == state


def test_psv_fields():
    state = decoded("view_id_hs", "PSV0")
    assert (state.stage.label, state.uses_view_id, state.entry_name) == ("Hull", True, "main")
    assert [each.label for each in state.dependencies] == [
        "view id to output",
        "view id to patch constant",
        "input to output",
        "input to patch constant",
    ]


def test_runtime_data_of_a_work_graph():
    functions = decoded("demo_work_graph_lib", "RDAT").functions
    source = corpus.hlsl("valid/demo_work_graph_lib")
    assert len(functions) == source.count('[Shader("node")]')
    for function in functions:
        ids = [each.value for each in function.shader.attributes if each.kind == NodeAttributeKind.ID]
        assert len(ids) == 1
        assert ids[0].name in source


def test_subobjects_read_back():
    subobjects = (
        rdat.SubobjectRecord("root", SubobjectKind.LocalRootSignature, rdat.RootSignatureData(build.root_signature())),
        rdat.SubobjectRecord("link", SubobjectKind.SubobjectToExportsAssociation, rdat.Association("root", ("a", "b"))),
        rdat.SubobjectRecord("hit", SubobjectKind.HitGroup, rdat.HitGroup(HitGroupType.Triangle, "", "a", "")),
        rdat.SubobjectRecord("future", SubobjectKind(77), 5),
    )
    contents = replace(decoded("minimal_lib", "RDAT"), subobjects=subobjects)
    assert rdat.read_runtime_data(rdat.write_runtime_data(contents, [], shares_records=True)) == contents


def test_runtime_data_cannot_stand_for_far_more_than_its_size():
    shared = rdat.Association("root", ("a",) * 3000)
    many = [rdat.SubobjectRecord(str(n), SubobjectKind.SubobjectToExportsAssociation, shared) for n in range(2)]
    data = rdat.write_runtime_data(rdat.RuntimeData(44, (), (), tuple(many)), [], shares_records=True)
    start = len(data) - 64
    grown = data[:start] + words(6, 8 + 24 * 2000, 2000, 24) + data[-24:] * 2000
    assert len(rdat.read_runtime_data(data).subobjects) == 2
    with pytest.raises(DxilError, match="share"):
        rdat.read_runtime_data(grown)


def source_part(text=b"float4 main();", compression=1, claimed_size=None, count=1):
    def section(kind, body):
        return struct.pack("<IHH", 8 + len(body), 0, kind) + body

    entries = words(13 + len(text), 0, len(text) + 1) + text + b"\0"
    stored = zlib.compress(entries) if compression else entries
    names = struct.pack("<IIH", 0, 1, 0) + words(23, 0, 7, 0) + b"a.hlsl\0"
    contents = struct.pack("<IHHIII", 0, 0, compression, len(stored), claimed_size or len(entries), count) + stored
    arguments = b"T\0ps_6_0\0Zi\0\0\0a.hlsl\0"
    sections = section(1, names) + section(0, contents) + section(2, words(0, len(arguments), 3) + arguments)
    return struct.pack("<IHH", 8 + len(sections), 0, 3) + sections


@pytest.mark.parametrize("compression", [0, 1])
def test_source_info(compression):
    info = source_info(read_container(write_container([("SRCI", source_part(compression=compression))])))
    assert info.files == (sources.SourceFile("a.hlsl", "float4 main();"),)
    assert info.arguments == ("-T", "ps_6_0", "-Zi", "a.hlsl")


@pytest.mark.parametrize(
    ("options", "error", "said"),
    [
        ({"claimed_size": 1 << 30}, LimitError, "the limit"),
        ({"text": bytes(1 << 20), "claimed_size": 100}, DxilError, "does not decompress to the 100 bytes"),
        ({"compression": 2}, DxilError, "compression is 2"),
        ({"count": 2}, DxilError, "1 file names"),
    ],
    ids=["limit", "bomb", "compression", "count"],
)
def test_source_info_that_lies(options, error, said):
    with pytest.raises(error, match=said):
        sources.read_source_info(source_part(**options))


def pdb_info_part():
    writer = TableWriter({})
    files, libraries = (sources.SourceFile("a.hlsl", "text"),), (sources.LinkedLibrary("lib", b"pdb"),)
    writer.record(sources._PdbRecord(files, libraries, ("E", "main"), bytes(range(16)), "a.pdb", 0, b"", b""))
    tables = writer.finish((STRINGS, ARRAYS, RAW_BYTES, 0x10001, 0x10002, 0x10003))
    return struct.pack("<HHII", 0, 1, len(zlib.compress(tables)), len(tables)) + zlib.compress(tables)


def test_pdb_info():
    info = source_info(read_container(write_container([("PDBI", pdb_info_part())])))
    assert (info.files[0].text, info.libraries[0].data, info.arguments) == ("text", b"pdb", ("-E", "main"))
    assert (info.shader_hash, info.pdb_name) == (bytes(range(16)).hex(), "a.pdb")


@pytest.mark.parametrize("minor", [0, 1, 2])
def test_root_signature_versions(minor):
    parameters = (
        build.constants(1, 16),
        build.descriptor(build.SRV, 2, flags=8),
        build.table(build.descriptors(build.UAV, 3, 4), build.descriptors(build.SRV, 9, build.UNBOUNDED), visibility=5),
    )
    root = read_root_signature(build.root_signature(*parameters, samplers=[build.sampler(register=7)] * 2, minor=minor))
    assert root.version == (1, minor)
    assert root.parameters[0].constants == 16
    assert root.parameters[1].flags == (8 if minor else None)
    assert root.parameters[2].offsets == [0, 4]
    assert [(each.register, each.flags) for each in root.static_samplers] == [(7, 2 if minor == 2 else None)] * 2
    assert root.supplier_of("CBV", 0, 1, 1, "cs").kind == "constants"
    assert root.supplier_of("Sampler", 0, 7, 1, "vs").label == "static sampler 0"
    assert root.supplier_of("UAV", 0, 4, 3, "ps").label == "range 0 of root parameter 2"
    assert root.supplier_of("SRV", 0, 1000, None, "ps").range_index == 1
    for missing in [("UAV", 0, 4, 4, "ps"), ("UAV", 0, 4, 1, "vs"), ("UAV", 1, 4, 1, "ps"), ("CBV", 0, 0, 1, "ps")]:
        assert root.supplier_of(*missing) is None


def test_tables_that_share_ranges_cannot_multiply_a_root_signature():
    data = words(2, 500, 24, 0, 0, 0) + words(0, 0, 6024) * 500 + words(500, 6032) + bytes(24 * 500)
    with pytest.raises(DxilError, match="share their ranges"):
        read_root_signature(data)


def sample_parts():
    for name in ("view_id_gs", "view_id_ms", "demo_work_graph_lib", "rootsig_1_1", "debug_hs"):
        for fourcc, data in parts_of(f"valid/{name}").items():
            yield pytest.param(fourcc, data, id=f"{name}-{fourcc}")
    yield pytest.param("SRCI", source_part(compression=0), id="SRCI")
    yield pytest.param("PDBI", pdb_info_part(), id="PDBI")


@pytest.mark.parametrize(("fourcc", "data"), list(sample_parts()))
def test_a_damaged_part_gives_a_result_or_an_error_that_lies_within_it(fourcc, data):
    chance, container = random.Random(fourcc), read_container(write_container([]))
    for _ in range(100):
        value = words(chance.choice([0, 1, 255, len(data), 1 << 31, 0xFFFFFFFF, chance.getrandbits(32)]))
        damaged = patched(data, chance.randrange(len(data)) & ~3, value)[: chance.choice([None, None, len(data) // 2])]
        try:
            assert is_dataclass(decode_part(Part(fourcc, 100, damaged), container))
        except DxilError as error:
            assert error.offset is None or 108 <= error.offset <= 108 + len(damaged)
