// dxc -T ps_6_0 -E main
// Two cbuffers without registers, of which one is read.
cbuffer Debugging { float4 overlay; };
cbuffer Frame { float4 clearColour; };
float4 main() : SV_Target { return clearColour; }
