// dxc -T cs_6_0 -E main -Vd
// Scales four values by what is meant to be a constant.
const float kScale = 2.5;
RWStructuredBuffer<float> values : register(u0);
[RootSignature("UAV(u0)")]
[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex) { values[i] *= kScale; }
