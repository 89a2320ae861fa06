// dxc -T ps_6_0 -E main
// The if statement of if_branch and if_flatten, without a hint.
cbuffer Light : register(b0) {
  float radius;
  float strength;
};

float main(float distance : DISTANCE) : SV_Target {
  float light = 0;
  if (distance < radius) {
    light = strength * sqrt(radius - distance);
  }
  return light;
}
