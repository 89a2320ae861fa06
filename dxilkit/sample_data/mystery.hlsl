// dxc -T ps_6_0 -E main -Qstrip_reflect
// What a player sees when hurt: colours split and drain away, and the edges turn red.
Texture2D<float4> scene : register(t0);
SamplerState clampLinear : register(s0);

cbuffer Hurt : register(b2) {
  float2 centre;
  float fringe;
  float greyness;
  float3 edgeColour;
  float edgeStrength;
};

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float2 away = uv - centre;
  float3 colour = float3(scene.Sample(clampLinear, uv + fringe * away).r,
                         scene.Sample(clampLinear, uv).g,
                         scene.Sample(clampLinear, uv - fringe * away).b);
  float luminance = dot(colour, float3(0.2126, 0.7152, 0.0722));
  colour = lerp(colour, luminance, greyness);
  float edge = saturate(edgeStrength * dot(away, away));
  return float4(lerp(colour, edgeColour, edge), 1);
}
