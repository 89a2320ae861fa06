// dxc -T cs_6_0 -E main
// Each lane scales the master level by its own gain.
// The code was then edited to have the reported fault.
cbuffer Mixer { float master; float gain[6]; };
RWStructuredBuffer<float> level;
[numthreads(6, 1, 1)]
void main(uint lane : SV_GroupIndex) { level[lane] = master * gain[lane]; }
