import pytest

from dxilkit.ir import types
from dxilkit.validation.engine import validate
from tests.support import corpus
from tests.support.snippets import broken_rules, call, code_of, findings, module

INFINITY = "0x7FF0000000000000"
HIT = f"%hit = {call('HitObject_MakeNop')}"


def by_type(memory, semantics):
    return call("BarrierByMemoryType", MemoryTypeFlags=memory, SemanticFlags=semantics)


@pytest.mark.parametrize(
    ("profile", "body", "rules"),
    [
        ("ps_6_0", "call float @dx.op.unary.f32(i32 %n, float 1.0)", "OpConst"),
        ("ps_6_0", "call float @dx.op.unary.f32(i32 13, float 1.0, float 1.0)", "IllegalDXILOpFunction Oload"),
        ("ps_6_0", "call void @dx.op.sample.f32(i32 60)", "IllegalDXILOpFunction Oload"),
        ("ps_6_0", "call i32 @dx.op.barrier(i32 80, i32 2)", "IllegalDXILOpFunction Oload"),
        ("ps_6_0", call("ThreadId", types.I32, component=0), "Opcode"),
        ("lib_6_3", call("Discard", condition="true"), "Opcode"),
        ("cs_6_5", call("DerivFineY", value=1.0), "OpcodeInInvalidFunction"),
        ("cs_6_6", call("DerivFineY", value=1.0), ""),
        ("ps_6_0", call("DerivFineY", value=INFINITY), "NoIndefiniteDsxy"),
        ("ps_6_0", call("Log", value=0.0), ""),
        ("ps_6_0", call("Log", value=-1.0), "ConstantOutsideDomain"),
        ("ps_6_0", call("Acos", value=1.5), "ConstantOutsideDomain"),
        ("ps_6_0", "urem i32 %n, 0", "RemainderByZero"),
        ("ps_6_0", call("Barrier", barrierMode=2), ""),
        ("cs_6_0", call("Barrier", barrierMode="%n"), "OpConst"),
        ("ps_6_8", by_type(15, 4), ""),
        ("ps_6_8", by_type(1, 2), "BarrierModeForNonCS"),
        ("ps_6_8", by_type(2, 0), "BarrierModeForNonCS"),
        ("cs_6_8", by_type(1, 8), "BarrierFlagInvalid"),
        ("cs_6_8", by_type(1, "%n"), "BarrierNonConstantFlagArgument"),
        ("cs_6_8", by_type(8, 0), "BarrierRequiresNode"),
    ],
)
def test_one_call(profile, body, rules):
    assert broken_rules(module(body, profile=profile)) == rules


def test_one_cause_is_one_finding():
    (finding,) = findings(module(*[call("Sin", types.DOUBLE, value=1.0)] * 50))
    assert (finding.rule.id, finding.place.instruction) == ("Instr.Oload", 1)
    assert "49 more" in finding.message


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (call("HitObject_IsHit", types.I1), "UndefHitObject"),
        (call("HitObject_WorldRayOrigin", hitObject="%hit", component=2), ""),
        (call("HitObject_WorldRayOrigin", hitObject="%hit", component=3), "OperandRange"),
        (call("HitObject_ObjectToWorld3x4", hitObject="%hit", row=2, col=3), ""),
        (call("HitObject_ObjectToWorld3x4", hitObject="%hit", row=3, col="%n"), "OpConst OperandRange"),
        (call("HitObject_SetShaderTableIndex", hitObject="%hit"), "NoReadingUninitialized"),
        (call("HitObject_MakeMiss", RayFlags=0), "NoReadingUninitialized"),
        (call("HitObject_FromRayQuery"), "NoReadingUninitialized"),
        (call("MaybeReorderThread", hitObject="%hit", numCoherenceHintBitsFromLSB=0), ""),
        (
            call("MaybeReorderThread", hitObject="%hit", numCoherenceHintBitsFromLSB=1),
            "MayReorderThreadUndefCoherenceHintParam",
        ),
    ],
)
def test_hit_objects(body, rules):
    assert broken_rules(module(HIT, body, profile="lib_6_9", entry="raygeneration")) == rules


PIXEL, GEOMETRY = "rules/InstrOpConstRange-a", "rules/SmStreamIndexRange-ok"
HULL, DOMAIN = "rules/InstrSignatureOperationNotInEntry-ok", "rules/SmDomainLocationIdxOOB-a"
LOAD = "i32 4, i32 1, i32 0, i8 0"
CONTROL_POINT = "call i32 @dx.op.outputControlPointID.i32(i32 107)"
PATCH_STORE = "call void @dx.op.storePatchConstant.f32(i32 106, i32 0, i32 1, i8 0, float 1.000000e+00)"
OUTPUT_STORE = "call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %2)"
DISPATCH = "call void @dx.op.dispatchMesh.struct.Load(i32 173, i32 1, i32 1, i32 1, %struct.Load* nonnull %2)"


