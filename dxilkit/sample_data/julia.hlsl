// dxc -T ps_6_0 -E main
// A Julia set: the smallest loop that draws a picture.
float3 main(float2 uv : TEXCOORD0) : SV_Target {
  float2 z = 3.2 * uv - 1.6;
  float glow = 0;
  do {
    z = float2(z.x * z.x - z.y * z.y - 0.8, 2 * z.x * z.y + 0.156);
    glow += 1.0 / 128;
  } while (dot(z, z) < 4 && glow < 1);
  return float3(2 * glow, glow, 0.2);
}
