// dxc -T ps_6_0 -E main
// One if statement with a hint. if_branch and if_flatten differ only in the hint.
cbuffer Light : register(b0) {
  float radius;
  float strength;
};

float main(float distance : DISTANCE) : SV_Target {
  float light = 0;
  [flatten] if (distance < radius) {
    light = strength * sqrt(radius - distance);
  }
  return light;
}
