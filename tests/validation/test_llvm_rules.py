import pytest

from dxilkit.ir import types
from tests.support.snippets import broken_rules, call, module

ARRAY = "%a = alloca [4 x float]"
PAIR = "%pair = type { float, [2 x i32] }"
SHARED = "@g = addrspace(3) global [{} x i32] undef"
FIRST = "i32 addrspace(3)* getelementptr ([{0} x i32], [{0} x i32] addrspace(3)* @g, i32 0, i32 0)"
LOW_PRECISION = 1 << 5


@pytest.mark.parametrize(
    ("profile", "body", "rules"),
    [
        ("ps_6_0", "insertvalue [2 x i32] undef, i32 1, 0", "Allowed"),
        ("ps_6_0", f"{ARRAY}\nptrtoint [4 x float]* %a to i32", "Allowed"),
        ("lib_6_3", "unreachable\nnext:", "Allowed"),
        ("ps_6_0", "call void undef()", "Allowed"),
        ("ps_6_8", "insertelement <2 x i32> undef, i32 1, i32 0", "Allowed"),
        ("ps_6_9", "insertelement <2 x i32> undef, i32 1, i32 0", ""),
        ("ps_6_9", "insertelement <2 x i32> undef, i32 undef, i32 0", "NoReadingUninitialized"),
        ("ps_6_9", "shufflevector <2 x i32> zeroinitializer, <2 x i32> undef, <2 x i32> zeroinitializer", ""),
        ("ps_6_0", "store i32 1, i32* undef", "NoReadingUninitialized"),
        ("ps_6_0", "br i1 undef, label %next, label %next\nnext:", "NoReadingUninitialized"),
        ("ps_6_0", "zext i8 1 to i32", "I8"),
        ("ps_6_0", "alloca [2 x i8]", "I8"),
        ("ps_6_0", "alloca [2 x i24]", "IntWidth"),
        ("ps_6_0", "alloca { i24 }", "IntWidth"),
        ("ps_6_0", "alloca { float* }", "NoPtrToPtr"),
        ("ps_6_0", "alloca [2 x float*]", "Defined"),
        ("ps_6_9", "alloca <1 x float>", "NoVector"),
        ("lib_6_3", "alloca <1 x float>", ""),
        ("ps_6_0", "alloca %dx.types.Handle", ""),
        ("ps_6_0", "alloca %dx.types.Dimensions", "DxilNsReserved DxilStructUser"),
        ("ps_6_5", "%a = alloca i32\nbitcast i32* %a to i8*", "I8 MinPrecisonBitCast"),
        ("ps_6_6", "%a = alloca i32\n%b = bitcast i32* %a to i8*\nicmp eq i8* %b, null", "I8"),
        ("ps_6_0", f"{ARRAY}\ngetelementptr [4 x float], [4 x float]* %a, i32 1, i32 0", "InBoundsAccess"),
        ("ps_6_0", f"{ARRAY}\ngetelementptr [4 x float], [4 x float]* %a, i32 0, i32 -2", "InBoundsAccess"),
        ("ps_6_0", "%a = alloca %pair\ngetelementptr %pair, %pair* %a, i32 0, i32 1, i32 1", ""),
        ("ps_6_0", "%a = alloca %pair\ngetelementptr %pair, %pair* %a, i32 0, i32 1, i32 2", "InBoundsAccess"),
        ("cs_6_0", "getelementptr i32, i32 addrspace(3)* null, i32 %n", "FailToResloveTGSMPointer"),
    ],
)
def test_one_instruction(profile, body, rules):
    assert broken_rules(module(body, profile=profile, head=PAIR)) == rules


@pytest.mark.parametrize(
    ("head", "body", "rules"),
    [
        ("@g = internal global [2 x [2 x i32]] zeroinitializer", "", "NoMultiDim UsedInternal"),
        ("%self = type { %self* }\n@g = internal global %self undef", "", "NoPtrToPtr UsedInternal"),
        ("@g = external addrspace(3) global i32", "", "UsedInternal"),
        ("@g = internal addrspace(1) global i32 0", "load i32, i32 addrspace(1)* @g", "NotUsedExternal"),
        (
            "@g = addrspace(3) global i64 0",
            "atomicrmw add i64 addrspace(3)* @g, i64 1 seq_cst",
            "OpcodeInInvalidFunction",
        ),
        ("declare void @llvm.lifetime.end(i64, i8*)", "", "DxilFnExtern"),
        ("declare void @dx.op.nothing()", "call void @dx.op.nothing ()", "DxilFnExtern"),
    ],
)
def test_declarations(head, body, rules):
    assert broken_rules(module(body, profile="cs_6_0", head=head)) == rules


@pytest.mark.parametrize(("count", "rules"), [(8192, ""), (8193, "MaxTGSMSizeOnEntry")])
def test_groupshared_memory_is_counted_once_through_callees(count, rules):
    load = f"load i32, {FIRST.format(count)}"
    helper = f"define void @helper() {{\n{load}\nret void\n}}"
    text = module(load, "call void @helper()", profile="lib_6_3", head=SHARED.format(count), tail=helper)
    assert broken_rules(text) == rules
    assert broken_rules(text.replace(load, "", 1)) == rules


@pytest.mark.parametrize(
    ("axis", "value", "is_guarded", "rules"),
    [
        (0, "mul i32 %id, 3", False, "GroupsharedRace"),
        (0, "mul i32 %id, 3", True, ""),
        (0, "udiv i32 %id, 8", False, ""),
        (2, "mul i32 %id, 3", False, ""),
    ],
)
def test_only_a_plain_race_gets_advice(axis, value, is_guarded, rules):
    store = f"store i32 %value, {FIRST.format(2)}"
    guarded = f"%c = icmp eq i32 %id, 0\nbr i1 %c, label %one, label %end\none:\n{store}\nbr label %end\nend:"
    start = f"%id = {call('ThreadIdInGroup', types.I32, component=axis)}\n%value = {value}"
    assert (
        broken_rules(module(start, guarded if is_guarded else store, profile="cs_6_0", head=SHARED.format(2))) == rules
    )


@pytest.mark.parametrize(
    ("kind", "nodes", "rules"),
    [
        ("llvm.loop", "!0 = distinct !{!0}", ""),
        ("llvm.loop", '!0 = distinct !{!0, !1}\n!1 = distinct !{!1, !{!"llvm.loop.unroll.full"}}', ""),
        ("llvm.loop", "!0 = distinct !{!0, !0}", ""),
        ("llvm.loop", "!0 = !{}", "WellFormed"),
        ("llvm.loop", "!0 = distinct !{!0, null}", "WellFormed"),
        ("llvm.loop", '!0 = distinct !{!0, !{!"llvm.loop.unroll.count"}}', "WellFormed"),
        ("tbaa", '!0 = !{!"int", !{!"root"}, i64 1}', ""),
        ("tbaa", '!0 = !{!"int", !0}', ""),
        ("tbaa", '!0 = !{!"int", !{!"root"}, i64 2}', "WellFormed"),
        ("tbaa", '!0 = !{!"int", !{i32 0}}', "WellFormed"),
        ("dx.controlflow.hints", '!0 = distinct !{!0, !"dx.controlflow.hints", null}', "WellFormed"),
        ("dx.precise", "!0 = !{i32 1, i32 1}", "WellFormed"),
        ("dx.nonuniform", "!0 = !{i32 2}", "Used ValueRange WellFormed"),
    ],
)
def test_attachments(kind, nodes, rules):
    text = module(f"br label %next, !{kind} !0\nnext:", tail=nodes, flags=LOW_PRECISION)
    assert broken_rules(text) == rules
