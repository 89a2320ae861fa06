"""The paths of the signature rules that the corpus has no case for."""

import pytest

from tests.support import corpus
from tests.support.metadata import element, findings, module

UINT = {"type_": "U32", "mode": "Constant"}
PLAIN = {"mode": "Undefined"}


def with_output(*elements):
    return findings(module(outputs=elements))


@pytest.mark.parametrize(
    ("inputs", "rules"),
    [
        ([element("")], {"Meta.SemanticLen"}),
        ([element("N" * 64)], set()),
        ([element("A", type_="I1")], {"Meta.IntegerInterpMode"}),
        ([element("A", type_="I8", mode="Constant")], {"Meta.SignatureCompType"}),
        ([element("A", mode=200)], {"Meta.InterpModeValid"}),
        ([element("A", 0, -1)], {"Meta.SemanticShouldBeAllocated"}),
        ([element("A", 31, rows=2)], {"Meta.SignatureOutOfRange"}),
        ([element("A", -2)], {"Meta.SignatureOutOfRange"}),
        ([element("A", 0, -2)], {"Meta.SignatureOutOfRange"}),
        ([element("A", rows=2), element("A", 2, index=1)], {"Meta.NoSemanticOverlap"}),
        ([element("A", rows=3), element("B", 2)], {"Meta.SignatureOverlap"}),
        ([element("A", rows=2), element("B", 1, 1, rows=2)], set()),
        ([element("A", **PLAIN), element("B", 0, 1)], set()),
        ([element("SV_PrimitiveID", 0, 1, **UINT), element("A", rows=2, **UINT)], {"Meta.SignatureIndexConflict"}),
        ([element("SV_PrimitiveID", **UINT), element("A", 0, 1, **UINT)], {"Meta.SignatureIllegalComponentOrder"}),
        (
            [element("SV_ViewportArrayIndex", 0, 1, **UINT), element("SV_IsFrontFace", **UINT)],
            {"Meta.SignatureIllegalComponentOrder"},
        ),
        ([element("SV_ClipDistance"), element("A", 0, 1)], {"Meta.SignatureIllegalComponentOrder"}),
        ([element("SV_ClipDistance", rows=2), element("SV_CullDistance", 2)], {"Meta.ClipCullMaxRows"}),
        ([element("SV_ClipDistance", **UINT)], {"Meta.SemanticCompType"}),
        ([element("SV_Position", columns=3)], {"Meta.SemanticCompType"}),
        ([element("SV_Position", columns=4, type_="F64")], {"Meta.SemanticCompType"}),
        ([element("SV_Position", columns=4, type_="F16")], set()),
        ([element("SV_IsFrontFace", type_="I32", mode="Constant")], set()),
        ([element("SV_IsFrontFace", type_="I1", mode="Constant")], {"Meta.SemanticCompType"}),
        ([element("SV_SampleIndex", **UINT)], {"Meta.SemanticShouldNotBeAllocated"}),
        ([element("SV_Coverage", -1, -1, **UINT)], {"Sm.Semantic"}),
        ([element("SV_Unheard", kind="Invalid")], {"Sm.Semantic"}),
        ([element("SV_Position", kind="Arbitrary")], {"Advice.SemanticName"}),
        ([element("SV_InstanceID", **UINT)], set()),
    ],
)
def test_pixel_inputs(inputs, rules):
    assert set(findings(module(inputs=inputs))) == rules


def test_one_duplicate_does_not_hide_a_later_overlap():
    found = findings(module(inputs=[element("A"), element("a", 1), element("B")]))
    assert set(found) == {"Meta.NoSemanticOverlap", "Meta.SignatureOverlap"}


@pytest.mark.parametrize(
    ("outputs", "rule"),
    [
        ([element("SV_Target", **PLAIN), element("SV_Target", index=1, **PLAIN)], "Meta.NoSemanticOverlap"),
        ([element("SV_Target", type_="F64", **PLAIN)], "Meta.SemanticCompType"),
        ([element("SV_Target", columns=5, **PLAIN)], "Meta.SignatureOutOfRange"),
        ([element("SV_Target")], "Sm.NoInterpMode"),
        ([element("SV_Depth", -1, -1, columns=2, **PLAIN)], "Meta.SemanticCompType"),
        ([element("SV_Coverage", -1, -1, type_="U16", **PLAIN)], "Meta.SemanticCompType"),
    ],
)
def test_pixel_outputs(outputs, rule):
    assert rule in with_output(*outputs)


