"""LLVM's verifier, on text and on the bitcode written from that text."""

import pytest

import dxilkit
from dxilkit.assembly.parser import parse_module
from dxilkit.bitcode.writer.module import write_module
from dxilkit.report import verdict_of
from tests.support import corpus

VERSION = '!llvm.module.flags = !{!90}\n!90 = !{i32 2, !"Debug Info Version", i32 3}\n'
PROGRAMS = """
declare void @llvm.dbg.value(metadata, i64, metadata, metadata)
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, subprograms: !{!2, !3})
!1 = !DIFile(filename: "a.hlsl", directory: "")
!2 = !DISubprogram(name: "f", scope: !1, function: void (i32, i1, i32*)* @f)
!3 = !DISubprogram(name: "g", scope: !1)
!4 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "v", scope: !2, type: !DIBasicType(name: "int", size: 32))
!5 = !DILocation(line: 1, scope: !2)
!6 = !DILocation(line: 1, scope: !3)
"""
DIAMOND = "br i1 %c, label %a, label %b\na:\n%v = add i32 %x, 1\nbr label %b\nb:\n"


def body(text, rest=""):
    return f"define void @f(i32 %x, i1 %c, i32* %p) {{\nentry:\n{text}\nret void\n}}\n{rest}"


def debug_value(expression="", location=", !dbg !5", variable="!4"):
    call = (
        f"call void @llvm.dbg.value(metadata i32 %x, i64 0, metadata {variable}, metadata !DIExpression({expression}))"
    )
    return body(call + location, PROGRAMS + VERSION)


def messages(data):
    findings = verdict_of(dxilkit.validate(data)).outcome.findings
    assert "Dxilkit.CheckFailed" not in [finding.rule.id for finding in findings]
    return [finding.message for finding in findings if finding.rule.id == "Bitcode.Valid"]


def both_forms(text):
    return messages(text.encode()), messages(write_module(parse_module(text)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (body(DIAMOND + "%w = add i32 %v, %v"), "from block %a, which does not dominate"),
        (body("%v = add i32 %v, 1"), "its own result"),
        (body("br label %b\ndead:\n%v = add i32 %x, 1\nbr label %b\nb:\n%w = add i32 %v, 1"), "from block %dead"),
        (body("%u = add i32 %w, %v\n%v = add i32 %x, 1\n%w = add i32 %x, 1"), "is %w, which"),
        (body("%v = add i32 %w, 1\n%w = add i32 %x, 1"), "only later in the block"),
        (body("%v = add i32 %w, 1\n%w = load i32, i32* %p"), "only later in the block"),
        (body(DIAMOND.replace("add i32 %x, 1", "load i32, i32* %p") + "%w = add i32 %v, 1"), "does not dominate"),
        (body("%v = bitcast void ()* @llvm.donothing to i8*", "declare void @llvm.donothing()"), "can only be called"),
        (body(DIAMOND + "%w = phi i32 [%v, %a]\n%u = phi i32 [%v, %a]"), "no value for the edge from %entry"),
        (body(DIAMOND + "%w = phi i32 [%v, %a], [0, %entry], [0, %b]"), "a value from %b"),
        (body(DIAMOND + "%w = phi i32 [%v, %a], [%v, %entry]"), "does not dominate that block"),
        (body(DIAMOND + "%u = add i32 1, %x\n%w = phi i32 [%v, %a], [0, %entry]"), "stands after the add"),
        (body("br i1 %c, label %a, label %a\na:\n%w = phi i32 [1, %entry], [2, %entry]"), "both i32 1 and i32 2"),
        (
            body("br i1 %c, label %a, label %a\na:\n%w = phi i32 [1, %entry], [%v, %entry]\n%v = add i32 %x, 1"),
            "takes both i32 1 and",
        ),
        (body("br label %entry\nnext:"), "branches to the entry block"),
        (body("%v = alloca %T", "%T = type opaque"), "size of %T"),
        (body("%v = alloca %T", "%T = type { [2 x %T] }"), "size of %T"),
        (body("%v = add i32 %x, 1, !fpmath !{float 1.0}"), "floating-point result"),
        (body("%v = load i32, i32* %p, !range !{i32 1, i32 5, i32 5, i32 9}"), "with a gap"),
        (body("%v = load i32, i32* %p, !range !{i64 1, i64 5}"), "pairs of i32"),
        (body("%v = load i32, i32* %p, !nonnull !{}"), "loads of pointers"),
        (body("musttail call void @g()", "declare void @g()"), "caller's signature"),
        (body("musttail call void @f(i32 1, i1 %c, i32* %p)\n%v = add i32 1, %x"), "followed by a ret"),
        (body("%v = landingpad i32 cleanup"), "without a personality"),
        (body("invoke void @g() to label %a unwind label %a\na:", "declare void @g()"), "no landingpad"),
        (body("call void @g(i32 nonnull 1)", "declare void @g(i32)"), "only for pointers"),
        (body("call void @llvm.lifetime.end(i64 4, i32* %p)", "declare void @llvm.lifetime.end(i64, i32*)"), "i8*"),
        (body("%v = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)", "declare i32 @llvm.ctlz.i32(i32, i1)"), "constant"),
        (body("%v = ptrtoint void ()* @llvm.donothing to i32", "declare void @llvm.donothing()"), "only be called"),
        (body("", "declare void @g() readnone readonly"), "both readnone and readonly"),
        (body("", "declare void @g() optnone"), "needs noinline"),
        (body("", "declare void @g(float zeroext)"), "only for integers"),
        (body("", "declare i32 @g(i32* sret)"), "must return void"),
        (body("", "declare void @g(metadata)"), "metadata parameter"),
        (body("", "define void @llvm.mine() {\nret void\n}"), "kept for intrinsics"),
        (body("", "@g = common global i32 1"), "start as zero"),
        (body("", "@g = appending global i32 1"), "only an array"),
        (body("", "@llvm.global_ctors = appending global [1 x i32] zeroinitializer"), "void ()*"),
        (body("", "@g = external global i32\n@h = alias i32* @g"), "only declared"),
        (body("", "@g = alias i32* @h\n@h = alias i32* @g"), "back to itself"),
        (body("", 'target datalayout = "e-i64:48"'), "i64:48"),
        (body("", "!llvm.ident = !{!0}\n!0 = !{i32 1}"), "exactly one string"),
        (body("", '!llvm.module.flags = !{!0}\n!0 = !{i32 7, !"a", i32 1}'), "from 1 to 6"),
        (body("", '!llvm.module.flags = !{!0, !0}\n!0 = !{i32 1, !"a", i32 1}'), "two module flags"),
        (debug_value(location=""), "no !dbg"),
        (debug_value(variable="!1"), "DIFile where its DILocalVariable"),
        (debug_value("DW_OP_bit_piece, 16, 32"), "32-bit variable"),
        (debug_value("DW_OP_bit_piece, 0, 8, DW_OP_deref"), "at most one DW_OP_bit_piece"),
        (body("%v = add i32 %x, 1, !dbg !6", PROGRAMS + VERSION), "does not describe @f"),
        (debug_value().replace("scope: !2, type", "scope: !3, type"), "belongs to the DISubprogram 'g'"),
        (debug_value().replace("subprograms: !{!2, !3}", "subprograms: !{!2, !1}"), "DIFile in its subprograms"),
        (debug_value().replace('name: "g", scope: !1', 'name: "g", scope: !"lost"'), "'lost'"),
        (debug_value().replace("DW_TAG_auto_variable", "DW_TAG_member"), "DW_TAG_member"),
    ],
)
def test_one_cause_gives_one_finding_in_both_forms(text, words):
    for found in both_forms(text):
        assert len(found) == 1, found
        assert words in found[0]


