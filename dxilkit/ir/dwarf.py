"""The words that LLVM 3.7 has for DWARF's numbers."""


def _named(prefix: str, runs: dict[int, str]) -> dict[int, str]:
    """Each run of words takes consecutive numbers, from its key."""
    return {number: prefix + word for first, run in runs.items() for number, word in enumerate(run.split(), first)}


TAGS = _named(
    "DW_TAG_",
    {
        0x01: "array_type class_type entry_point enumeration_type formal_parameter",
        0x08: "imported_declaration",
        0x0A: "label lexical_block",
        0x0D: "member",
        0x0F: "pointer_type reference_type compile_unit string_type structure_type",
        0x15: """subroutine_type typedef union_type unspecified_parameters variant common_block common_inclusion
            inheritance inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt
            access_declaration base_type catch_block const_type constant enumerator file_type friend namelist
            namelist_item packed_type subprogram template_type_parameter template_value_parameter thrown_type
            try_block variant_part variable volatile_type dwarf_procedure restrict_type interface_type namespace
            imported_module unspecified_type partial_unit imported_unit""",
        0x3F: """condition shared_type type_unit rvalue_reference_type template_alias coarray_type
            generic_subrange dynamic_type""",
        0x100: "auto_variable arg_variable",
        0x4081: "MIPS_loop",
        0x4101: "format_label function_template class_template",
        0x4106: "GNU_template_template_param GNU_template_parameter_pack GNU_formal_parameter_pack",
        0x4200: "APPLE_property",
    },
)
LANGUAGES = _named(
    "DW_LANG_",
    {
        1: """C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95
            PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust
            C11 Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08""",
        0x8001: "Mips_Assembler",
    },
)
ENCODINGS = _named(
    "DW_ATE_",
    {
        1: """address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float
            packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF"""
    },
)
VIRTUALITIES = _named("DW_VIRTUALITY_", {0: "none virtual pure_virtual"})

# The low two bits are one number; the rest are single bits.
ACCESS_MASK = 3
FLAGS = _named("DIFlag", {1: "Private Protected Public"}) | {
    1 << bit: word
    for bit, word in _named(
        "DIFlag",
        {
            2: """FwdDecl AppleBlock BlockByrefStruct Virtual Artificial Explicit Prototyped ObjcClassComplete
                ObjectPointer Vector StaticMember LValueReference RValueReference"""
        },
    ).items()
}

TAG_BASE_TYPE = 0x24
TAG_TEMPLATE_VALUE_PARAMETER = 0x30
TAG_AUTO_VARIABLE = 0x100

OP_BIT_PIECE = 0x9D
# The only operations that an LLVM 3.7 expression may hold, with how many arguments each takes.
OPERATIONS = {0x06: ("DW_OP_deref", 0), 0x22: ("DW_OP_plus", 1), OP_BIT_PIECE: ("DW_OP_bit_piece", 2)}
