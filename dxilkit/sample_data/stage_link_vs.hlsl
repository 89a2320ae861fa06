// dxc -T vs_6_0 -E main
// Writes a position and a texture coordinate for stage_link_ps.
void main(float2 p : POSITION, out float4 clip : SV_Position, out float2 uv : TEXCOORD0) { clip = float4(p, 0, 1); uv = p * 0.5 + 0.5; }