@pytest.mark.parametrize(
    "text",
    [
        body("br label %a\ndead:\n%v = add i32 %v, %w\nbr label %a\na:\n%w = phi i32 [1, %entry], [%v, %dead]"),
        body("br i1 %c, label %a, label %a\na:\n%w = phi i32 [1, %entry], [1, %entry]"),
        body("br label %a\nb:\n%w = add i32 %v, 1\nret void\na:\n%v = add i32 %x, 1\nbr label %b\nlast:"),
        body("%v = load i32, i32* %p, !range !{i32 1, i32 5, i32 7, i32 -9}"),
        body("%v = alloca %T", "%T = type { %T* }"),
        debug_value("DW_OP_bit_piece, 16, 16"),
    ],
)
def test_what_llvm_allows(text):
    assert both_forms(text) == ([], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (body("switch i32 %x, label %a [i32 1, label %a i32 1, label %a]\na:"), "two cases"),
        (body("%v = load atomic i1, i1* @g seq_cst, align 1", "@g = external global i1"), "cannot work on i1"),
        (body("%v = add i32 %x, 1\nnext:"), "terminator"),
        (body("%v = trunc i32 %x to i64"), "into i64"),
    ],
)
def test_text_gets_the_same_type_checks_once(text, words):
    assert [words in message for message in messages(text.encode())] == [True]


def test_debug_info_without_a_version_is_refused_in_bitcode():
    _, found = both_forms(debug_value().replace(VERSION, ""))
    assert ["Debug Info Version" in message for message in found] == [True]


@pytest.mark.parametrize("name", [name for name in corpus.names("broken/*") if "literal" not in name])
def test_each_broken_file_has_one_error(name):
    report = dxilkit.validate(corpus.CORPUS / "broken" / corpus.answers(name)["input"])
    errors = [finding.message for finding in verdict_of(report).outcome.findings if finding.rule.severity == "error"]
    assert len(errors) == 1, errors
