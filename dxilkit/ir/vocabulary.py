"""LLVM 3.7's words for operations and their flags. Bitcode numbers them in these orders, `FLOAT_OPERATORS` apart."""

INTEGER_OPERATORS = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
FLOAT_OPERATORS = ("fadd", "fsub", "fmul", "fdiv", "frem")
ATOMIC_OPERATIONS = ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
PREDICATES = {
    "icmp": ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"),
    "fcmp": (
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
        "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
    ),
}  # fmt: skip

# `fast` implies the other four.
FAST_MATH_FLAGS = ("fast", "nnan", "ninf", "nsz", "arcp")
OPERATOR_FLAGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nuw", "nsw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys((*FLOAT_OPERATORS, "fcmp"), FAST_MATH_FLAGS),
}
# From the weakest to the strongest, which is also how bitcode numbers them.
ORDERINGS = ("", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
