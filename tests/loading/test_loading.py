import errno
import gzip
import io
import lzma
import pickle
import struct
import warnings
import zipfile
import zlib

import pytest

import dxilkit
from dxilkit.container.file import write_container
from dxilkit.loading import arrays, inputs
from tests.support import corpus, dxc
from tests.support.tables import code_lines, error_rules

NAME = "valid/demo_triangle_ps"
CONTAINER, LISTING = corpus.container(NAME), corpus.listing(NAME)
OTHER = corpus.container("valid/demo_triangle_vs")
PROGRAM = dxilkit.load(CONTAINER).part("DXIL").data


def c_array(name, data, spell=hex, code="B"):
    numbers = [spell(number) for (number,) in struct.iter_unpack(f"<{code}", data)]
    lines = [", ".join(numbers[start : start + 12]) for start in range(0, len(numbers), 12)]
    return f"const T {name}[] = {{\n" + ", /* 1, 2 */ // 3\n".join(lines) + ",\n};\n"


FORMS = {
    "padded": CONTAINER + bytes(100),
    "part": PROGRAM,
    "part with its header": b"DXIL" + struct.pack("<I", len(PROGRAM)) + PROGRAM,
    "bitcode": PROGRAM[24:],
    "wrapped bitcode": struct.pack("<5I", 0x0B17C0DE, 0, 20, len(PROGRAM) - 24, 0) + PROGRAM[24:],
    "-Fh": f"#if 0\n{LISTING}#endif\n{c_array('g_main', CONTAINER)}".encode(),
    "decimal": c_array("a", CONTAINER, str).encode(),
    "signed": c_array("a", CONTAINER, str, "b").encode(),
    "octal": c_array("a", CONTAINER, "0{:o}".format).encode(),
    "dwords": c_array("a", CONTAINER, "0x{:08X}u".format, "I").encode("utf-16"),
    "words": c_array("a", CONTAINER, str, "h").encode(),
    "qwords": c_array("a", CONTAINER + bytes(-len(CONTAINER) % 8), str, "Q").encode(),
    "behind an engine's header": b"FSH\x0b" + bytes(41) + CONTAINER + bytes(3),
    "array behind an engine's header": c_array("a", b"FSH\x0b\0" + CONTAINER, "0x{:02x}".format).encode(),
    "Compiler Explorer": f"# Compilation provided by Compiler Explorer\n{LISTING}\nCompiler returned: 0\n".encode(),
    "bare numbers": ",".join(map(str, CONTAINER)).encode(),
    "crlf": LISTING.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": LISTING.encode("utf-16"),
    "mangled name in a comment": b"; \x01?main@@YAXXZ\n" + LISTING.encode(),
    "closing NUL": LISTING.encode() + b"\0",
    "bug report": f"See:\n```hlsl\nfloat4 x;\n```\nwhich gives\n\n  ```llvm\n{LISTING}  ```\nThanks".encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_listing(form):
    assert code_lines(dxilkit.load(FORMS[form]).disassemble()) == code_lines(LISTING)


def test_paths_buffers_and_files_all_open(tmp_path):
    path = tmp_path / "ombr\u00e9 1.CSO"
    path.write_bytes(CONTAINER)
    for given in (path, str(path), bytearray(CONTAINER), memoryview(CONTAINER), io.BytesIO(CONTAINER)):
        assert dxilkit.load(given).to_bytes() == CONTAINER
    assert dxilkit.load(path).name == path.name


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (CONTAINER[:2], "ends at byte 2"),
        (CONTAINER[:-100], "inside part DXIL"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "PNG"),
        (struct.pack("<5I", 0x07230203, 0x10000, 0, 9, 0), "SPIR-V"),
        (corpus.hlsl(NAME).encode(), r"(?s)HLSL.*compile.*layout"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"DXBC files are described in this note, which is plain text.", "neither LLVM IR"),
        (bytes(range(64)), "starts with 00 01"),
        (c_array("cut", CONTAINER[:600]).encode(), "line 2: in the array cut, the file ends at byte 600"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_shader_is_named(data, words):
    with pytest.raises(dxilkit.DxilError, match=words):
        dxilkit.load(data)
    report = dxilkit.validate(data)
    assert not report.ok
    assert "passed" not in set(report.rules["status"])


def test_mistaken_sources_get_a_pointer(tmp_path):
    with pytest.raises(FileNotFoundError):
        dxilkit.validate(tmp_path / "absent.dxil")
    with pytest.raises(dxilkit.DxilError, match="scan"):
        dxilkit.load(tmp_path)
    with pytest.raises(dxilkit.DxilError, match="parse"):
        dxilkit.load(LISTING)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_FILE_BYTES", 1000)
    with pytest.raises(dxilkit.DxilError, match="limit is 1,000"):
        dxilkit.load(io.BytesIO(CONTAINER))


@pytest.mark.parametrize(
    ("data", "places"),
    [
        ((c_array("first", CONTAINER) + c_array("second", OTHER)).encode(), ["first", "second"]),
        (b"MZ\0DXBC" + CONTAINER + b"\xff" * 3 + OTHER, ["byte 7", f"byte {10 + len(CONTAINER)}"]),
        (CONTAINER + OTHER, ["byte 0", f"byte {len(CONTAINER)}"]),
    ],
    ids=["header", "executable", "concatenated"],
)
def test_several_shaders_in_one_file(data, places):
    shaders = dxilkit.load_all(data)
    assert [(shader.name, shader.to_bytes()) for shader in shaders] == list(
        zip(places, (CONTAINER, OTHER), strict=True)
    )
    with pytest.raises(dxilkit.DxilError, match=rf"(?s){places[0]} \(ps_6_0\); {places[1]} \(vs_6_0\).*load_all"):
        dxilkit.load(data)


def test_lines_in_a_fence_count_from_the_top_of_the_file():
    shader = dxilkit.parse("Prose.\n\n```\ndefine void @f() {\n  ret void\n}\n```\n")
    assert list(shader.instructions["line"]) == [5]


def test_fxc_bytecode_shows_its_parts_and_says_what_it_is():
    shader = dxilkit.load(write_container([("SHEX", bytes(8))]))
    assert list(shader.parts["fourcc"]) == ["SHEX"]
    assert "FXC bytecode" in shader._repr_html_()
    assert error_rules(shader.validate()) == {"Container.PartMissing"}
    with pytest.raises(dxilkit.DxilError, match=r"(?s)FXC bytecode.*dxc -T"):
        shader.disassemble()


def test_saving_never_overwrites_unasked(tmp_path):
    path = tmp_path / "out.dxil"
    path.write_bytes(b"mine")
    with pytest.raises(FileExistsError):
        dxilkit.load(CONTAINER).save(path)
    assert path.read_bytes() == b"mine"
    dxilkit.load(CONTAINER).save(path, overwrite=True)
    assert path.read_bytes() == CONTAINER


def stripped(name, profile, debug_flag="-Zi"):
    return dxc.compile_with_companions(corpus.hlsl(name), "-T", profile, debug_flag, "-Qstrip_reflect")


@dxc.needs_dxc
def test_a_stripped_shader_takes_its_pdb_or_reflection():
    shader, pdb, reflection = stripped(NAME, "ps_6_0")
    assert dxilkit.load(shader).resources["name"].isna().all()
    for companion in (pdb, reflection):
        joined = dxilkit.load(shader, debug=companion)
        assert "albedo" in set(joined.resources["name"])
        assert "tint" in set(joined.cbuffer_fields["path"])
        assert joined.validate().ok
    assert dxilkit.load(shader, debug=pdb).instructions["source_line"].notna().any()


@dxc.needs_dxc
def test_another_shaders_debug_file_is_refused():
    shader = stripped(NAME, "ps_6_0")[0]
    for companion in stripped("valid/demo_tonemap_ps", "ps_6_0")[1:]:
        with pytest.raises(dxilkit.DxilError, match="another shader"):
            dxilkit.load(shader, debug=companion)


@dxc.needs_dxc
def test_a_pdb_opens_alone():
    full, slim = (dxilkit.load(stripped(NAME, "ps_6_0", flag)[1]) for flag in ("-Zi", "-Zs"))
    assert full.stage == "ps"
    assert full.validate().ok
    assert repr(full.validate()).startswith("shader: a shader's PDB, valid")
    assert slim.validate().ok
    assert list(full.sources["text"]) == list(slim.sources["text"]) == [corpus.hlsl(NAME)]


def deflated_zip():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("b.dxil", OTHER)
    return archive.getvalue()


@pytest.mark.parametrize(
    "packed",
    [gzip.compress(OTHER), zlib.compress(OTHER), lzma.compress(OTHER), deflated_zip(), b"\x28\xb5\x2f\xfd" + bytes(9)],
    ids=["gzip", "zlib", "xz", "zip", "zstd"],
)
def test_compressed_data_is_mentioned(packed):
    for data in (
        CONTAINER + packed,
        b"\0" + packed + CONTAINER,
        (c_array("a", packed) + c_array("b", CONTAINER)).encode(),
    ):
        with pytest.warns(dxilkit.DxilWarning, match="1 compressed"):
            assert len(dxilkit.load_all(data)) == 1
        assert "Advice.CompressedData" in set(dxilkit.validate(data).findings["rule"])
    with pytest.raises(dxilkit.NotAShaderError, match="compressed"):
        dxilkit.load(b"\0cache" + packed)


def test_compressed_data_inside_a_shader_s_own_parts_is_not_mentioned():
    assert dxilkit.load(b"\0" + write_container([("PRIV", gzip.compress(OTHER))]))._content.found.unread == ()


@pytest.mark.parametrize("length", [4, 30, 34, 900])
def test_a_cut_off_container_is_mentioned(length):
    for data in (CONTAINER + OTHER[:length], b"\0header" + CONTAINER + OTHER[:length]):
        with pytest.warns(dxilkit.DxilWarning, match=f"byte {len(data) - length} is cut off"):
            dxilkit.load(data)
        assert error_rules(dxilkit.validate(data)) == {"Container.ContentInvalid"}


@pytest.mark.parametrize("margin", ["> ", ">> ", "{} ", "{:4}: ", "{}\t", " {} | ", "+"])
def test_quoted_or_numbered_ir_is_named(margin):
    text = "".join(f"{margin.format(number)}{line}\n" for number, line in enumerate(LISTING.splitlines(), 1))
    with pytest.raises(dxilkit.NotAShaderError, match="LLVM IR with quote marks or line numbers"):
        dxilkit.parse(text)


def test_numbers_that_spell_no_magic_are_not_read(monkeypatch):
    monkeypatch.setattr(arrays, "_pack", None)
    with pytest.raises(dxilkit.NotAShaderError):
        dxilkit.load(c_array("table", bytes(range(256)) * 9, str).encode())


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "out.dxil"
    path.write_text("mine")
    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    for target in (path, tmp_path / "new.dxil"):
        with pytest.raises(OSError, match=target.name):
            dxilkit.load(CONTAINER).save(target, overwrite=True)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.dxil", "mine")]


@pytest.mark.parametrize(
    "data", [CONTAINER, LISTING.encode(), corpus.container("broken/call-lifetime-start-array")], ids=range(3)
)
@pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
def test_shaders_and_reports_pickle_after_use(data):
    shader = dxilkit.load(data)
    things = [shader, shader.instructions, shader.validate(), dxilkit.validate(data[:40])]
    shown = list(map(repr, things))
    copies = pickle.loads(pickle.dumps(things))
    assert list(map(repr, copies)) == shown
    assert copies[0].disassemble() == shader.disassemble()


def test_only_a_failed_report_warns_when_tested_for_truth(recwarn):
    assert dxilkit.validate(CONTAINER)
    assert not recwarn
    with pytest.warns(dxilkit.DxilWarning, match="`ok`"):
        assert dxilkit.validate(CONTAINER[:40])


def test_a_report_counts_its_rules_alike_as_text_and_as_html():
    report = dxilkit.validate(CONTAINER)
    passed = (report.rules["status"] == "passed").sum()
    assert f"{passed} passed" in repr(report)
    assert f"passed</span> {passed} rules" in report._repr_html_()


def test_control_characters_of_a_source_line_are_spelled_out():
    data = LISTING.replace("ret void", "ret \x1b[2J\x9b void").encode()
    with pytest.raises(dxilkit.DxilError) as caught, warnings.catch_warnings(action="error"):
        dxilkit.load(b"define \x1b[2J\x07 @f(" + b" " * 40)
    assert not {"\x1b", "\x07", "\x9b"} & set(str(caught.value) + repr(dxilkit.validate(data)))


def test_a_pickled_sample_still_runs_on_its_own_inputs():
    shader = dxilkit.sample("triangle_ps")
    assert repr(pickle.loads(pickle.dumps(shader)).run()) == repr(shader.run())
