// dxc -T ps_6_0 -E main -Qstrip_reflect
// Fog, compiled as a game would ship it: without reflection.
cbuffer Fog : register(b3) { float3 colour; float density; float4 spare; int steps; };
float4 main() : SV_Target { return float4(colour * steps, density); }
