import re

import pytest

import dxilkit
from tests.support import corpus
from tests.support.tables import rows

FUNCTION = """
define float @f(float %a, float %b, i1 %c) {
entry:
  %x = fadd float %a, %b
  %y = fadd float %a, %a
  %z = fmul float %x, %y
  br i1 %c, label %yes, label %no
yes:
  ret float %z
no:
  ret float %x
}
"""


def areas(a, b):
    return set(dxilkit.diff(a, b).changes["area"])


def edited(old, new):
    assert old in FUNCTION
    return dxilkit.diff(dxilkit.parse(FUNCTION), dxilkit.parse(FUNCTION.replace(old, new)))


def code_summary(change):
    return list(change.changes.query("area == 'code'")["summary"])


def test_a_dropped_dynamic_index_is_the_first_line():
    name = "reported/dynamic_cbuffer_index"
    change = dxilkit.diff(corpus.path(name), corpus.path(f"{name}_miscompiled"))
    assert not change.same
    assert repr(change).splitlines()[0].endswith("gain was read at a dynamic index and is now read only at element 0")
    assert change._repr_html_().count('class="dk-cb"') == 2


@pytest.mark.parametrize("name", [*corpus.names("valid/de*"), *corpus.names("valid/cb_[a-m]*")])
def test_a_container_and_its_listings_do_not_differ(name):
    shader = dxilkit.load(corpus.path(name))
    for text in (shader.disassemble(), corpus.listing(name)):
        assert list(dxilkit.diff(shader, dxilkit.parse(text)).changes["summary"]) == []


def test_numbering_and_the_order_of_metadata_and_declarations_do_not_count():
    text = corpus.listing("valid/flow_hints")
    renumbered = re.sub(
        r"(%|!|<label>:)(\d+)\b", lambda match: f"{match[1]}{int(match[2]) * 2 + 1000 * (match[2] != '0')}", text
    )
    lines = renumbered.split("\n")
    movable = [line for line in lines if line.startswith(("!", "declare"))]
    shuffled = "\n".join([line for line in lines if line not in movable] + movable[::-1])
    assert dxilkit.diff(dxilkit.parse(text), dxilkit.parse(shuffled)).same


def test_names_of_values_do_not_count():
    assert edited("%x", "%sum").same


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("fmul float %x, %y", "fmul float %y, %y", "f has 1 line changed"),
        ("fadd float %a, %b", "fadd fast float %a, %b", "f has 1 line changed"),
        ("fadd float %a, %b", "fadd float %b, %a", "f has 1 line changed"),
        ("label %yes, label %no", "label %no, label %yes", "f has 1 line changed"),
        ("  %y =", "  %new = fadd float %b, %b\n  %y =", "f has 1 line added"),
    ],
)
def test_an_edit_is_one_line_and_does_not_cascade(old, new, summary):
    assert code_summary(edited(old, new)) == [summary]


def test_operation_counts_and_control_flow():
    changes = edited("br i1 %c, label %yes, label %no", "%w = fsub float %x, %x\n  br label %yes").changes
    assert ("operations", "fsub", "0", "1") in rows(changes, "area", "subject", "before", "after")
    assert ("control flow", "3 blocks, 1 edge, 0 loops") in rows(changes, "area", "after")


@pytest.mark.parametrize(
    ("old", "new", "area"),
    [
        ('!"ps", i32 6, i32 0', '!"ps", i32 6, i32 1', "profile"),
        ('!"ps", i32 6, i32 0', '!"ps", i32 6, i32 1', "findings"),
        ("f16:32", "f16:16", "data layout"),
        ('!"TEXCOORD"', '!"UV"', "signatures"),
        ('!"", i32 0, i32 0, i32 1, i32 2', '!"", i32 0, i32 5, i32 1, i32 2', "bindings"),
        ('!{!"dxc', '!{!"other', "compiler"),
        ("Offset:    0\n", "Offset:   16\n", "cbuffer layout"),
    ],
)
def test_each_area_notices_its_change(old, new, area):
    name = "valid/demo_triangle_ps"
    assert area in areas(dxilkit.parse(corpus.listing(name)), dxilkit.parse(corpus.edited(name, (old, new))))


def test_parts_flags_and_root_signatures():
    assert "parts" in areas(corpus.path("valid/cb_same_plain"), corpus.path("valid/cb_same_stripped"))
    assert "flags" in areas(dxilkit.sample("pbr"), dxilkit.sample("triangle_ps"))
    assert "root signature" in areas(corpus.path("valid/rootsig_standalone"), corpus.path("valid/rootsig_1_1"))


def test_names_stay_text_in_the_view():
    html = edited("@f(", '@"<script>"(')._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html


def test_the_lines_table():
    lines = edited("fmul float %x, %y", "fmul float %y, %y").lines
    assert list(lines.iloc[0]) == ["f", lines["before"][0], lines["before"][0].replace("%x", "%y"), 2, 2]


def test_a_line_shows_what_differs_even_if_the_readable_form_leaves_it_out():
    text = "define void @f(i32* %p) {\n  store i32 1, i32* %p, align 4\n  ret void\n}"
    lines = dxilkit.diff(dxilkit.parse(text), dxilkit.parse(text.replace("align 4", "align 8"))).lines
    assert "align 8" in lines["after"].item()


def test_conditions_are_counted_along_a_chain_that_several_tests_lead_into():
    def shader(tests):
        lines = ["@out = global i32 0", "define void @f(i32 %x) {", "br label %test0"]
        for n in range(tests):
            lines += [f"test{n}:", f"%c{n} = icmp eq i32 %x, {n}", f"br i1 %c{n}, label %step{n}, label %test{n + 1}"]
            lines += [f"step{n}:", f"br label %step{n + 1}"]
        lines += [f"step{tests}:", "store i32 1, i32* @out", f"br label %test{tests}", f"test{tests}:", "ret void", "}"]
        return dxilkit.parse("\n".join(lines))

    assert "writing out became more conditional: it was under 2 conditions and is now under 5 conditions" in list(
        dxilkit.diff(shader(2), shader(5)).changes["summary"]
    )
