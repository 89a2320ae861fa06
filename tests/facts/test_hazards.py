"""The advice that needs facts about values: each fault beside the correct shaders that look most like it."""

import pytest

import dxilkit
from dxilkit.validation.catalogue import all_rules
from tests.support import corpus, dxc
from tests.support.tables import rows

RULES = [rule for rule in all_rules().values() if rule.example]
HEAD = """
RWStructuredBuffer<float> data; StructuredBuffer<uint> keys;
Texture2D<float4> maps[] : register(t0, space1); Texture2D<float4> map; SamplerState wrap;
cbuffer Job { uint count; uint first; float gain; };
groupshared float tile[64]; groupshared uint total; groupshared uint bins[64];
#define SYNC GroupMemoryBarrierWithGroupSync()
"""
COMPUTE = """[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex, uint group : SV_GroupID) { BODY }"""
PIXEL = """float4 main(float4 at : SV_Position, float2 uv : UV, float3 n : N, float3 v : V, nointerpolation uint k : K)
    : SV_Target { float4 c = 0; BODY return c; }"""
READ_BACK = "SYNC; data[id] = tile[63 - lane];"
FILLED = "tile[lane] = data[id]; SYNC;"
TABLE = "float t[8]; for (uint j = 0; j < 8; j++) t[j] = uv.x * j;"
WAVE_SUMS = "float s = WaveActiveSum(data[id]); if (WaveIsFirstLane()) tile[lane / WaveGetLaneCount()] = s;"
UNIT = "float d = dot(normalize(n), normalize(v));"

