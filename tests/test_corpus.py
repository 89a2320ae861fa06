"""The product against the answers recorded for tests/corpus."""

import difflib
import hashlib
import re
from collections import Counter

import pytest

import dxilkit
from tests.support import corpus
from tests.support.tables import TABLES, code_lines, error_rules, rows

pytestmark = pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")


def having(key):
    return pytest.mark.parametrize("name", [name for name in corpus.names() if key in corpus.answers(name)])


def input_of(name):
    return corpus.path(name).with_name(corpus.answers(name)["input"])


def fingerprint(text):
    return hashlib.sha256("\n".join(code_lines(text)).encode()).hexdigest()[:16]


def unindexed(fields):
    return Counter((cbuffer, re.sub(r"\[[^\]]*\]", "", path), offset) for cbuffer, path, offset in fields)


def check_code(shader, want):
    instructions = rows(shader.instructions, "function", "opcode", "dx_op", "callee")
    body = [row for row in instructions if not (row[3] or "").startswith("llvm.dbg.")]
    assert Counter(dx_op or opcode for _, opcode, dx_op, _ in body) == want["operations"]
    sizes, blocks = Counter(row[0] for row in body), Counter(shader.blocks["function"])
    edges = Counter(row[0] for row in set(rows(shader.edges, "function", "source", "target")))
    assert sorted([blocks[name], sizes[name], edges[name]] for name in sizes) == sorted(want["functions"])


def check_resources(shader, want):
    found = rows(shader.resources, "resource_class", "space", "register", "count", "name")
    assert Counter(row[:4] for row in found) == Counter(tuple(row[:4]) for row in want["resources"])
    assert {tuple(row) for row in want["resources"] if row[4]} <= set(found)


def check_fields(shader, want):
    assert unindexed(rows(shader.cbuffer_fields, "cbuffer", "path", "offset")) == unindexed(want["fields"])


def check_reads(shader, want):
    reads = rows(shader.cbuffer_reads, "offset", "is_dynamic")
    assert sorted({offset for offset, is_dynamic in reads if not is_dynamic}) == sorted(want["reads"]["offsets"])
    assert any(is_dynamic for _, is_dynamic in reads) == want["reads"]["dynamic"]
    assert want["reads"].get("is_read", {}).items() <= dict(rows(shader.cbuffer_fields, "path", "is_read")).items()


def check_listing(shader, name):
    text = shader.disassemble()
    if corpus.path(name, ".ll").exists() or corpus.path(name, ".ll.gz").exists():
        lines = code_lines(corpus.listing(name)), code_lines(text)
        difference = "\n".join(difflib.unified_diff(*lines, "DXC", "dxilkit", n=1, lineterm=""))
        assert not difference, difference
    assert fingerprint(text) == corpus.answers(name)["listing"]


def check_accepted(shader, want):
    report = shader.validate()
    assert error_rules(report) == set()
    assert "not checked" not in set(report.rules["status"])


def check_advice(shader, want):
    advice = shader.validate().findings.query("severity == 'advice'")["message"]
    assert any(all(word in message for word in want["advice"]) for message in advice)


CHECKS = {
    "functions": check_code,
    "resources": check_resources,
    "fields": check_fields,
    "reads": check_reads,
    "accepted": check_accepted,
    "advice": check_advice,
}


@having("parts")
def test_container(name):
    shader, want = dxilkit.load(input_of(name)), corpus.answers(name)
    assert list(shader.parts["fourcc"]) == want["parts"]
    assert shader.digest_state == want.get("digest_state", shader.digest_state)
    if "stage" in want:
        assert [shader.stage, *shader.shader_model] == [want["stage"], *want["model"]]
    if "listing" in want:
        check_listing(shader, name)
    for key in CHECKS.keys() & want.keys():
        CHECKS[key](shader, want)
    assert "dk-sections" in shader._repr_html_() or "stage" not in want


@having("text")
def test_text_prints_back_and_assembles(name):
    shader, want = dxilkit.parse(corpus.listing(name)), corpus.answers(name)
    check_listing(shader, name)
    if "assembled" in want:
        assembled = dxilkit.load(shader.to_bytes())
        assert assembled.digest_state == "valid"
        check_listing(assembled, name)
        for fourcc, digest in want["assembled"].items():
            assert hashlib.sha256(assembled.part(fourcc).data).hexdigest()[:16] == digest, fourcc


@having("declared")
def test_declarations(name):
    source = corpus.hlsl(name)
    table = dxilkit.layout(source, args=source.split("\n")[0].split()[2:]).cbuffer_fields
    assert set(unindexed(corpus.answers(name)["fields"])) <= set(unindexed(rows(table, "cbuffer", "path", "offset")))


@having("rule")
def test_broken_rule_is_reported(name):
    want = corpus.answers(name)
    if corpus.path(name, ".ll").exists():
        assert want["rule"] in error_rules(dxilkit.validate(corpus.path(name, ".ll")))
    report = dxilkit.validate(input_of(name))
    found = error_rules(report)
    assert want["rule"] in found
    assert not report.ok
    if "rules" in want:
        # DXC skips the container's rules once the module has failed.
        judged = {rule for rule in found if not rule.startswith("Container.") or rule in want["rules"]}
        assert judged == set(want["rules"])


@having("fault")
def test_fault_is_located(name):
    want = dict(corpus.answers(name)["fault"])
    mentions = [word.lower() for word in want.pop("mentions", [])]
    errors = dxilkit.validate(input_of(name)).findings.query("severity == 'error'")
    said = [f"{row[0]} {row[1]}" for row in rows(errors, "message", "hint", *want) if [*row[2:]] == [*want.values()]]
    assert any(all(word in text.lower() for word in mentions) for text in said)


@pytest.mark.parametrize("table", TABLES)
def test_tables_keep_their_columns_and_dtypes_when_empty(table):
    full = getattr(dxilkit.load(corpus.path("valid/demo_debug_fog_ps")), table)
    empty = getattr(dxilkit.parse("declare void @f()"), table)
    assert empty.dtypes.to_dict() == full.dtypes.to_dict()
