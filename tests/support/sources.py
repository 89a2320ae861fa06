"""A debug module whose code comes from two included files, and none of it from the main one."""

from tests.support.ir_samples import with_functions

_FUNCTION = """
define float @lit(float %x) {
  br label %body
body:
  call void @llvm.dbg.value(metadata float %x, i64 0, metadata !120, metadata !121), !dbg !130
  %a = fmul fast float %x, %x, !dbg !131
  %b = fadd fast float %a, %x, !dbg !132
  %c = fsub fast float %b, %a, !dbg !133
  ret float %c, !dbg !133
}
declare void @llvm.dbg.value(metadata, i64, metadata, metadata)
"""
_METADATA = r"""
!dx.source.contents = !{!100, !101, !102}
!100 = !{!"main.hlsl", !"#include \22light.hlsl\22\0A"}
!101 = !{!"maths.hlsli", !"float square(float x) {\0A  return x * x;\0A}\0A"}
!102 = !{!"light.hlsl", !"float lit(float x) {\0A  float b = square(x) + x;\0A  return b - square(x);\0A}\0A"}
!110 = !DIFile(filename: "maths.hlsli", directory: "")
!111 = !DIFile(filename: "light.hlsl", directory: "")
!112 = !DISubprogram(name: "square", scope: !110, file: !110, line: 1)
!113 = !DISubprogram(name: "lit", scope: !111, file: !111, line: 1)
!120 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "x", arg: 1, scope: !112, file: !110, line: 1)
!121 = !DIExpression()
!130 = !DILocation(line: 1, column: 20, scope: !112)
!131 = !DILocation(line: 2, column: 12, scope: !112)
!132 = !DILocation(line: 2, column: 23, scope: !113)
!133 = !DILocation(line: 3, column: 12, scope: !113)
"""


def three_files():
    return with_functions(_FUNCTION) + _METADATA
