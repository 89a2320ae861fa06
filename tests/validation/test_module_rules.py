"""The paths of the rules about versions, entry points, resources and functions that the corpus has no case for."""

import pytest

from tests.support import corpus
from tests.support.metadata import MAIN, ONE_THREAD, findings, module, node

TEXEL = "%T = type { float }\n" + MAIN


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (module(validator=(1, 10)), {"Advice.NewerValidator"}),
        (module(validator=(1, 11)), {"Meta.VersionSupported"}),
        (module(validator=(0, 0)), {"Meta.VersionSupported"}),
        (module(named={"dx.version": [node(0, 7)]}), {"Meta.VersionSupported", "Sm.DxilVersion"}),
        (module(named={"dx.version": [node(1, 10)]}), {"Meta.VersionSupported", "Sm.DxilVersion"}),
        (module("ps_5_0"), {"Sm.Name"}),
        (module("ms_6_4"), {"Sm.Name"}),
        (module("xs_6_0"), {"Sm.Name"}),
        (module(named={"llvm.other": []}), {"Meta.Known"}),
        (module(function=None, code=""), {"Meta.EntryFunction"}),
        (module("cs_6_0"), {"Sm.ThreadGroupChannelRange"}),
        (module("ds_6_0", properties="i32 2, !{i32 0, i32 3}"), {"Sm.ValidDomain"}),
        (module("gs_6_0", properties=f"i32 1, {node(1, 1, 1, 1, 0)}"), {"Sm.GSInstanceCountRange"}),
        (module("gs_6_0", properties=f"i32 1, {node(1, 1, 0, 1, 1)}"), {"Sm.GSValidOutputPrimitiveTopology"}),
        (module("gs_6_0", properties=f"i32 1, {node(0, 1, 1, 1, 1)}"), {"Advice.MeaninglessValue"}),
    ],
    ids=lambda value: " ".join(sorted(value)) if isinstance(value, set) else "",
)
def test_versions_and_entry_points(text, rules):
    assert set(findings(text)) == rules


def test_an_amplification_group_has_lower_limits():
    found = findings(module("as_6_5", properties=f"i32 10, {node(node(129, 1, 1), 0)}"))
    assert "X must be from 1 to 128" in found["Sm.ThreadGroupChannelRange"]
    assert "the limit is 128" in found["Sm.MaxTheadGroup"]


@pytest.mark.parametrize(
    ("profile", "sizes", "rule"),
    [
        ("cs_6_7", f"i32 23, {node(16, 32, 0)}", "Sm.WaveSizeRangeNeedsSM68Plus"),
        ("cs_6_6", "i32 11, " + node('!"32"'), "Sm.WaveSizeNeedsConstantOperands"),
        ("cs_6_8", f"i32 23, {node(None, 32, 0)}", "Sm.WaveSizeNeedsConstantOperands"),
        ("cs_6_5", f"i32 11, {node(32)}", "Sm.WaveSizeNeedsSM66or67"),
        ("cs_6_8", f"i32 23, {node(32)}", "Sm.WaveSizeRangeExpectsThreeParams"),
        ("cs_6_8", f"i32 23, {node(16, 256, 0)}", "Sm.WaveSizeValue"),
        ("cs_6_8", f"i32 23, {node(16, 64, 24)}", "Sm.WaveSizeValue"),
        ("cs_6_8", f"i32 23, {node(16, 64, 8)}", "Sm.WaveSizePreferredInRange"),
        ("cs_6_8", f"i32 23, {node(0, 0, 8)}", "Sm.WaveSizeAllZeroWhenUndefined"),
    ],
)
def test_wave_size(profile, sizes, rule):
    assert rule in findings(module(profile, properties=f"{ONE_THREAD}, {sizes}"))


def test_flags_name_each_bit_and_the_value_to_write():
    text = module(properties=f"i32 0, i64 {1 << 19 | 1 << 20 | 1}")
    said = findings(text)["Meta.FlagsUsage"]
    assert "WaveOps (bit 19) is declared" in said
    assert "Int64Ops (bit 20) is declared" in said
    assert "must be 1," in said