@pytest.mark.parametrize(
    ("inputs", "is_refused"),
    [
        ([element("SV_Position", columns=4, mode="LinearNoperspective")], True),
        ([element("SV_Position", columns=4, mode="LinearNoperspectiveCentroid")], False),
        ([element("SV_Position", columns=4), element("A", 1, mode="LinearSample")], False),
        ([element("SV_Position", columns=4), element("SV_SampleIndex", -1, -1, **UINT)], False),
    ],
)
def test_conservative_depth(inputs, is_refused):
    found = findings(module(inputs=inputs, outputs=[element("SV_DepthLessEqual", -1, -1, **PLAIN)]))
    assert ("Sm.PSConsistentInterp" in found) == is_refused


@pytest.mark.parametrize(("index", "rule"), [(1, None), (2, "Meta.SemanticIndexMax")])
def test_barycentrics_index(index, rule):
    weights = element("SV_Barycentrics", -1, -1, columns=3, index=index)
    found = findings(module("ps_6_1", properties=f"i32 0, i64 {1 << 22}", inputs=[weights]))
    assert list(found) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("profile", "stream", "rules"),
    [("gs_6_0", 3, set()), ("gs_6_0", 4, {"Sm.StreamIndexRange"}), ("lib_6_3", 1, {"Sm.StreamIndexRange"})],
)
def test_each_stream_has_rows_and_names_of_its_own(profile, stream, rules):
    state = f"{'i32 8, i32 2, ' if 'lib' in profile else ''}i32 1, !{{i32 1, i32 1, i32 15, i32 1, i32 1}}"
    outputs = [element("A"), element("B" if rules else "A", 1 if rules else 0, stream=stream)]
    assert set(findings(module(profile, properties=state, outputs=outputs))) == rules


@pytest.mark.parametrize(("row", "rows", "is_refused"), [(0, 3, False), (1, 2, False), (2, 2, True)])
@pytest.mark.parametrize("factor_first", [True, False])
def test_an_array_stays_within_the_rows_of_a_tessellation_factor(row, rows, is_refused, factor_first):
    constants = [element("A", row, rows=rows, **PLAIN), element("SV_TessFactor", 0, 3, rows=3, **PLAIN)]
    constants = constants[::-1] if factor_first else constants
    found = findings(module("ds_6_0", properties="i32 2, !{i32 2, i32 3}", constants=constants))
    assert list(found) == (["Meta.SignatureIndexConflict"] if is_refused else [])


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("i32 0, i32 1, i32 3, float", "i32 7, i32 1, i32 3, float", "Sm.ValidDomain"),
        ("i32 0, i32 1, i32 3, float", "i32 3, i32 1, i32 2, float", "Sm.TriOutputPrimitiveMismatch"),
        ("i32 0, i32 1, i32 3, float", "i32 1, i32 1, i32 2, float", "Sm.InsideTessFactorSizeMatchDomain"),
        ("i32 0, i32 1, i32 3, float", "i32 2, i32 1, i32 5, float", "Meta.TessellatorOutputPrimitive"),
        ("i32 0, i32 1, i32 3, float", "i32 2, i32 1, i32 6, float", "Advice.MeaninglessValue"),
        ("i32 3, i32 3, i32 0,", "i32 3, i32 0, i32 2,", "Sm.OutputControlPointCountRange"),
        ("6.400000e+01", "5.000000e-01", "Meta.MaxTessFactor"),
        ("6.400000e+01", "0x7FF8000000000000", "Advice.MeaninglessValue"),
        ("i8 25, !13, i8 0", "i8 25, !13, i8 2", "Sm.NoInterpMode"),
    ],
)
def test_hull_settings(old, new, rule):
    assert rule in findings(corpus.edited("rules/SmValidDomain-a", (old, new)))
