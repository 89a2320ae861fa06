import pytest

from dxilkit.assembly.parser import parse_module
from dxilkit.ir import types
from tests.support import corpus, dxc
from tests.support.ir_text import TRIPLE, code_lines, in_function, printed

FOLDED = [
    ("i32", "add (i32 2147483647, i32 1)", "-2147483648"),
    ("i32", "sdiv (i32 -7, i32 2)", "-3"),
    ("i32", "srem (i32 -7, i32 2)", "-1"),
    ("i32", "udiv (i32 1, i32 0)", "undef"),
    ("i32", "ashr (i32 -8, i32 1)", "-4"),
    ("i32", "4294967295", "-1"),
    ("i32", "u0xFF", "255"),
    ("i1", "icmp slt (i8 -1, i8 0)", "true"),
    ("i1", "fcmp oge (float 1.0, float 2.0)", "false"),
    ("i64", "sext (i8 -1 to i64)", "-1"),
    ("i32", "fptosi (float -2.5 to i32)", "-2"),
    ("float", "bitcast (i32 1065353216 to float)", "1.000000e+00"),
    ("float", "fdiv (float 1.0, float 3.0)", "0x3FD5555560000000"),
    ("half", "1.5", "0xH3E00"),
    ("i32", "select (i1 false, i32 1, i32 2)", "2"),
    ("i32", "extractvalue ({ i32, i32 } { i32 4, i32 5 }, 1)", "5"),
    ("<2 x i32>", "mul (<2 x i32> <i32 2, i32 3>, <2 x i32> <i32 4, i32 5>)", "<i32 8, i32 15>"),
    ("[2 x float]", "[float 0.0, float 0.0]", "zeroinitializer"),
    ("[2 x float]", "[float undef, float undef]", "undef"),
    ("[2 x i8]", "[i8 65, i8 0]", 'c"A\\00"'),
    ("[4 x i32]*", "getelementptr ([4 x i32], [4 x i32]* @a, i32 0)", "@a"),
    ("i32*", "bitcast ([4 x i32]* @a to i32*)", "getelementptr inbounds ([4 x i32], [4 x i32]* @a, i32 0, i32 0)"),
    (
        "i32*",
        "getelementptr ([4 x i32], [4 x i32]* @a, i32 0, i32 3)",
        "getelementptr inbounds ([4 x i32], [4 x i32]* @a, i32 0, i32 3)",
    ),
    ("i8*", "bitcast (float* bitcast ([4 x i32]* @a to float*) to i8*)", "bitcast ([4 x i32]* @a to i8*)"),
]
ARRAY = "@a = external global [4 x i32]\n"
LOOP = """\
define i32 @f(i32 %n) {
  %1 = add i32 %n, 1
  %2 = add i32 %n, 2
  br label %3

; <label>:3
  %4 = phi i32 [ %1, %0 ], [ %5, %3 ]
  %5 = add i32 %4, 1
  %6 = icmp eq i32 %5, 9
  %7 = add i32 %n, 7
  br i1 %6, label %8, label %3

; <label>:8
  ret i32 %5
}
"""


@pytest.mark.parametrize(("type_", "written", "listed"), FOLDED)
def test_constants_fold(type_, written, listed):
    module = parse_module(f"{ARRAY}@g = global {type_} {written}")
    assert not module.faults
    assert printed(module).splitlines()[-1] == f"@g = global {type_} {listed}"


@dxc.needs_dxc
def test_dxc_folds_and_merges_alike():
    nodes = "".join(f"!{900 + at} = !{{{type_} {written}}}\n" for at, (type_, written, _) in enumerate(FOLDED))
    listed = ", ".join(f"!{900 + at}" for at in range(len(FOLDED)))
    text = dxc.disassemble(dxc.compile_hlsl("[numthreads(1, 1, 1)] void main() {}", "-T", "cs_6_0"))
    text += f"{ARRAY}!extra = !{{{listed}, !990}}\n{nodes}!990 = !{{!990, !{{i32 5}}}}\n"
    assert code_lines(printed(parse_module(text))) == code_lines(dxc.disassemble(dxc.assemble(text)))


def test_equal_nodes_merge_unless_distinct():
    module = parse_module("""
        !all = !{!1, !2, !3, !4, !5, !6}
        !1 = !{!7, !"a"}
        !2 = !{!{i32 4294967295}, !"\\61"}
        !3 = distinct !{!7, !"a"}
        !4 = !{!4}
        !5 = !DIBasicType(name: "b", size: 0)
        !6 = !DIBasicType(tag: DW_TAG_base_type, name: "b")
        !7 = !{i32 -1}
    """)
    assert code_lines(printed(module)) == [
        "!all = !{!0, !0, !2, !3, !4, !4}",
        '!0 = !{!1, !"a"}',
        "!1 = !{i32 -1}",
        '!2 = distinct !{!1, !"a"}',
        "!3 = distinct !{!3}",
        '!4 = !DIBasicType(name: "b")',
    ]


def test_places_and_header_comments():
    module = parse_module("; one\r\n;\r\n;  two \r\ndefine void @f() {\r\n\t%a = add i32 1, 2  ret void ; three\r\n}")
    assert module.header_comments == [" one", "", "  two"]
    assert [each.origin for each in module.functions[0].instructions] == [(5, 2), (5, 21)]


