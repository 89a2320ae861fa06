"""The rule engine and the catalogue as a whole."""

from dataclasses import replace

import pytest

import dxilkit
from dxilkit.validation import engine
from dxilkit.validation.catalogue import all_checks, all_rules
from tests.support import corpus
from tests.support.tables import error_rules, rows


def statuses(report):
    return dict(rows(report.rules, "rule", "status"))


def test_every_rule_has_an_explanation_and_a_check():
    checked = {rule for check in all_checks() for rule in check.rules}
    for rule in all_rules().values():
        assert min(map(len, (rule.summary, rule.why, rule.fix))) > 10, rule.id
        assert rule in checked or rule.unreachable, rule.id
    assert (dxilkit.rules()["severity"] == "error").sum() == 279


@pytest.mark.parametrize(
    "former",
    ["Flow.NoRecusion", "Meta.GlcNotOnAppendConsume", "Sm.MaxTGSMSize", "Sm.MaxMSSMSize", "Sm.WaveSizeNeedsDxil16Plus"],
)
def test_a_former_id_finds_its_rule(former):
    assert all(former in all_rules()[found].aliases for found in dxilkit.explain(former).ids)


def test_what_dxc_reads_past_silently_is_advice():
    findings = dxilkit.validate(corpus.path("broken/newer-poison")).findings
    assert "poison" in findings.set_index("rule").loc["Advice.ToleratedBitcode", "message"]


def test_keywords_find_rules():
    assert "Sm.CBufferOffsetOverlap" in dxilkit.explain("cbuffer overlap").ids


def test_a_rule_with_nothing_to_judge_is_not_applicable():
    from_container = statuses(dxilkit.sample("pbr").validate())
    from_text = statuses(dxilkit.parse(corpus.listing("valid/demo_pbr_ps")).validate())
    assert from_container["Sm.MeshShaderMaxVertexCount"] == from_text["Container.PartMatches"] == "not applicable"
    assert from_container["Container.PartMatches"] == from_container["Flow.Reducible"] == "passed"


def test_a_failed_prerequisite_is_the_reason_for_not_checking():
    rules = dxilkit.validate(corpus.path("broken/call-lifetime-start-array")).rules.set_index("rule")
    assert tuple(rules.loc["Flow.Reducible", ["status", "reason"]]) == ("not checked", "a function body is damaged")


def test_an_exception_in_a_check_is_never_a_pass(monkeypatch):
    target = all_rules()["Flow.Reducible"]
    checks = [replace(each, run=lambda *_: 1 / 0) if target in each.rules else each for each in all_checks()]
    monkeypatch.setattr(engine, "all_checks", lambda: checks)
    report = dxilkit.sample("pbr").validate()
    assert error_rules(report) == {"Dxilkit.CheckFailed"}
    assert statuses(report)["Flow.Reducible"] == "not checked"
    assert statuses(report)["Container.PartMatches"] == "passed"


def test_a_finding_in_a_debug_build_points_into_the_listing_and_the_hlsl():
    text = corpus.listing("valid/demo_debug_fog_ps")
    division = next(line for line in text.split("\n") if " = fmul " in line and "!dbg" in line)
    faulty = f"  %zero = udiv i32 1, 0, {division[division.index('!dbg') :]}\n{division}"
    shader = dxilkit.load(dxilkit.parse(text.replace(division, faulty)).to_bytes())
    finding = shader.validate().findings.iloc[0]
    instruction = shader.instructions.iloc[finding["instruction"]]
    assert (finding["rule"], instruction["opcode"]) == ("Instr.NoUDivByZero", "udiv")
    assert (finding["bit"], finding["source_line"]) == (instruction["bit"], instruction["source_line"])
    hlsl = shader.sources["text"][0].split("\n")[finding["source_line"] - 1]
    assert hlsl.strip()[:10] in shader.validate()._repr_html_()


def test_a_message_names_a_value_as_the_debug_listing_does():
    text = corpus.listing("valid/demo_debug_fog_ps")
    store = next(line for line in text.split("\n") if "call void @dx.op.storeOutput" in line)
    faulty = "  %column = add i8 0, 0\n" + store.replace("i8 0,", "i8 %column,")
    shader = dxilkit.load(dxilkit.parse(text.replace(store, faulty)).to_bytes())
    assert any("%column" in message for message in shader.validate().findings["message"])


def test_hostile_names_stay_text_in_the_overview_views():
    hostile = '!"<script>alert(1)</script>"'
    text = corpus.listing("valid/demo_triangle_ps").replace('!"TEXCOORD"', hostile).replace('!"main"', hostile)
    shader = dxilkit.load(dxilkit.parse(text.replace('undef, !""', f"undef, {hostile}")).to_bytes())
    for view in (shader, shader.part("ISG1")):
        assert "<script>" not in view._repr_html_()
        assert "&lt;script&gt;" in view._repr_html_()
