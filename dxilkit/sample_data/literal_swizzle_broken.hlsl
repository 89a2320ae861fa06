// dxc -T cs_6_0 -E main -Vd -Zi -Qembed_debug
// Each lane writes two copies of a marker.
RWByteAddressBuffer markers : register(u0);

[numthreads(8, 1, 1)]
void main(uint lane : SV_GroupIndex) {
  markers.Store2(lane * 8, asuint((123).xx));
}