@pytest.mark.parametrize(("validator", "is_refused"), [((1, 7), False), ((1, 8), True)])
def test_old_validators_excuse_the_ray_tracing_flag(validator, is_refused):
    text = module("ps_6_5", properties=f"i32 0, i64 {1 << 25}", validator=validator)
    assert ("Meta.FlagsUsage" in findings(text)) == is_refused


def test_a_shader_refused_only_for_its_age_is_told_so():
    said = findings(corpus.listing("valid/mesh_derivatives_ms_dxc16"))["Sm.IncompatibleStage"]
    assert "applies since 1.8" in said
    assert "The shader itself is sound" in said


def test_a_conflict_is_placed_in_the_function_that_brings_it_in():
    code = """
        declare float @dx.op.unary.f32(i32, float) nounwind readnone
        define void @inner() {
          %d = call float @dx.op.unary.f32(i32 83, float 1.0)
          ret void
        }
        define void @outer() {
          call void @inner()
          ret void
        }
        define void @main() {
          call void @outer()
          ret void
        }"""
    found = findings(module("lib_6_6", properties="i32 8, i32 1", code=code))
    assert "DerivCoarseX in 'inner'" in found["Sm.IncompatibleStage"]
    assert "'main' reaches 'inner'" in found["Sm.IncompatibleCallInEntry"]
    assert "Sm.IncompatibleOperation" not in found


def sampler(number, register, count=1, space=0, mode=0):
    return node(number, "%T* undef", f'!"s{number}"', space, register, count, mode, None)


@pytest.mark.parametrize(
    ("profile", "samplers", "rules"),
    [
        ("ps_6_0", [sampler(0, 900), sampler(1, 5, -1)], {"Sm.ResourceRangeOverlap"}),
        ("ps_6_0", [sampler(0, 4), sampler(1, 5, -1)], set()),
        ("ps_6_0", [sampler(0, 0, 9), sampler(1, 1, space=1), sampler(2, 8)], {"Sm.ResourceRangeOverlap"}),
        ("lib_6_3", [sampler(0, -1), sampler(1, -1)], set()),
        ("ps_6_0", [sampler(1, 0), sampler(0, 1)], {"Meta.DenseResIDs"}),
        ("ps_6_0", [sampler(0, 0, mode=4)], {"Advice.MeaninglessValue"}),
    ],
)
def test_bindings(profile, samplers, rules):
    assert set(findings(module(profile, samplers=samplers, code=TEXEL))) == rules


def test_a_texture_whose_symbol_has_no_element_is_a_finding():
    texture = node(0, "i32* undef", '!"t"', 0, 0, 1, 2, 0, node(0, 9))
    assert "gives no element" in findings(module(srvs=[texture]))["Meta.TextureType"]


def field(name, offset, *more):
    return node(6, f'!"{name}"', 3, offset, 7, 9, *more)


def cbuffer(members, fields, size=64, inner=None, count=1):
    annotations = node(0, "%B undef", node(size, *fields), "%S undef", inner or node(8, field("x", 0), field("y", 4)))
    return module(
        code=f"%S = type {{ float, float }}\n%M = type {{ float }}\n%B = type {{ {members} }}\n{MAIN}",
        cbuffers=[node(0, "%B* undef", '!"B"', 0, 0, count, size, None)],
        named={"dx.typeAnnotations": [annotations]},
    )


