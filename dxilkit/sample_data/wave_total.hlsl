// dxc -T cs_6_0 -E main
// Adds up 128 values, with one atomic for each 32 threads.
StructuredBuffer<uint> values : register(t0);
RWStructuredBuffer<uint> total : register(u0);

[numthreads(128, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint sum = WaveActiveSum(values[id]);
  if (id % 32 == 0)
    InterlockedAdd(total[0], sum);
}
