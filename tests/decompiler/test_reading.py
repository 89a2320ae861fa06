"""How the text reads."""

import re

import pytest

import dxilkit
from tests.support import corpus, runs
from tests.support.decompiling import body_of, compiled
from tests.support.dxc import needs_dxc


def text_of(name):
    return dxilkit.load(corpus.path(name)).decompile().text


@needs_dxc
def test_a_lit_pixel_shader():
    shader = compiled(
        """Texture2D albedoMap; SamplerState wrap;
        cbuffer Light { float3 toSun; float cutoff; float4 tint; };
        float4 main(float3 n : NORMAL, float2 uv : TEXCOORD) : SV_Target {
            float4 c = albedoMap.Sample(wrap, uv);
            if (c.a < cutoff) discard;
            return float4(c.rgb * saturate(dot(normalize(n), toSun)) * tint.rgb, 1);
        }"""
    )
    assert body_of(shader) == [
        "float4 albedo = albedoMap.Sample(wrap, input.texcoord);",
        "if (albedo.a < cutoff) discard;",
        "return float4(saturate(dot(normalize(input.normal), toSun)) * albedo.rgb * tint.rgb, 1.0);",
    ]


@needs_dxc
@pytest.mark.parametrize(
    "expression",
    [
        "cross(a, b)", "normalize(a)", "lerp(a, b, s)", "pow(a, b)", "clamp(a, -2.0, 0.1)", "smoothstep(a, b, c)",
        "reflect(a, b)", "mul(m, a)", "mul(a, (float3x3)wide)", "mul(wide, float4(a, 1.0)).xyz", "exp(a)", "log(a)",
        "step(a, b)", "atan2(a, b)", "fmod(a, b)", "float3(length(a), distance(b, c), dot(a, c))",
        "float(any(a > b)) * a", "select(a < b, a, c)", "a.zyx - b.xxy", "float3(i >> 3)",
        "float3(u >> 3)", "float3(isnan(a))",
        "float3(max(i, -4))", "mul(many[u.x & 7], float4(a, 1.0)).xyz",
    ],
)  # fmt: skip
def test_an_expression_comes_back_as_it_was_written(expression):
    constants = "cbuffer C { float3 a, b, c; float s; float3x3 m; float4x4 wide; int3 i; uint3 u; };"
    constants += "cbuffer D { float4x4 many[8]; };"
    shader = compiled(f"{constants} float3 main() : SV_Target {{ return {expression}; }}")
    assert body_of(shader) == [f"return {expression};"]


@needs_dxc
def test_a_load_does_not_pass_a_store_and_a_derivative_does_not_enter_a_branch():
    shader = compiled(
        """RWStructuredBuffer<float> data;
        float main(float x : X, uint i : I) : SV_Target {
            float old = data[i], slope = ddx(x);
            data[0] = 1;
            data[1] = old;
            return x > 0 ? slope : 2;
        }"""
    )
    body = "\n".join(body_of(shader))
    assert body.index("data[input.i]") < body.index("data[0] =")
    assert re.search(r"float \w+ = ddx\(input.x\);", body)


@needs_dxc
def test_arithmetic_that_may_wrap_stays_unsigned():
    constants = "cbuffer C { int i, j; };"
    wrapping = compiled(f"{constants} int main() : SV_Target {{ return max(int(uint(i) * 1001u), j); }}")
    assert body_of(wrapping) == ["return max(int(i * 1001u), j);"]
    splat = compiled("cbuffer C { int2 v; int j; }; uint2 main() : SV_Target { return uint(j) - uint2(v); }")
    assert body_of(splat) == ["return j - uint2(v);"]
    signed = compiled(f"{constants} int main() : SV_Target {{ return max(i * 1001, j); }}")
    assert body_of(signed) == ["return max(i * 1001, j);"]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("run/cs_prefix_scan", "for (uint i = 32; i != 0; i >>= 1) {"),
        ("run/cs_tile_blur", "groupshared float2 Tile[144];"),
        ("run/cs_tile_blur", "if (any(id.xy >= size)) return;"),
        ("run/cs_material_bytecode", "// Falls through."),
        ("run/cs_material_bytecode", "continue;"),
        ("run/cs_cbuffer_lights", "Light light = Lights["),
        ("run/cs_particle_update", "Particles[id.x].age += "),
        ("run/cs_bit_scan", " && "),
        ("run/cs_bit_scan", "firstbithigh(int(occupancyMask))"),
        ("run/vs_ocean_waves", "precise float"),
        ("valid/flow_hints", "[loop] "),
        ("valid/flow_hints", "[branch] if"),
        ("valid/cb_packoffset", " : packoffset(c"),
        ("valid/cb_same_stripped", "// Plain rows"),
        ("valid/flag_strip_reflect", "// The members are inferred from the loads."),
        ("valid/demo_debug_fog_ps", "float thickness = "),
        ("valid/demo_debug_fog_ps", "input.world"),
        ("valid/node_broadcasting", " : SV_DispatchGrid;"),
        ("valid/rt_hit_objects", "dx::HitObject::"),
        ("valid/vec_long_lib", "vector<float, 7> blend(vector<float, 7> a, vector<float, 7> b, float t)"),
    ],
)
def test_the_text_has(name, wanted):
    assert wanted in text_of(name)


def test_it_is_about_as_long_as_the_source():
    def tokens(text):
        return len(re.findall(r"\w+|\S", re.sub(r"//.*", "", text)))

    ratios = sorted(tokens(text_of(case)) / tokens(corpus.hlsl(case)) for case in runs.CASES)
    assert ratios[len(ratios) // 2] < 1.15
    assert ratios[-1] < 1.7


@needs_dxc
def test_components_may_come_from_functions_with_and_without_arguments():
    hlsl = "float a(float x); float b(); export float2 f(float2 v) { return float2(a(v.x) * v.x, b() * v.y); }"
    text = compiled(hlsl, "lib_6_3").decompile().text
    assert "a(" in text.rpartition("export")[2]
    assert "b()" in text.rpartition("export")[2]
