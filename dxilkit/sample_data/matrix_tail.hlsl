// dxc -T ps_6_0 -E main
// A colour matrix, and a float after it.
cbuffer Grade { float3x3 basis; float exposure; };
float3 main(float3 rgb : COLOR) : SV_Target { return mul(basis, rgb) * exposure; }