@pytest.mark.parametrize(
    ("name", "edits", "rules"),
    [
        (PIXEL, [(LOAD, "i32 4, i32 0, i32 0, i8 3")], ""),
        (PIXEL, [(LOAD, "i32 4, i32 0, i32 0, i8 4")], "ColumnPastEnd"),
        (PIXEL, [(LOAD, "i32 4, i32 0, i32 0, i8 5")], "OperandRange"),
        (PIXEL, [(LOAD, "i32 4, i32 0, i32 0, i8 undef")], "OpConst"),
        (GEOMETRY, [("i32 97, i8 3", "i32 97, i8 4")], "OperandRange"),
        (GEOMETRY, [("i32 97, i8 3", "i32 97, i8 undef")], "OpConst"),
        (GEOMETRY, [("i32 1, i32 1, i32 15,", "i32 1, i32 1, i32 7,")], "OperandRange"),
        (DOMAIN, [("i32 105, i8 2", "i32 105, i8 undef")], "OpConst"),
        (HULL, [("i8 0, i32 0)", "i8 0, i32 2)")], "OperandRange"),
        (HULL, [("i8 0, i32 0)", "i8 0, i32 -1)")], "OperandRange"),
        (HULL, [(PATCH_STORE, f"%id = {CONTROL_POINT}")], "OpcodeInInvalidFunction"),
        (HULL, [(OUTPUT_STORE, f"{OUTPUT_STORE}\n{PATCH_STORE}")], "OpcodeInInvalidFunction"),
        (HULL, [("i32 106, i32 0, i32 1", "i32 106, i32 1, i32 1")], "OpConstRange"),
        (HULL, [("i32 0, i8 0, float %1", "i32 0, i8 1, float %1")], "ColumnPastEnd UndefinedOutput"),
        ("rules/InstrNotOnceDispatchMesh-a", [(DISPATCH, "")] * 2, "NotOnceDispatchMesh UsedExternalFunction"),
    ],
)
def test_signatures_and_stages(name, edits, rules):
    assert broken_rules(corpus.edited(name, *edits)) == rules


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("InstrTGSMRaceCond", "GroupsharedRace"),
        ("InstrOnlyOneAllocConsume", "CounterBothWays"),
        ("InstrNodeRecordHandleUseAfterComplete", "RecordMayBeComplete"),
        ("InstrCBufferClassForCBufferHandle", "WrongResourceKind"),
        ("InstrCoordinateCountForStructBuf", "UndefinedAddress"),
        ("InstrResourceOffsetMiss", "UndefinedAddress"),
        ("SmAmplificationShaderPayloadSizeDeclared", "PayloadTruncated"),
    ],
)
def test_what_dxc_lets_through_gets_advice(name, advice):
    assert [each.rule.id for each in findings(corpus.listing(f"rules/{name}-ok"))] == [f"Advice.{advice}"]


def matrix_copy(source, result, transposes="false"):
    """Each matrix is (element type, rows, columns, use, scope), or None if the metadata leaves it out."""
    kinds = [types.named_struct(f"dx.types.LinAlgMatrix{name}") for name in "AB"]
    records = [
        f"!{{{kind} undef, {', '.join(f'i32 {number}' for number in matrix)}}}"
        for kind, matrix in zip(kinds, (source, result), strict=True)
        if matrix
    ]
    nodes = "\n".join(f"!{number} = {record}" for number, record in enumerate(records))
    text = module(
        f"%a = {call('LinAlgFillMatrix', kinds[0], types.FLOAT, value=0.0)}",
        call("LinAlgCopyConvertMatrix", kinds[1], kinds[0], srcMatrix="%a", transpose=transposes),
        profile="cs_6_9",
        head="\n".join(f"{kind} = type {{ i8* }}" for kind in kinds),
        tail=f"!dx.targetTypes = !{{{', '.join(f'!{number}' for number in range(len(records)))}}}\n{nodes}",
    )
    code = code_of(text)
    # A module that names 6.10 is refused as a whole, so these rules are reached only like this.
    code.program.shader_model = (6, 10)
    return [each.rule.id for each in validate(None, code).findings if each.place.instruction is not None]


@pytest.mark.parametrize(
    ("source", "result", "transposes", "rules"),
    [
        ((9, 8, 16, 0, 1), (8, 16, 8, 1, 1), "true", []),
        ((9, 8, 16, 0, 1), (9, 16, 8, 0, 1), "false", ["Instr.LinAlgMatrixDimMismatch"]),
        ((9, 8, 16, 0, 1), (9, 8, 16, 0, 2), "false", ["Instr.LinAlgMatrixScopeMismatch"]),
        ((9, 8, 16, 0, 0), (9, 8, 16, 0, 0), "false", ["Instr.LinAlgMatrixScopeNotAllowed"]),
        ((9, 8, 16, 0, 1), (1, 8, 16, 0, 1), "false", ["Instr.LinAlgIllegalComponentType"]),
        ((9, 2, 16, 0, 1), (9, 2, 16, 1, 1), "false", ["Instr.LinAlgIllegalKDim"]),
        ((9, 2, 16, 0, 2), (9, 2, 16, 1, 2), "false", []),
        ((9, 8, 16, 0, 1), None, "false", ["Meta.WellFormed"]),
    ],
)
def test_matrices_of_the_preview_model(source, result, transposes, rules):
    assert matrix_copy(source, result, transposes) == rules
