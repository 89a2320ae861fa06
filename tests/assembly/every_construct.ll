target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

module asm "first \22line\22"

%0 = type { i32, %0* }
%"odd name\01" = type <{ i8, [2 x half] }>
%hidden = type opaque

$group = comdat largest

@0 = private unnamed_addr constant [3 x i8] c"a\00\FF", section "text", align 1
@list = global %0 { i32 -1, %0* @list }, comdat($group)
@packed = weak_odr hidden thread_local(localexec) global %"odd name\01" <{ i8 1, [2 x half] [half 0xH3C00, half 0xH7E01] }>
@unknown = external addrspace(3) externally_initialized global %hidden
@floats = internal constant [6 x float] [float -0.000000e+00, float 0x3FB99999A0000000, float 0x7FF0000000000000, float 0x7FF0000020000000, float 0x36A0000000000000, float 1.500000e+00]
@doubles = global <2 x double> <double 1.000000e-01, double 0x3FD5555555555555>
@wide = global { i128, i64, x86_fp80, fp128 } { i128 -18446744073709551617, i64 -9223372036854775808, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000 }
@address = global i32 add (i32 ptrtoint (float* getelementptr inbounds ([6 x float], [6 x float]* @floats, i32 0, i32 2) to i32), i32 4)
@target = global i8* blockaddress(@control, %done)

@other = internal alias %0* @list

; Function Attrs: nounwind readnone
define fastcc zeroext i1 @arithmetic(i32 signext %a, float, <2 x i32> %v) #0 align 4 {
  %2 = add nuw nsw i32 %a, 1, !dbg !9
  %3 = sdiv exact i32 %2, -3, !dbg !9
  %4 = fmul fast float %0, %0, !dbg !10, !fpmath !11, !dx.precise !12
  %5 = frem nnan arcp float %4, undef
  call void @llvm.dbg.value(metadata float %5, i64 0, metadata !13, metadata !15), !dbg !9
  %6 = fptrunc float %5 to half
  %"a b" = fcmp fast uno half %6, 0xH0000
  %7 = select i1 %"a b", <2 x i32> %v, <2 x i32> zeroinitializer
  %8 = insertelement <2 x i32> %7, i32 %3, i64 1
  %9 = shufflevector <2 x i32> %8, <2 x i32> undef, <3 x i32> <i32 1, i32 undef, i32 0>
  %10 = extractelement <3 x i32> %9, i32 2
  %11 = insertvalue { i32, [2 x i32] } undef, i32 %10, 1, 1
  %12 = extractvalue { i32, [2 x i32] } %11, 0
  %13 = icmp sle i32 %12, 0
  ret i1 %13
}

define void @memory(i32* nocapture align 4 dereferenceable(16) %p, i8** %rest) {
entry:
  %many = alloca %0, i16 3, align 8
  %field = getelementptr inbounds %0, %0* %many, i32 1, i32 0
  %0 = load volatile i32, i32* %field, align 4
  %1 = load atomic i32, i32* %p singlethread acquire, align 4
  store atomic i32 %0, i32* %p release, align 4
  %2 = atomicrmw volatile umax i32* %p, i32 %1 seq_cst
  %3 = cmpxchg weak i32* %p, i32 %2, i32 7 acq_rel monotonic
  fence acquire
  %4 = va_arg i8** %rest, double
  %5 = tail call i32 (i8*, ...) @print(i8* nonnull null, double %4) #1
  ret void
}

define i32 @control(i32 %n, i8* %where) personality i32 (i8*, ...)* @print {
  br label %3

; <label>:1                                       ; preds = %3
  %2 = xor i32 %next, %4
  switch i32 %2, label %3 [
    i32 0, label %done
    i32 -7, label %5
  ]

; <label>:3                                       ; preds = %1, %0
  %4 = phi i32 [ 0, %0 ], [ %2, %1 ]
  %next = shl i32 %4, %n
  br i1 true, label %1, label %done

; <label>:5                                       ; preds = %1
  invoke void @memory(i32* null, i8** null)
          to label %jump unwind label %pad

jump:                                             ; preds = %5
  indirectbr i8* %where, [label %done]

pad:                                              ; preds = %5
  %6 = landingpad i32
          cleanup
          catch i8* null
  resume i32 %6

done:                                             ; preds = %jump, %3, %1
  ret i32 %4

                                                  ; No predecessors!
  unreachable
}

declare i32 @print(i8*, ...)

; Function Attrs: nounwind readnone
declare void @llvm.dbg.value(metadata, i64, metadata, metadata) #0

attributes #0 = { nounwind readnone }
attributes #1 = { cold alignstack=8 "key"="value" "lone" }

!llvm.module.flags = !{!0}
!odd\20name = !{!1, !2, !7, !8}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !{!1, null, !"\22\0A", %0* @other}
!2 = !DISubprogram(name: "arithmetic", scope: !3, file: !3, line: 1, type: !4, isLocal: false, isDefinition: true, flags: DIFlagPublic | DIFlagPrototyped, isOptimized: true, function: i1 (i32, float, <2 x i32>)* @arithmetic)
!3 = !DIFile(filename: "C:\5Cshader.hlsl", directory: "")
!4 = !DISubroutineType(types: !5)
!5 = !{!6}
!6 = !DISubrange(count: -1, lowerBound: -2)
!7 = !DIEnumerator(name: "least", value: -9223372036854775808)
!8 = !GenericDINode(tag: DW_TAG_label, header: "h", operands: {!3, null})
!9 = !DILocation(line: 2, column: 3, scope: !2)
!10 = !DILocation(line: 0, scope: !2, inlinedAt: !9)
!11 = !{float 2.500000e+00}
!12 = !{i32 1}
!13 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "x", arg: 0, scope: !2, type: !14)
!14 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!15 = !DIExpression(DW_OP_deref, DW_OP_bit_piece, 0, 32)
