"""Words that both the printer and the parser need."""

CALLING_CONVENTIONS = {
    8: "fastcc", 9: "coldcc", 10: "ghccc", 12: "webkit_jscc", 13: "anyregcc", 14: "preserve_mostcc",
    15: "preserve_allcc", 64: "x86_stdcallcc", 65: "x86_fastcallcc", 66: "arm_apcscc", 67: "arm_aapcscc",
    68: "arm_aapcs_vfpcc", 69: "msp430_intrcc", 70: "x86_thiscallcc", 71: "ptx_kernel", 72: "ptx_device",
    75: "spir_func", 76: "spir_kernel", 77: "intel_ocl_bicc", 78: "x86_64_sysvcc", 79: "x86_64_win64cc",
    80: "x86_vectorcallcc",
}  # fmt: skip

TAIL_MARKERS = ("tail", "musttail", "notail")
# A function has these after its parameters, and its other qualifiers before its type.
ADDRESS_QUALIFIERS = ("unnamed_addr", "local_unnamed_addr")
# Newer LLVM writes these nodes where they are used, and gives them no number.
INLINE_NODES = ("DIExpression", "DIArgList")
