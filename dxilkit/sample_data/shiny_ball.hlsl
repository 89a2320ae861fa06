// dxc -T ps_6_0 -E main -Zi -Qembed_debug
// A ball with a highlight, lit from one direction.
cbuffer Scene : register(b0) {
  float3 toLight;
  float gloss;
  float3 paint;
};

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float2 p = 2.2 * uv - 1.1;
  float depthSquared = 1 - dot(p, p);
  if (depthSquared <= 0)
    return float4(0.1, 0.12, 0.16, 1);

  float3 normal = float3(p, sqrt(depthSquared));
  float diffuse = saturate(dot(normal, toLight));
  float3 halfway = normalize(toLight + float3(0, 0, 1));
  float facing = dot(normal, halfway);
  float shine = pow(facing, gloss);
  return float4(paint * (0.2 + diffuse) + 0.6 * shine, 1);
}
