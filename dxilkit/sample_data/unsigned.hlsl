// dxc -T cs_6_0 -E main -Vd
// A counter, compiled without validation.
RWByteAddressBuffer counter;
[numthreads(1, 1, 1)]
void main() { counter.InterlockedAdd(0, 1); }
