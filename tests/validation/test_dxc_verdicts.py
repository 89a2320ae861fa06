"""Corners in which the verdict is that of DXC 1.9's `dxv`."""

import re

import pytest

import dxilkit
from dxilkit.container.file import read_container, write_container
from tests.support import corpus
from tests.support.build import FILES
from tests.support.tables import error_rules

PIXEL = corpus.listing("valid/demo_triangle_ps")


def test_a_view_id_count_wraps_around():
    report = dxilkit.validate(FILES / "viewid_mismatch.dxil")
    assert error_rules(report) == {"Container.ContentMatches", "Container.PartMatches"}


@pytest.mark.parametrize(("inputs", "ok"), [(33, True), (-4, False)])
def test_a_view_id_state_shorter_than_its_counts(inputs, ok):
    text, count = re.subn(r"(x i32\] \[i32 )\d+", rf"\g<1>{inputs}", PIXEL)
    assert count == 1
    report = dxilkit.validate(dxilkit.parse(text).to_bytes())
    assert (report.ok, "short of its own counts" in repr(report)) == (ok, True)


def test_text_is_refused_for_a_psv0_that_could_not_match_it():
    text, count = re.subn(r"(?m)^(!\d+ = )!\{i32 0\}$", r"\1!{i32 0, i32 1}", PIXEL)
    assert count == 1
    assert "Container.ContentMatches" in error_rules(dxilkit.validate(text.encode()))


def test_text_without_a_validator_version_is_judged_for_the_newest():
    text = (FILES / "no_validator_version.ll").read_text()
    assert dxilkit.parse(text).validate().ok
    assert not dxilkit.parse(text + "!dx.valver = !{!99}\n!99 = !{i32 1, i32 0}\n").validate().ok


@pytest.mark.parametrize(
    ("sizes", "rule"),
    [
        ('i32 16, i32 32, i32 0, !"x"', "Sm.WaveSizeRangeExpectsThreeParams"),
        ('i32 16, !"x", i32 0', "Sm.WaveSizeNeedsConstantOperands"),
    ],
)
def test_a_string_in_a_wave_size_range(sizes, rule):
    text = corpus.listing("valid/node_broadcasting")
    node = re.search(r"i32 23, (!\d+)", text)[1]
    text = re.sub(rf"(?m)^{node} = .*", f"{node} = !{{{sizes}}}", text)
    assert error_rules(dxilkit.validate(text.encode())) == {rule}


def test_a_newer_shader_model_is_said_first():
    text = PIXEL.replace('"ps", i32 6, i32 0', '"ps", i32 6, i32 10').replace("ret void", "ret i32 0")
    program = read_container(corpus.container("valid/demo_triangle_ps")).part("DXIL").data
    unreadable = write_container([("DXIL", b"\x6a" + program[1:28] + bytes(len(program) - 28))])
    for data in (text.encode(), unreadable):
        assert "ps_6_10 is newer than these rules" in dxilkit.validate(data).findings["message"][0]
