// dxc -T ps_6_0 -E main
// A decal pass that carries its root signature.
#define ROOT "RootConstants(num32BitConstants=2, b0)," \
             "CBV(b1)," \
             "DescriptorTable(SRV(t0), SRV(t0, space=1, numDescriptors=8)," \
             "                visibility=SHADER_VISIBILITY_PIXEL)," \
             "StaticSampler(s0, filter=FILTER_MIN_MAG_MIP_LINEAR)"

cbuffer Draw : register(b0) { uint decal; float opacity; };
cbuffer Material : register(b1) { float4 tint; };
Texture2D<float4> albedo : register(t0);
Texture2D<float4> decals[8] : register(t0, space1);
SamplerState trilinear : register(s0);

[RootSignature(ROOT)]
float4 main(float4 position : SV_Position, float2 uv : TEXCOORD0) : SV_Target {
  float4 base = albedo.Sample(trilinear, uv) * tint;
  float4 top = decals[decal].Sample(trilinear, uv);
  return lerp(base, top, top.a * opacity);
}