# By rule and stage: the bodies that it fires on, and those that it must leave alone.
CASES = {
    ("NonUniformIndex", "ps"): (
        [
            "c = maps[keys[k]].Load(0);",
            "uint i = 0; [loop] while (data[i] < uv.x) i++; c = maps[i].Load(0);",
            "uint pair[2] = {k, first}; c = maps[pair[count]].Load(0);",
            "[branch] if (WaveActiveAnyTrue(k > 0)) c = maps[k].Load(0);",
        ],
        [
            "[loop] for (uint i = 0; i < k; i++) c += maps[i].Load(0);",
            "[loop] for (;;) { uint one = WaveReadLaneFirst(k); if (one == k) {"
            "c = WaveActiveSum(maps[k].Load(0)); break; } }",
            "[branch] if (WaveActiveAllEqual(k)) c = maps[k].Load(0);",
            "[branch] if (k == first) c = maps[k].Load(0);",
            "uint i = 1; [branch] if (count) { [branch] if (k) return 0; i = keys[0]; } c = maps[i].Load(0);",
            "c = maps[WaveActiveMax(k)].Load(0);",
        ],
    ),
    ("NonUniformIndex", "cs"): (
        ["data[id] = maps[lane].Load(0).x;", "uint i; InterlockedAdd(total, 1, i); data[id] = maps[i].Load(0).x;"],
        [
            "data[id] = maps[keys[group]].Load(0).x + maps[id / 64].Load(0).x;",
            "data[id] = maps[lane / WaveGetLaneCount()].Load(0).x;",
        ],
    ),
    ("DivergentBarrier", "cs"): (
        [
            "for (uint i = lane; i < count; i += 64) { tile[lane] = data[i]; SYNC; }",
            "for (uint i = lane; i < 100; i += 64) { tile[lane] = data[i]; SYNC; }",
            "for (uint s = 32; s > 0; s /= 2) if (lane < s) { tile[lane] += 1; SYNC; }",
            "for (uint i = 0; i < count; i++) { SYNC; if (data[id + i] > 0) break; }",
            "if (id >= 1000) return; SYNC;",
        ],
        [
            "[loop] for (uint i = lane; i < 256; i += 64) { tile[lane] = data[i]; SYNC; }",
            "if (id >= 1024) return; if (lane < 64) SYNC;",
            "if (data[group] > 0) SYNC; if (lane < count) GroupMemoryBarrier();",
            "for (uint i = 0; i < keys[id]; i++) data[id] += 1; SYNC;",
            "bool b; if (WaveGetLaneCount() == 64) b = WaveActiveAnyTrue(data[id] > 0); else b = total; if (b) SYNC;",
        ],
    ),
    ("DivergentDerivative", "ps"): (
        [
            "if (uv.x < gain) return 0; c = map.Sample(wrap, map.Load(int3(at.xy, 0)).xy);",
            "float z = map.Load(int3(at.xy, 0)).x; [branch] if (z > gain) c = ddx(z);",
            "[loop] for (uint i = 0; i < uv.y * 8; i++) c += map.SampleBias(wrap, uv + i * gain, 1);",
        ],
        [
            "[branch] if (uv.x > gain) c = map.Sample(wrap, uv);",
            "float2 moved = map.Load(int3(at.xy, 0)).xy; [branch] if (moved.x > moved.y) c = map.Sample(wrap, moved);",
            "[branch] if (k) c = map.Sample(wrap, map.Load(int3(at.xy, 0)).xy);",
            "[branch] if (WaveActiveAnyTrue(uv.x > gain)) c = map.Sample(wrap, map.Load(int3(at.xy, 0)).xy);",
            "[loop] for (uint i = 0; i < keys[(uint)at.x / 16]; i++) c += map.Sample(wrap, uv + i * gain);",
            "[loop] while (data[uv.x] > 0) uv += gain; c = map.Sample(wrap, uv * 2);",
        ],
    ),
    ("MissingBarrier", "cs"): (
        [
            "tile[lane] = data[id]; GroupMemoryBarrier(); data[id] = tile[lane ^ 1];",
            f"{FILLED} [loop] for (uint s = 32; s; s /= 2) if (lane < s) tile[lane] += tile[lane + s];",
            f"{FILLED} for (uint s = 1; s < 64; s *= 2) {{ if (lane >= s) tile[lane] += tile[lane - s]; SYNC; }}",
            f"for (uint i = 0; i < count; i++) {{ {FILLED} data[id + i] += tile[63 - lane]; }}",
            "bins[lane] = 0; InterlockedAdd(bins[keys[id] & 63], 1); SYNC; data[id] = bins[lane];",
            "if (lane == 0) total = 0; SYNC; InterlockedAdd(total, 1); if (lane == 0) data[group] = total;",
            "if (id < count) tile[lane] = data[id]; for (uint i = 0; i < count; i++) data[id] += tile[i];",
            f"{WAVE_SUMS} if (lane == 0) data[group] = tile[0] + tile[1];",
            "tile[lane] = data[id]; DeviceMemoryBarrierWithGroupSync(); data[id] = tile[63 - lane];",
            "if (lane == 0) total = 0; SYNC; total += keys[id]; SYNC; data[id] = total;",
        ],
        [
            f"{FILLED} [loop] for (uint s = 32; s; s /= 2) {{ SYNC; if (lane < s) tile[lane] += tile[lane + s]; }}"
            "if (lane == 0) data[group] = tile[0];",
            f"{FILLED} for (uint s = 1; s < 64; s *= 2) {{ float x = lane >= s ? tile[lane - s] : 0; SYNC;"
            "tile[lane] += x; SYNC; }",
            f"{FILLED} [loop] for (uint s = 1; s < 64; s *= 2) {{ if (lane % (2 * s) == 0)"
            "tile[lane] += tile[lane + s]; SYNC; }",
            f"{FILLED} if (count) data[id] = tile[63 - lane]; else tile[lane] = 0; {READ_BACK}",
            f"{WAVE_SUMS} SYNC; if (lane == 0) data[group] = tile[0] + tile[1];",
            f"{FILLED} float x = QuadReadAcrossX(tile[lane]); if (lane % 4 == 0) tile[lane + 1] = x; {READ_BACK}",
            f"{FILLED} if (lane == keys[0]) total += 1; SYNC; data[id] = total;",
            "tile[lane] = data[id]; for (uint i = 0; i < count; i++) SYNC; data[id] = tile[63 - lane];",
            f"{FILLED} if (lane < 32 && data[id] > 0) tile[lane + 32] = tile[lane]; {READ_BACK}",
            "if (lane == 0) for (uint i = 0; i < 63; i++) tile[i + 1] = tile[i] + data[i];" + READ_BACK,
        ],
    ),
    ("UndefinedValue", "ps"): (
        [
            "float x; [branch] if (uv.x > gain) x = data[k]; c = x * uv.x;",
            "uint m; switch (k) { case 0: m = keys[0]; break; case 1: m = keys[7]; } [branch] if (m) c = map.Load(0);",
            "float x; [branch] if (count) x = map.Load(0).x; data[k] = x;",
        ],
        [
            "float x; bool is_set = false; [branch] if (uv.x > gain) { x = data[k]; is_set = x > 0; }"
            "data[0] = 1; [branch] if (is_set) c = map.Load(x);",
            "float x; [branch] if (count > 1) x = data[k]; data[0] = 1; c = count > 2 ? x : 0;",
            "float last; [loop] for (uint i = 0; i < count; i++) { if (i > 0) c += last; last = data[i]; }",
            "float x; [branch] if (uv.x > gain) x = data[k]; else discard; c = x;",
        ],
    ),
    ("IndexOutOfRange", "cs"): (
        [
            f"{FILLED} data[id] = tile[lane - 1];",
            f"{FILLED} [loop] for (uint i = 0; i <= 64; i++) data[id] += tile[i];",
            f"{FILLED} [loop] for (uint s = 64; s; s /= 2) if (lane < s) data[id] += tile[lane + s];",
            f"{FILLED} data[id] = tile[lane + (count > 0)];",
            f"{FILLED} for (uint i = 0; i < 65; i++) {{ if (data[i] > 0) break; data[id] += tile[i]; }}",
            f"if (id < count) tile[lane * 2] = 1; {READ_BACK}",
        ],
        [
            f"{FILLED} if (lane < count) data[id] = tile[lane + 8];",
            f"{FILLED} data[id] = lane < 63 ? tile[lane + 1] : 0;",
            f"{FILLED} [loop] for (uint s = 1; s < 32; s *= 2) if (lane < 32)"
            "data[id] += tile[2 * lane - (lane & (s - 1))];",
            f"{FILLED} [loop] for (uint i = 0; i < 99; i++) {{ if (i >= count) break; data[id] += tile[i]; }}",
            f"{FILLED} [branch] if (lane == 0 || lane == 5) data[id] = tile[lane + 40];",
            f"{FILLED} [loop] for (uint i = 0; i < min(count, 100); i++) data[id] += tile[i];",
        ],
    ),
    ("IndexOutOfRange", "ps"): (
        [
            f"{TABLE} c = t[min(k, 8)];",
            f"{TABLE} c = t[k % 9];",
            f"{TABLE} [branch] if (k >= 8) c = t[k];",
            f"{TABLE} [branch] if (k <= 8) c = t[k];",
            f"{TABLE} c = t[(uint)(saturate(uv.y) * 8)];",
            "static const float w[3] = {1, 2, 5}; [loop] for (int i = -1; i <= 1; i++) c += w[i] * data[i + k];",
        ],
        [
            f"{TABLE} c = t[k] + t[k >> 4] + t[(uint)(frac(uv.y) * 8)];",
            "static const float w[6] = {1, 2, 5, 7, 9, 3}; c = w[k & 7];",
            f"{TABLE} uint i = k % 12; [branch] if (i < count) c = t[i];",
        ],
    ),
    ("PossibleNaN", "ps"): (
        [
            f"{UNIT} c = acos(d);",
            "c = sqrt(sin(uv.x));",
            "c = sqrt(-abs(uv.x) - 1);",
            "float2 t = saturate(uv) * 2 - 1; c = sqrt(1 - t.x * t.x - t.y * t.y);",
            "c = log(saturate(uv.x) - 0.5) + asin(frac(uv.y) * 2);",
        ],
        [
            f"{UNIT} c = acos(clamp(d, -1, 1)) + pow(d * 0.5 + 0.5, gain) + pow(1 - saturate(d), gain) + sqrt(uv.x);",
            f"{UNIT} c = d > 0 ? pow(d, gain) : 0;",
            f"{UNIT} [branch] if (d > 0) c = pow(d, gain);",
            "float s = saturate(uv.x); c = sqrt(s - s * s) + pow(1 - smoothstep(0, 1, uv.y), gain);",
            "float3 u = normalize(n); c = sqrt(1.01 - u.x * u.x - u.y * u.y) + saturate(sqrt(sin(uv.x)));",
        ],
    ),
}


