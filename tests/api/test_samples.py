from importlib import resources

import pytest

import dxilkit

INVALID = {
    "lifetime_marker_broken": "Bitcode.Valid",
    "literal_swizzle_broken": "Bitcode.Valid",
    "missing_static": "Container.RootSignatureIncompatible",
}
ADVISED = {
    "dropped_index_broken": "Advice.CBufferArrayFirstElementOnly",
    "neighbour_sum": "Advice.DivergentBarrier",
    "packoffset_overlap": "Advice.CBufferFieldOverlap",
    "root_constants_too_small": "Advice.CBufferPastRootConstants",
    "unsigned": "Advice.Digest",
}


def test_the_catalogue_names_every_file():
    files = {file.name for file in (resources.files("dxilkit") / "sample_data").iterdir()}
    files = {name for name in files if name.endswith((".dxil", ".hlsl"))}
    assert files == {f"{name}.{suffix}" for name in dxilkit.samples() for suffix in ("dxil", "hlsl")}


@pytest.mark.parametrize("name", dxilkit.samples())
def test_a_sample_has_only_the_fault_that_it_is_there_to_show(name):
    shader = dxilkit.sample(name)
    report = shader.validate()
    expected = (INVALID | ADVISED).get(name)
    assert list(report.findings["rule"][:1]) == ([expected] if expected else [])
    assert report.ok == (name not in INVALID)
    assert shader.digest_state == ("unsigned" if name in {*INVALID, "unsigned"} else "valid")


@pytest.mark.parametrize("case", ["lifetime_marker", "literal_swizzle", "dropped_index"])
def test_twins_differ_in_one_line_of_code(case):
    changes = dxilkit.diff(dxilkit.sample(f"{case}_fixed"), dxilkit.sample(f"{case}_broken")).changes
    assert list(changes.query("area == 'code'")["summary"]) == ["main has 1 line changed"]