@pytest.mark.parametrize(
    ("text", "rule", "words"),
    [
        (cbuffer("[2 x %S], float", [field("s", 0), field("f", 20)]), "Sm.CBufferOffsetOverlap", "'s[].y'"),
        (cbuffer("[2 x float], float", [field("a", 0), field("f", 8)]), "Sm.CBufferOffsetOverlap", "bytes 0 to 19"),
        (
            cbuffer("%M, float", [field("m", 0, 2, node(2, 3, 2)), field("f", 36)]),
            "Sm.CBufferOffsetOverlap",
            "bytes 0 to 39",
        ),
        (cbuffer("[5 x float]", [field("a", 0)]), "Sm.CBufferElementOverflow", "ends at byte 68"),
        (
            cbuffer("%S", [field("s", 0)], inner=node(4, field("x", 0), field("y", 4))),
            "Sm.CBufferElementOverflow",
            "'s.y'",
        ),
        (cbuffer("float", [field("f", 0)], count=2), "Sm.CBufferTemplateTypeMustBeStruct", "range size of 2"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_cbuffer_layout(text, rule, words):
    assert words in findings(text)[rule]


def test_a_field_may_use_the_padding_in_an_array_of_structs():
    found = findings(cbuffer("[2 x %S], float", [field("s", 0), field("f", 8)]))
    assert not [rule for rule in found if rule.startswith("Sm.")]


IRREDUCIBLE = """define void @tangled(i1 %c) {
  br i1 %c, label %a, label %b
a:
  br i1 %c, label %b, label %out
b:
  br label %a
out:
  ret void
}
"""


def test_dxc_notices_an_irreducible_loop_only_in_the_last_function():
    assert list(findings(module("lib_6_3", code=f"{MAIN}\n{IRREDUCIBLE}"))) == ["Flow.Reducible"]
    assert list(findings(module("lib_6_3", code=IRREDUCIBLE + MAIN))) == ["Advice.IrreducibleLoop"]


@pytest.mark.parametrize(("linkage", "is_refused"), [("", True), ("internal", False)])
def test_mutual_recursion_counts_when_a_library_exports_it(linkage, is_refused):
    code = "\n".join(f"define {linkage} void @{a}() {{\n  call void @{b}()\n  ret void\n}}" for a, b in ("ab", "ba"))
    found = findings(module("lib_6_3", code=code))
    assert ("'a', 'b' call each other" in found.get("Flow.NoRecursion", "")) == is_refused


@pytest.mark.parametrize(
    ("name", "is_object"),
    [
        ("class.RWTexture2DArray<float>", True),
        ("struct.SamplerComparisonState", True),
        ("struct.RasterizerOrderedByteAddressBuffer", True),
        ("struct.RWThreadNodeInputRecord<R>", True),
        ("class.Texture2D<float>::mips_slice_type", False),
        ("struct.SamplerStateInfo", False),
        ("class.RayQuery<0>", False),
    ],
)
def test_objects_are_found_inside_a_parameter(name, is_object):
    code = f'%"{name}" = type {{ i32 }}\n%Outer = type {{ %Outer*, [2 x %"{name}"] }}\ndeclare void @f(%Outer*)'
    assert ("Decl.ResourceInFnSig" in findings(module("lib_6_3", code=code))) == is_object


def test_function_attributes_and_attachments():
    found = findings(module(code='define void @main() "fast"="yes" !note !0 {\n  ret void\n}'))
    assert '"fast"="yes"' in found["Decl.FnAttribute"]
    assert "!note" in found["Meta.Used"]


def test_the_attributes_of_a_hit_shader_must_fit_too():
    code = "%S = type { float, float }\ndefine void @main(%S* %p, %S* %a) {\n  ret void\n}"
    text = module("lib_6_3", code=code, function="void (%S*, %S*)* @main", properties=node(8, 10, 6, 8, 7, 4)[2:-1])
    assert "4 bytes for its attributes, but %S takes 8" in findings(text)["Sm.RayShaderPayloadSize"]


def test_text_is_judged_without_the_metadata_that_assembling_moves_away():
    assert "Meta.Known" not in findings(corpus.listing("valid/demo_debug_fog_ps"))
    subobjects = {"dx.subobjects": [node('!"config"', 0, 0)]}
    assert not findings(module("lib_6_3", named=subobjects))
    assert "RDAT" in findings(module(named=subobjects))["Meta.Known"]
