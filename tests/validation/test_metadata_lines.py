"""A finding about metadata points at the line of that metadata."""

import pytest

import dxilkit


def edited(sample, old, new):
    text = dxilkit.sample(sample).disassemble()
    assert text.count(old) == 1
    return text.replace(old, new)


@pytest.mark.parametrize(
    ("sample", "old", "new", "rule"),
    [
        ("histogram", "!{i32 16, i32 16, i32 1}", "!{i32 64, i32 32, i32 1}", "Sm.MaxTheadGroup"),
        ("histogram", "!{i32 16, i32 16, i32 1}", "!{i32 16, float 16.0, i32 1}", "Meta.WellFormed"),
        ("histogram", "!{i32 16, i32 16, i32 1}", "!{i32 16, i32 61}", "Meta.WellFormed"),
        ("histogram", "i32 0, i64 16, i32 4,", "i32 99, i64 16, i32 4,", "Meta.WellFormed"),
        ("histogram", "i32 0, i64 16, i32 4,", "i32 0, i64 20, i32 4,", "Meta.FlagsUsage"),
        ("triangle_ps", '!{!"ps", i32 6,', '!{!"pixel", i32 6,', "Sm.Name"),
        ("triangle_ps", "!{i32 1, i32 0}", "!{i32 1, i32 4}", "Sm.DxilVersion"),
        ("triangle_ps", '!"TEXCOORD", i8 9,', '!"TEXCOORD", i8 5,', "Meta.IntegerInterpMode"),
        ("triangle_ps", "i32 1, i32 16, null}", "i32 1, i32 70000, null}", "Sm.CBufferSize"),
        ("terrain_hs", "float 3.200000e+01}", "float 9.900000e+01}", "Meta.MaxTessFactor"),
    ],
)
def test_finding_has_the_line_that_was_edited(sample, old, new, rule):
    text = edited(sample, old, new)
    finding = dxilkit.validate(text.encode()).findings.set_index("rule").loc[rule]
    assert new in text.splitlines()[finding["line"] - 1]
    assert new in finding["text"]


def test_it_still_names_its_function_in_text_and_in_bitcode():
    shader = dxilkit.parse(edited("histogram", "!{i32 16, i32 16, i32 1}", "!{i32 64, i32 32, i32 1}"))
    for form in (shader, shader.to_bytes()):
        assert dxilkit.validate(form).findings.set_index("rule")["function"]["Sm.MaxTheadGroup"] == "main"