def test_names_are_lossless_and_quotes_do_not_matter():
    module = parse_module(
        'define i32 @"\\01?é\\FF;"(i32 %"a", i32 %"0", i32) {\n  %1 = add i32 %a, %"0"\n ret i32 %0 }'
    )
    function = module.functions[0]
    assert function.name == "\x01?é\udcff;"
    assert [each.operands for each in function.instructions] == [function.arguments[:2], function.arguments[2:]]


@pytest.mark.parametrize("keeps_comments", [True, False])
@pytest.mark.parametrize("deleted", [(), ("%2 =",), ("%2 =", "%7 =")])
def test_deleting_lines_keeps_the_blocks(deleted, keeps_comments):
    lines = LOOP.splitlines() if keeps_comments else code_lines(LOOP)
    module = parse_module("\n".join(line for line in lines if not line.strip().startswith(deleted)))
    entry, loop, end = module.functions[0].blocks
    assert not module.faults
    assert (entry.successors, loop.successors) == ([loop], [end, loop])
    assert loop.instructions[0].sources == [entry, loop]
    assert loop.instructions[0].operands[1] is loop.instructions[1]


def test_an_inserted_line_may_take_any_unused_number():
    module = parse_module(LOOP.replace("  br label %3", "  %100 = add i32 %n, 3\n  br label %3"))
    assert not module.faults
    assert "br i1 %7, label %9, label %4" in printed(module)


def test_stale_label_comments_yield_to_numbers_that_dxc_accepts():
    module = parse_module(LOOP.replace("<label>:3", "<label>:8", 1).replace("<label>:8\n  ret", "<label>:3\n  ret"))
    assert printed(module) == printed(parse_module(LOOP))


def test_a_mistyped_label_is_not_given_to_some_other_block():
    module = parse_module("\n".join(code_lines(LOOP)).replace("label %8", "label %88"))
    assert [fault.message for fault in module.faults] == ["@f has no block %88"]


def test_a_lone_function_has_its_code_and_one_fault():
    text = corpus.listing("valid/demo_pbr_ps")
    start = text.index("define ")
    whole, lone = parse_module(text), parse_module(text[start : text.index("\n}", start) + 2])
    assert ["only part of a module" in fault.message for fault in lone.faults] == [True]
    for ours, theirs in zip(lone.functions[0].instructions, whole.functions[0].instructions, strict=True):
        assert (ours.opcode, str(ours.type), ours.block.index) == (theirs.opcode, str(theirs.type), theirs.block.index)


def test_a_member_of_an_undeclared_struct_takes_its_type_from_its_use():
    module = parse_module("define float @f(%S %s) {\n %a = extractvalue %S %s, 3\n ret float %a\n}")
    assert module.functions[0].instructions[0].type is types.FLOAT
    assert len(module.faults) == 1


@pytest.mark.parametrize(
    ("line", "column", "said"),
    [
        ("%a = fadd float %x, 0.1", 21, "0x3FB99999A0000000"),
        ("%a = fadd float %x, 1", 21, "Write 1.0"),
        ("%a = add i32 %n, true", 18, "only i1"),
        ("%a = add i32 %x, 1", 14, "%x is float, but is used as i32"),
        ("%a = fadd i32 %n, 1", 1, "floating-point"),
        ("%a = add fast i32 %n, 1", 10, "cannot have the flag fast"),
        ("%a = add i32 %7, 1", 14, "has no value %7"),
        ("%n = add i32 1, 1", 1, "defined twice"),
        ("%a = zext float %x to i64", 6, "fptosi"),
        ("%a = load i32, float* %p", 6, "its pointer points to float"),
        ("%a = load float, float* %p, align 3", 35, "power of two"),
        ("%a = extractvalue { i32 } undef, 1", 6, "member 1 of { i32 }"),
        ("%a = extractelement <2 x i32> <i32 1>, i32 0", 31, "has 1 elements"),
        ("%a = getelementptr float, float* %p, i32 0, i32 1", 6, "which has no members"),
        ("%a = call void @takes(i32 1)", 1, "no result to name"),
        ("call void @takes(float %x)", 18, "argument 0 of @takes is float, but the callee takes i32"),
        ("call void @takes()", 11, "takes 1 argument(s), but is given 0"),
        ("%a = call i32 @takes(i32 1)", 15, "returns void"),
        ("call void @take(i32 1)", 11, "Did you mean '@takes'"),
        ("%a = alloca %struct.S", 13, "never defined"),
        ("%a = add i32 %n, 1, !dbg !7", 26, "!7 is used but never defined"),
        ("%a = add i32 %n, 1, !kind !{i32 %n}", 33, "only constants"),
        ("%a = add i32 %n, 1 next:", 18, "terminator"),
    ],
)
def test_wrong_code_is_one_fault_and_reading_goes_on(line, column, said):
    module = parse_module(in_function(line, "declare void @takes(i32)"))
    (fault,) = module.faults
    assert (fault.place.line, fault.place.column) == (3, column)
    assert said in f"{fault.message} {fault.hint}"
    assert module.functions[0].instructions[-1].opcode == "ret"
    assert f"ERROR: {fault.message}" in printed(module)


def test_independent_faults_are_all_found_in_order():
    module = parse_module(in_function("%a = add i32 %b, %gone\n%b = add i32 %x, 1"))
    assert [(fault.place.line, fault.place.function, fault.place.instruction) for fault in module.faults] == [
        (3, "main", 0),
        (4, "main", 1),
    ]


def test_an_intrinsic_gets_its_own_attributes():
    assert "(i64, i8* nocapture) #0" in printed(parse_module(f"{TRIPLE}declare void @llvm.lifetime.start(i64, i8*)"))
