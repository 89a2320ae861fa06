"""Finding structured buffers and payloads in source."""

import pickle

import pytest

import dxilkit

TYPES = "struct P { float3 a; float b; float c; }; struct Q { uint2 d; }; namespace fx { struct R { float e; }; }\n"


def found(source):
    return [tuple(row) for row in dxilkit.layout(TYPES + source).buffers[["name", "kind", "size"]].values.tolist()]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("StructuredBuffer<P> a, b;", [("a", "StructuredBuffer", 20), ("b", "StructuredBuffer", 20)]),
        ("typedef RWStructuredBuffer<vector<float, 3>> V; globallycoherent V v;", [("v", "RWStructuredBuffer", 12)]),
        ("namespace fx { AppendStructuredBuffer<R> r; }", [("fx::r", "AppendStructuredBuffer", 4)]),
        ("struct Set { StructuredBuffer<Q> q; }; Set set;", [("set.q", "StructuredBuffer", 8)]),
        ("template<typename T> struct Of { StructuredBuffer<T> b; }; Of<Q> q;", [("q.b", "StructuredBuffer", 8)]),
        ("StructuredBuffer<Q> q; static StructuredBuffer<Q> same = q;", [("q", "StructuredBuffer", 8)]),
        ("ByteAddressBuffer raw; Buffer<float4> typed; void f(StructuredBuffer<P> p) {}", []),
    ],
)
def test_global_buffers(source, expected):
    assert found(source) == expected


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("static StructuredBuffer<P> all = ResourceDescriptorHeap[0];", "all"),
        ("void f(uint i) { const StructuredBuffer<P> p = ResourceDescriptorHeap[i]; }", "p"),
        (
            "void f(uint i) { StructuredBuffer<P> p; if (i) return; else p = ResourceDescriptorHeap[2]; }",
            "p",
        ),
        ("StructuredBuffer<P> table() { return ResourceDescriptorHeap[4]; }", "table"),
        ("struct Scene { uint i; StructuredBuffer<P> table() { return ResourceDescriptorHeap[i]; } };", "table"),
        ("float f() { return ((StructuredBuffer<P>)ResourceDescriptorHeap[4])[0].b; }", "StructuredBuffer<P>"),
        (
            "using Ps = StructuredBuffer<P>; void f() { "
            "Texture2D t = ResourceDescriptorHeap[0]; Ps p = ResourceDescriptorHeap[1]; }",
            "p",
        ),
    ],
)
def test_heap_buffers(source, name):
    assert found(source) == [(name, "StructuredBuffer", 20)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '[shader("closesthit")] void f(inout P p : SV_RayPayload, in Q q) {}',
            [("P", "ray payload", 20), ("Q", "hit attributes", 8)],
        ),
        ('[shader("callable")] void f(inout fx::R r) {}', [("fx::R", "callable parameter", 4)]),
        ("void f() { Q q; P p = (P)0; TraceRay(scene, 0, 1, 0, 1, 0, ray(1, 2), p); }", [("P", "ray payload", 20)]),
        ("void f() { Q q; ReportHit(1, 0, q); }", [("Q", "hit attributes", 8)]),
        ("groupshared P p; void f() { DispatchMesh(1, 1, 1, p); }", [("P", "mesh payload", 20)]),
        ("void f(uint i : SV_GroupID, in payload Q q) {}", [("Q", "mesh payload", 8)]),
        ("struct [raypayload] L { float t : read(caller) : write(miss); };", [("L", "ray payload", 4)]),
        (
            "void f(DispatchNodeInputRecord<P> a, [MaxRecords(2)] NodeOutput<Q> b) {}",
            [("P", "node record", 20), ("Q", "node record", 8)],
        ),
        ("void f(dx::HitObject hit) { Q q; hit.GetAttributes(q); }", [("Q", "hit attributes", 8)]),
        (
            "struct G { P p[2]; }; groupshared G g[2]; void f() { DispatchMesh(a < b, 1, 1, g[i].p[1]); }",
            [("P", "mesh payload", 20)],
        ),
        (
            "void f() { Q all[2]; if (i < 2 && x > all[0].d.x) CallShader(0, all[1]); }",
            [("Q", "callable parameter", 8)],
        ),
        ("void f(Q q) { material.Invoke(q); }", []),
        ("void helper(inout P payload, Q q) {}", []),
    ],
)
def test_payloads(source, expected):
    assert found(source) == expected


@pytest.mark.parametrize(("args", "expected"), [([], "float3x2"), (["-Zpr"], "row_major float3x2")])
@pytest.mark.parametrize("modifier", ["row_major", "column_major"])
def test_an_element_that_is_a_matrix_goes_by_the_command_line_as_in_dxc(modifier, args, expected):
    assert dxilkit.layout(f"StructuredBuffer<{modifier} float3x2> b;", args).buffers["type"][0] == expected


def test_bindings():
    table = dxilkit.layout(
        "StructuredBuffer<float> a[] : register(t2, space1); RWStructuredBuffer<int> b[2][3];"
    ).buffers
    assert table[["register", "space", "count"]].fillna(-1).values.tolist() == [[2, 1, -1], [-1, -1, 6]]


def test_an_unreadable_element_is_an_error_that_spares_the_cbuffers():
    declared = dxilkit.layout("cbuffer C { float a; };\nStructuredBuffer<Missing> m;")
    assert declared.cbuffer().size == 4
    assert "'Missing' is not declared" in repr(declared)
    with pytest.raises(dxilkit.DxilError, match=r"line 2.*'Missing' is not declared"):
        declared.buffer("m")


def test_a_type_from_inside_a_function_is_left_out_with_a_warning():
    with pytest.warns(dxilkit.DxilWarning, match="line 2.*'L' is not declared"):
        assert found("void f() { struct L { float a; }; StructuredBuffer<L> l = ResourceDescriptorHeap[0]; }") == []


def test_a_layout_pickles_before_its_elements_are_read():
    declared = pickle.loads(pickle.dumps(dxilkit.layout(TYPES + "StructuredBuffer<P> p;")))
    assert declared.buffer().size == 20


def test_constant_buffers_from_the_heap_are_laid_out_in_rows():
    declared = dxilkit.layout("""
        struct View { float near; float4 tint; };
        typedef ConstantBuffer<View> Handle;
        cbuffer view { uint slot; };
        static ConstantBuffer<View> first = ResourceDescriptorHeap[0];
        ConstantBuffer<View> fetch() { return ResourceDescriptorHeap[1]; }
        float4 main() : SV_Target {
            Handle view = ResourceDescriptorHeap[slot];
            Texture2D image = ResourceDescriptorHeap[2];
            return view.tint;
        }
    """)
    assert list(declared.cbuffers["name"]) == ["view", "first", "fetch", "view #2"] and declared.buffers.empty
    assert list(declared.cbuffer("fetch").fields["offset"]) == [0, 16]
    assert list(declared.cbuffer().fields["path"]) == ["slot"]
    assert "struct View" in declared.cbuffer("fetch").repack().to_hlsl()
