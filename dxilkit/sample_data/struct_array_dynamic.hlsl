// dxc -T ps_6_0 -E main
// One member of a bone that is chosen at run time.
struct Bone { float4 turn; float3 shift; float weight; };
cbuffer Pose { Bone bones[3]; float4 bias; };
float3 main(uint k : K) : SV_Target { return bones[k].shift; }
