// dxc -T ps_6_0 -E main -Od -Zi -Qembed_debug
// A sum of waves. loop_od and loop_o3 differ only in the optimisation level.
cbuffer Waves : register(b0) {
  uint octaves;
};

float wave(float x, float frequency) {
  return sin(x * frequency) / frequency;
}

float main(float x : POSITION) : SV_Target {
  float total = 0;
  float frequency = 1;
  for (uint i = 0; i < octaves; ++i) {
    total += wave(x, frequency);
    frequency *= 2;
  }
  return total / 4;
}
