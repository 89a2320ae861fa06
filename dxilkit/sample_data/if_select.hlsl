// dxc -T ps_6_0 -E main
// The light of if_branch, computed whether or not it is needed, and then chosen.
cbuffer Light : register(b0) {
  float radius;
  float strength;
};

float main(float distance : DISTANCE) : SV_Target {
  float light = strength * sqrt(radius - distance);
  return distance < radius ? light : 0;
}