def advice(source, *arguments):
    report = dxilkit.validate(dxc.compile_hlsl(source, *arguments))
    assert "Dxilkit.CheckFailed" not in set(report.findings["rule"])
    return set(report.findings["rule"])


def bodies():
    for (rule, stage), (faulty, correct) in CASES.items():
        for fires, group in ((True, faulty), (False, correct)):
            for number, body in enumerate(group):
                yield pytest.param(rule, stage, body, fires, id=f"{rule}-{stage}-{'bad' if fires else 'good'}{number}")


@dxc.needs_dxc
@pytest.mark.parametrize(("rule", "stage", "body", "fires"), list(bodies()))
def test_fault_or_twin(rule, stage, body, fires):
    source = HEAD + {"cs": COMPUTE, "ps": PIXEL}[stage].replace("BODY", body)
    assert (f"Advice.{rule}" in advice(source, "-T", f"{stage}_6_0")) == fires


@dxc.needs_dxc
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_the_examples_are_what_they_claim(rule):
    profile, shared, bad, good = rule.example
    assert advice(f"{shared}\n{bad}", "-T", profile) - {"Advice.Digest"} == {rule.id}
    assert advice(f"{shared}\n{good}", "-T", profile) - {"Advice.Digest"} == set()


def test_explain_shows_both_examples():
    explanation = dxilkit.explain("NonUniformIndex")
    assert len(RULES) == 7
    assert "maps[material + 1]" in repr(explanation)
    assert "maps[NonUniformResourceIndex(material + 1)]" in repr(explanation)
    assert explanation._html().count("<pre") == 2


