// dxc -T ps_6_0 -E main
// Two members that packoffset puts in the same bytes. DXC 1.6 compiles this, and 1.9 does not.
cbuffer Style { float4 fill : packoffset(c0); float edge : packoffset(c0.w); };
float4 main() : SV_Target { return fill * edge; }
