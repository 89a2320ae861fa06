// dxc -T cs_6_0 -E main
// Adds each value of a list to the next, by way of groupshared memory.
cbuffer List : register(b0) { uint count; };
StructuredBuffer<uint> values : register(t0);
RWStructuredBuffer<uint> sums : register(u0);

groupshared uint tile[64];

[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
  tile[id] = 0;
  if (id < count) {
    tile[id] = values[id];
    GroupMemoryBarrierWithGroupSync();
  }
  sums[id] = tile[id] + tile[(id + 1) % 64];
}
