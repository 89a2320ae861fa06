"""Paths of rules that the corpus has no case for, and the statuses of rules that a failure cuts short."""

import pytest

import dxilkit
from dxilkit.spec.flags import ShaderFlag
from tests.support import corpus, dxc, metadata
from tests.support.snippets import broken_rules, call, findings, handle, module

TANGLE = "a:\nbr i1 true, label %b, label %c\nb:\nbr i1 true, label %a, label %c\nc:\nbr i1 true, label %a, label %b"
NEST = "a:\nbr label %b\nb:\nbr i1 true, label %b, label %c\nc:\nbr i1 true, label %a, label %end"
TWO_OUTPUTS = (("SV_Depth", "F32"), ("SV_Coverage", "U32"))
HULL_LIBRARY = """
struct V { float4 p : P; };
struct C { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; };
C constants(OutputPatch<V, 3> o) { C c; c.e[0] = c.e[1] = c.e[2] = c.i = o[1].p.x; return c; }
[shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("constants")]
V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }
"""


def statuses(text):
    table = dxilkit.parse(text).validate().rules
    return dict(zip(table["rule"], table["status"], strict=True))


def compiled(hlsl, profile):
    return dxc.disassemble(dxc.compile_hlsl(hlsl, "-T", profile, "-Vd", "-validator-version", "1.6"))


@pytest.mark.parametrize(("dead", "rules"), [(TANGLE, "Reducible"), (NEST, ""), (f"x:\nbr label %b\n{NEST}", "")])
def test_unreachable_cycles_must_nest(dead, rules):
    assert broken_rules(module("ret void", dead, "end:")) == rules


def test_a_library_handle_must_be_made_from_the_load():
    srv = metadata.node(0, "%dx.types.Handle* @b", '!"b"', 0, 0, 1, 11, 0, None)
    load = "%h = load %dx.types.Handle, %dx.types.Handle* @b"
    use = call("RawBufferLoad", srv="%h", index=0, mask=1, alignment=4)
    text = module(load, use, profile="lib_6_6", head="@b = external constant %dx.types.Handle")
    text = text.replace('!"", null, null', f'!"", null, !{{!{{{srv}}}, null, null, null}}')
    assert broken_rules(text) == "HandleNotFromCreateHandle"


@dxc.needs_dxc
@pytest.mark.parametrize(("linkage", "is_valid"), [("", False), ("internal ", True)])
def test_an_exported_patch_constant_function_cannot_read_control_points(linkage, is_valid):
    text = compiled(HULL_LIBRARY, "lib_6_3").replace('define void @"\\01?c', f'define {linkage}void @"\\01?c')
    assert (dxc.validate(dxc.assemble(text)) == "") is is_valid
    assert broken_rules(text) == ("" if is_valid else "OpcodeInInvalidFunction")


def test_a_gather_on_the_wrong_kind_still_has_its_coordinates_checked():
    gather = call("TextureGather", srv="%r", sampler="%s", coord0=0.5, coord1=0.5, channel=0)
    text = module(handle("r", "Texture3D"), handle("s", "Sampler", 0, 0), gather)
    assert broken_rules(text) == "ResourceCoordinateMiss ResourceKindForGather"


def test_counts_are_set_once_in_a_called_function_too():
    counts = call("SetMeshOutputCounts", numVertices=1, numPrimitives=1)
    helper = f"define internal void @helper() {{\n{counts}\n{counts}\nret void\n}}"
    found = findings(module("call void @helper()", profile="ms_6_5", tail=helper))
    assert [each.place.function for each in found if each.rule.id == "Instr.MultipleSetMeshOutputCounts"] == ["helper"]


def test_a_refused_store_hides_only_its_own_element():
    outputs = [metadata.element(name, -1, -1, mode="Undefined", type_=type_) for name, type_ in TWO_OUTPUTS]
    store = call("StoreOutput", outputSigId=0, rowIndex=0, colIndex=3, value=1.0)
    declaration = "declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float)"
    code = f"define void @main() {{\n{store}\nret void\n}}\n{declaration}"
    found = metadata.findings(metadata.module(outputs=outputs, code=code))
    assert "column 3 of SV_Depth" in found["Instr.OperandRange"]
    assert "SV_Coverage" in found["Sm.UndefinedOutput"]
    assert "SV_Depth" not in found["Sm.UndefinedOutput"]


def test_one_depth_semantic_under_two_indices():
    outputs = [metadata.element("SV_Depth", -1, -1, index=index, mode="Undefined") for index in (0, 1)]
    assert "Sm.PSMultipleDepthSemantic" in metadata.findings(metadata.module(outputs=outputs))


def test_wave_size_form_is_checked_in_a_librarys_first_record():
    sizes = f"i32 23, {metadata.node(16, 32, 0)}"
    text = metadata.module("lib_6_8").replace("null}, null}", f"null}}, !{{{sizes}, {sizes}}}}}")
    assert "first record" in metadata.findings(text)["Sm.WaveSizeTagDuplicate"]


def test_rules_behind_a_failure_are_not_checked():
    found = statuses(corpus.listing("rules/SmValidDomain-a"))
    assert (found["Sm.ValidDomain"], found["Sm.TessFactorSizeMatchDomain"]) == ("failed", "not checked")
    assert statuses(module("ret void", TANGLE, "end:"))["Flow.DeadLoop"] == "not checked"


def test_rules_about_thread_groups_do_not_apply_to_a_pixel_shader():
    assert statuses(metadata.module())["Sm.IncompatibleThreadGroupDim"] == "not applicable"
    assert (
        statuses(metadata.module("cs_6_0", properties=metadata.ONE_THREAD))["Sm.IncompatibleThreadGroupDim"] == "passed"
    )


def test_a_newer_validators_file_says_whether_it_is_signed():
    signed = dxilkit.parse(metadata.module(validator=(1, 10))).to_bytes()
    findings_table = dxilkit.validate(signed).findings
    assert list(findings_table["rule"]) == ["Advice.NewerValidator"]
    assert "made for validator 1.10, and its signature is intact" in findings_table["hint"][0]


@pytest.mark.parametrize("validator", [7, 8])
def test_a_uav_from_the_heap_may_promise_not_to_alias(validator):
    flags = ShaderFlag.ResMayNotAlias | ShaderFlag.ResourceDescriptorHeapIndexing
    text = module(handle("r", "Texture2D", 0x1000), profile="ps_6_7", flags=flags.value, validator=validator)
    assert dxilkit.parse(text).validate().ok


def test_prefix_data_is_a_use_of_an_operation():
    text = module(call("Barrier", barrierMode=2))
    text = text.replace("@main() {", "@main() prefix void (i32, i32)* @dx.op.barrier {")
    assert broken_rules(text) == "FnIsCalled"


def test_a_large_patch_with_a_body_gets_only_advice():
    report = dxilkit.parse(corpus.listing("rules/SmOutputControlPointsTotalScalars-ok")).validate()
    assert report.ok
    assert "Advice.LargePatch" in set(report.findings["rule"])
