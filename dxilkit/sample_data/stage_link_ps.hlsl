// dxc -T ps_6_0 -E main
// Shows the texture coordinate that stage_link_vs writes.
float4 main(float2 uv : TEXCOORD0) : SV_Target { return float4(uv, 0, 1); }
