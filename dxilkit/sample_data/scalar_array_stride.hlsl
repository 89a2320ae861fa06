// dxc -T ps_6_0 -E main
// Eight filter taps in an array of floats.
cbuffer Blur { float4 tint; float taps[8]; float radius; };
float4 main(uint n : TAP) : SV_Target { return tint * taps[n & 7] * radius; }