@dxc.needs_dxc
def test_a_library_is_followed_through_calls():
    source = f"""{HEAD}
        struct Hit {{ float4 colour; }};
        [noinline] uint twice(uint x) {{ return keys[x] * 2; }}
        [shader("closesthit")] void marked(inout Hit hit, BuiltInTriangleIntersectionAttributes a) {{
            hit.colour = maps[NonUniformResourceIndex(twice(InstanceID()))].Load(0) + maps[twice(first)].Load(0);
        }}
        [shader("closesthit")] void unmarked(inout Hit hit, BuiltInTriangleIntersectionAttributes a) {{
            hit.colour = maps[twice(InstanceID())].Load(0);
        }}
        export float4 fetch(uint unknown) {{ return maps[unknown].Load(0); }}"""
    findings = dxilkit.validate(dxc.compile_hlsl(source, "-T", "lib_6_3")).findings
    [(function, message)] = rows(findings.query("rule == 'Advice.NonUniformIndex'"), "function", "message")
    assert "unmarked" in function
    assert "InstanceID" in message


@pytest.mark.parametrize("name", corpus.names("hazards/*") + corpus.names("run/*"))
def test_corpus(name):
    want = corpus.answers(name)
    found = rows(dxilkit.load(corpus.path(name)).validate().findings, "rule", "source_line")
    assert not {rule for rule, _ in found} & set(want.get("quiet", ()))
    if hazard := want.get("hazard"):
        lines = {line for rule, line in found if rule == hazard["rule"]}
        assert lines & set(hazard["lines"] or lines)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nonuniform_through_phi", ["maps", "is chosen by the branch", "(line 7)", "TEXCOORD.x"]),
        ("nonuniform_lost", ["MATERIAL", "does not carry it through arithmetic"]),
        ("shared_no_barrier", ["thread 0 writes byte 0 of 'strip' (line 7)", "thread 255 reads"]),
        ("index_past_end", ["'bucket' has 8 elements", "is 8 in thread 7"]),
        ("nan_domain", ["`pow`", "can be -1", "dot product of unit vectors"]),
    ],
)
def test_the_finding_names_the_cause(name, words):
    [(message, hint)] = rows(dxilkit.load(corpus.path(f"hazards/{name}")).validate().findings, "message", "hint")
    assert [each for each in words if each not in f"{message} {hint}"] == []
