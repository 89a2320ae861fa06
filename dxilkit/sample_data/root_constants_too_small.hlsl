// dxc -T cs_6_0 -E main
// Three ids in three root constants.
cbuffer Push : register(b0) { uint ids[3]; };
RWStructuredBuffer<uint> sink : register(u0);
[RootSignature("RootConstants(num32BitConstants=3, b0), UAV(u0)")]
[numthreads(1, 1, 1)]
void main() { sink[0] = ids[2]; }
