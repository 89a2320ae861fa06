; ModuleID = 'example.hlsl'
source_filename = "example.hlsl"
target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
target triple = "dxilv1.6-unknown-shadermodel6.6-compute"

%"class.hlsl::RWBuffer" = type { target("dx.TypedBuffer", <4 x float>, 1, 0, 0) }
%__cblayout_CB = type <{ float, target("dx.Padding", 12), <2 x i32> }>
%0 = type { i32 }

$_ZN4hlsl8RWBufferIDv4_fEC2Ev = comdat any

@_ZL3Out = internal global %"class.hlsl::RWBuffer" poison, align 4, !dbg !0
@CB.cb = local_unnamed_addr global target("dx.CBuffer", target("dx.Layout", %__cblayout_CB, 24, 0, 16)) poison
@gain = external hidden local_unnamed_addr addrspace(2) global float, align 4
@.str = private unnamed_addr constant [4 x i8] c"Out\00", align 1
@shared = hidden addrspace(3) global [64 x float] undef, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @main, ptr null }]
@al = alias i32, ptr @.str
@al2 = internal alias i8, getelementptr inbounds (i8, ptr @.str, i32 1)

; Function Attrs: alwaysinline convergent
define linkonce_odr hidden void @_ZN4hlsl8RWBufferIDv4_fEC2Ev(ptr dead_on_unwind noalias writable sret(%0) align 4 captures(none) initializes((0, 4), (8, 12)) %agg.result, ptr noundef nonnull align 4 dereferenceable(4) %0, float noundef nofpclass(nan inf) %x) unnamed_addr #0 comdat align 2 !dbg !10 {
  %2 = call token @llvm.experimental.convergence.entry()
  %a = alloca <4 x float>, align 16, !DIAssignID !14
    #dbg_declare(ptr %a, !12, !DIExpression(DW_OP_deref, DW_OP_LLVM_fragment, 0, 32), !13)
    #dbg_value(!DIArgList(float %x, float %later), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_plus, DW_OP_stack_value), !13)
  %later = fneg reassoc nnan ninf nsz arcp afn float %x, !dbg !13
  %v = fmul reassoc nnan ninf nsz arcp afn <4 x float> splat (float 2.000000e+00), <float 1.0, float poison, float 0x3FB99999A0000000, float 0.0>
  %id = tail call noundef range(i32 0, 1024) i32 @llvm.dx.thread.id(i32 0) #1 [ "convergencectrl"(token %2) ]
  %z = zext nneg i32 %id to i64
  %g = getelementptr inbounds nuw [64 x float], ptr addrspace(3) @shared, i32 0, i32 %id
  %l = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @shared, i32 4), align 4, !tbaa !15
  %o = or disjoint i32 %id, 1
  %c = icmp samesign ult i32 %o, 4
  %s = select reassoc nsz i1 %c, float %l, float 0.000000e+00
  %r = atomicrmw fadd ptr addrspace(3) %g, float 1.0 syncscope("workgroup") monotonic, align 4
  call spir_func void @main() #1
  br i1 %c, label %3, label %5, !llvm.loop !16

3:                                                ; preds = %1
  %4 = freeze i32 %o
  br label %5

5:
  %6 = phi nsz float [ %s, %1 ], [ poison, %3 ]
  ret void
}
define void @main() local_unnamed_addr #1 {
entry:
  unreachable
}
declare !dbg !10 token @llvm.experimental.convergence.entry() #2
attributes #0 = { alwaysinline convergent mustprogress memory(readwrite, argmem: none, inaccessiblemem: none) uwtable(sync) denormal_fpenv(float: preservesign|ieee) "no-trapping-math"="true" }
attributes #1 = { convergent noinline norecurse "hlsl.numthreads"="4,1,1" "hlsl.shader"="compute" }
attributes #2 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) brandnew }
!llvm.dbg.cu = !{!2}
!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "Out", scope: !2, file: !3, line: 1, type: !4, isLocal: true, isDefinition: true, align: 32)
!2 = distinct !DICompileUnit(language: DW_LANG_HLSL, file: !3, producer: "clang", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !{!0}, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "a.hlsl", directory: ".", checksumkind: CSK_MD5, checksum: "00", source: "x\0A")
!4 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 128, flags: DIFlagVector | DIFlagTypePassByValue, elements: !{!6, !7})
!5 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!6 = !DISubrange(count: 4)
!7 = !DITemplateValueParameter(name: "n", type: !5, defaulted: true, value: i32 4)
!10 = distinct !DISubprogram(name: "f", scope: !3, file: !3, line: 2, type: !11, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !{}, keyInstructions: true)
!11 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !{null})
!12 = !DILocalVariable(name: "a", arg: 1, scope: !10, file: !3, line: 3, type: !4)
!13 = !DILocation(line: 3, column: 7, scope: !10, atomGroup: 1, atomRank: 2)
!14 = distinct !DIAssignID()
!15 = !{!"x", i64 0}
!16 = distinct !{!16, !13}
