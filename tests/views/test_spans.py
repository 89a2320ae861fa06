import pytest

import dxilkit
from dxilkit.common.spans import Span, shortened, sliced, text_of
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.views.html import coloured
from dxilkit.views.listings.exact import ExactText
from dxilkit.views.listings.hlsl import hlsl_lines
from dxilkit.views.listings.text import PlainText
from tests.support.ir_samples import hostile_names, with_functions

SAMPLES = ["pbr", "debug_fog", "histogram", "path_tracer", "loop_od"]


def kinds(spans):
    return {span.text: span.kind for span in spans}


def test_cutting_keeps_kinds_and_subjects():
    spans = [Span("%12", "value", 12), Span(" = "), Span("fadd", "keyword")]
    assert sliced(spans, 1, 7) == [Span("12", "value", 12), Span(" = "), Span("f", "keyword")]
    assert text_of(shortened(spans, 8)) == "%12 = f\u2026" and shortened(spans, 10) == spans


def test_text_stays_text_in_colour():
    assert coloured([Span("<b>"), Span("<i>", "value")]) == '&lt;b&gt;<span class="dk-t-value">&lt;i&gt;</span>'


@pytest.mark.parametrize("name", SAMPLES)
def test_every_operand_that_is_an_instruction_is_the_subject_of_a_span(name):
    code = dxilkit.sample(name)._content.shown_code
    for function in code.module.definitions:
        for instruction in function.instructions:
            spans = code.shared(PlainText).spans(instruction)
            named = {span.text for span in spans if span.kind == "value"}
            used = [each for each in instruction.operands if isinstance(each, Instruction)]
            assert {code.printer.value(each) for each in used} <= named
            assert all(span.text == code.printer.value(span.subject) for span in spans if span.subject in used)


@pytest.mark.parametrize("name", SAMPLES)
def test_llvm_s_instructions_read_as_dxc_lists_them(name):
    code = dxilkit.sample(name)._content.runtime_code
    for function in code.module.definitions:
        for instruction, listed in zip(function.instructions, code.printer.instruction_texts(function), strict=True):
            spans = code.shared(PlainText).spans(instruction)
            is_shortened = isinstance(instruction, Call) or instruction.opcode in ("extractvalue", "switch")
            if not is_shortened and "e+" not in listed and "e-" not in listed and "0x" not in listed:
                assert text_of([span for span in spans if span.kind != "note"]).rstrip() == listed


def test_dxc_s_text_is_split_and_not_changed():
    shader = dxilkit.parse(hostile_names())
    exact = shader._content.shown_code.shared(ExactText)
    assert all(text_of(exact.spans(line)) == line for line in shader.disassemble().splitlines())
    found = kinds(exact.spans('  %"a; b" = call float @dx.op.unary.f32(i32 6, float -1.5e+00), !dbg !7  ; FAbs(value)'))
    assert found['%"a; b"'] == found["!7"] == "value" and found["; FAbs(value)"] == "comment"
    assert [found[each] for each in ("call", "float", "@dx.op.unary.f32", "-1.5e+00")] == [
        "keyword",
        "type",
        "operation",
        "number",
    ]


def test_precise_shows_on_operations_and_on_arithmetic_that_is_not_fast():
    text = """define float @f(float %x) {
      %a = call float @dx.op.unary.f32(i32 6, float %x), !dx.precise !900
      %b = call float @dx.op.unary.f32(i32 6, float %a)
      %c = fmul float %b, %b
      %d = fmul fast float %c, %c
      %e = call float @dx.op.unary.f32(i32 6, float %d), !dx.precise !901
      ret float %e
    }
    declare float @dx.op.unary.f32(i32, float)
    !900 = !{i32 1}
    !901 = !{i32 0}"""
    lines = repr(dxilkit.parse(with_functions(text)).listing("f")).splitlines()[2:]
    assert [line.endswith("«precise»") for line in lines] == [True, False, True, False, False, False]
    assert "!dx.precise" in lines[4]


def test_hlsl_keeps_its_lines_and_an_unclosed_comment_runs_to_the_end():
    text = "\nfloat4 a = 1.5; /* one\ntwo */ return a;\n/* open\nif\n"
    lines = hlsl_lines(text)
    assert [text_of(line) for line in lines] == text.split("\n")
    assert kinds(lines[1]).items() >= {"float4": "type", "1.5": "number", "/* one": "comment"}.items()
    assert kinds(lines[2]).items() >= {"two */": "comment", "return": "keyword"}.items()
    assert kinds(lines[4]) == {"if": "comment"}
