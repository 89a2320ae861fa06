// dxc -T cs_6_6 -E main -enable-lifetime-markers
// A local array whose lifetime is one turn of the outer loop.
// The bitcode was then edited to have the reported fault.
cbuffer Palette { float3 swatch[3]; uint passes; };
RWStructuredBuffer<float> shade;
[numthreads(8, 1, 1)]
void main(uint lane : SV_GroupIndex) {
  float total = 0;
  [loop] for (uint p = 0; p < passes; ++p) {
    float scratch[3];
    [loop] for (uint k = 0; k < 3; ++k) scratch[k] = swatch[k].g + p;
    total += scratch[(lane + p) % 3];
  }
  shade[lane] = total;
}
