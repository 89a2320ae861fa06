import pytest

import dxilkit
from dxilkit.container.file import read_container, write_container
from dxilkit.container.pdb import read_pdb
from tests.support import corpus
from tests.support.build import FIELDS, FILES, PDB, REFLECTION, STRIPPED, write
from tests.support.tables import error_rules

DEBUG_PART = read_container(read_pdb(PDB)).part("ILDB").data
OTHER = corpus.container("valid/demo_debug_fog_ps")


@pytest.mark.parametrize(
    "files",
    [{"stripped.pdb": PDB}, {"deep/renamed.bin": PDB}, {"lit.refl": REFLECTION}, {"stripped.pdb": DEBUG_PART}],
    ids=["by ILDN", "by hash", "by its own name", "the linker's"],
)
def test_a_debug_file_is_found_in_a_folder(files, tmp_path):
    write(tmp_path, {"lit.dxil": STRIPPED, "cut.pdb": PDB[:900], "notes.txt": "hello", **files})
    shader = dxilkit.load(tmp_path / "lit.dxil", debug=tmp_path)
    assert list(shader.cbuffer_fields["path"]) == FIELDS
    assert shader.instructions["source_line"].notna().any() == ("lit.refl" not in files)


def test_a_folder_without_the_shader_s_file_is_mentioned(tmp_path):
    write(tmp_path, {"stripped.pdb": read_container(OTHER).part("ILDB").data})
    with pytest.raises(dxilkit.DxilError, match=r"(?s)no PDB.*stripped\.pdb"):
        dxilkit.load(STRIPPED, debug=tmp_path)
    with pytest.warns(dxilkit.DxilWarning, match="no PDB"):
        assert dxilkit.validate(STRIPPED, debug=tmp_path).ok


def test_the_debug_part_of_an_earlier_build_is_refused():
    text = corpus.listing("valid/demo_debug_fog_ps")
    own, earlier = (read_container(dxilkit.parse(each).to_bytes()) for each in (text, text.replace("fmul", "fadd", 1)))
    assert dxilkit.validate(OTHER, debug=own.part("ILDB").data).ok
    with pytest.raises(dxilkit.DxilError, match="another build"):
        dxilkit.load(OTHER, debug=earlier.part("ILDB").data)


def test_validating_a_loaded_shader_uses_the_debug_file():
    assert dxilkit.validate(dxilkit.load(STRIPPED), debug=PDB).ok
    assert "another shader" in repr(dxilkit.validate(dxilkit.load(OTHER), debug=PDB))


def test_a_pdb_in_the_private_part_is_used():
    shader = dxilkit.load(FILES / "private_pdb.dxil")
    assert "-Qpdb_in_private" in shader.sources["text"][0]
    assert shader.instructions["source_line"].notna().any()
    parts = [
        (part.fourcc, part.data[:900] if part.fourcc == "PRIV" else part.data)
        for part in read_container(shader.to_bytes()).parts
    ]
    with pytest.warns(dxilkit.DxilWarning, match="PRIV part is damaged"):
        assert dxilkit.load(write_container(parts)).sources.empty


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (PDB, "PDB, valid"),
        (DEBUG_PART, "debug part, valid"),
        (write_container([("ILDB", read_container(OTHER).part("ILDB").data)]), "debug part, valid"),
        (REFLECTION, "reflection data, not fully checked"),
        (REFLECTION[8:], "reflection data, not fully checked"),
        (write_container([("STAT", REFLECTION[8:])]), "reflection data, not fully checked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sound_debug_data_passes_and_is_named(data, words):
    report = dxilkit.validate(data)
    assert report.ok
    assert words in repr(report)


def test_what_debug_data_holds_is_judged():
    text = corpus.edited("valid/demo_debug_fog_ps", ("dxil-ms-dx", "dxil-ms-xx"))
    debug_part = read_container(dxilkit.parse(text).to_bytes()).part("ILDB").data
    assert error_rules(dxilkit.validate(write_container([("ILDB", debug_part)]))) == {"Meta.Target"}
    assert not dxilkit.validate(REFLECTION[:400] + bytes(len(REFLECTION) - 400)).ok


def test_an_attachment_of_a_debug_call_leaves_with_it():
    listing = corpus.listing("valid/demo_debug_fog_ps")
    call = next(line for line in listing.splitlines() if "call void @llvm.dbg.value" in line).partition(" ;")[0]
    assert dxilkit.parse(listing.replace(call, f"{call}, !dx.dbg.varlayout !0")).validate().ok
