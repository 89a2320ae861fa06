"""Names for blocks and records, including those that only newer LLVM writes."""

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId

NEWER_HINT = (
    "DXIL is LLVM 3.7 bitcode. This comes from a newer LLVM, whose writer must first lower it to what 3.7 has; "
    "clang does so only for a dxil target."
)

_CODES: dict[int, type[codes.Codes]] = {
    BlockId.BLOCKINFO: codes.BlockInfoCode,
    BlockId.MODULE: codes.ModuleCode,
    BlockId.ATTRIBUTES: codes.AttributeCode,
    BlockId.ATTRIBUTE_GROUPS: codes.AttributeCode,
    BlockId.CONSTANTS: codes.ConstantCode,
    BlockId.FUNCTION: codes.FunctionCode,
    BlockId.SYMBOLS: codes.SymbolCode,
    BlockId.METADATA: codes.MetadataCode,
    BlockId.ATTACHMENTS: codes.MetadataCode,
    BlockId.TYPES: codes.TypeCode,
    BlockId.USE_LISTS: codes.UseListCode,
}
_RECORDS = {block: known.names() for block, known in _CODES.items()}
_BLOCKS = BlockId.names()

METADATA_KINDS_BLOCK = 22
STRING_TABLE_BLOCK = 23
NEWER_BLOCKS = {
    13: "IDENTIFICATION", 19: "MODULE_STRTAB", 20: "GLOBALVAL_SUMMARY", 21: "OPERAND_BUNDLE_TAGS",
    METADATA_KINDS_BLOCK: "METADATA_KINDS", STRING_TABLE_BLOCK: "STRTAB", 24: "FULL_LTO_SUMMARY", 25: "SYMTAB",
    26: "SYNC_SCOPE_NAMES",
}  # fmt: skip

# Each has its record's name, and what a user would call it.
NEWER_RECORDS: dict[int, dict[int, tuple[str, str]]] = {
    BlockId.MODULE: {
        13: ("VSTOFFSET", "a symbol table offset"),
        14: ("ALIAS_TYPED", "an alias with an explicit type"),
        15: ("IFUNC", "an ifunc"),
        16: ("SOURCE_FILENAME", "source_filename"),
        17: ("HASH", "a module hash"),
    },
    BlockId.TYPES: {
        22: ("TOKEN", "the token type"),
        23: ("BFLOAT", "the bfloat type"),
        24: ("X86_AMX", "the x86_amx type"),
        25: ("OPAQUE_POINTER", "an opaque pointer (ptr)"),
        26: ("TARGET_TYPE", "a target type"),
    },
    BlockId.CONSTANTS: {
        24: ("CE_GEP_WITH_INRANGE_INDEX", "the modern constant getelementptr (GEP)"),
        25: ("CE_UNOP", "a constant fneg"),
        26: ("POISON", "poison"),
        27: ("DSO_LOCAL_EQUIVALENT", "dso_local_equivalent"),
        28: ("INLINEASM_UNWIND", "inline assembly that may unwind"),
        29: ("NO_CFI", "no_cfi"),
        30: ("INLINEASM_TYPED", "inline assembly with an explicit type"),
        31: ("CE_GEP_WITH_INRANGE", "the modern constant getelementptr (GEP)"),
        32: ("CE_GEP_WITH_FLAGS", "the modern constant getelementptr (GEP)"),
        33: ("PTRAUTH", "a signed pointer"),
    },
    BlockId.FUNCTION: {
        48: ("CLEANUPRET", "cleanupret"),
        49: ("CATCHRET", "catchret"),
        50: ("CATCHPAD", "catchpad"),
        51: ("CLEANUPPAD", "cleanuppad"),
        52: ("CATCHSWITCH", "catchswitch"),
        55: ("OPERAND_BUNDLE", "an operand bundle"),
        56: ("UNOP", "fneg"),
        57: ("CALLBR", "callbr"),
        58: ("FREEZE", "freeze"),
        59: ("ATOMICRMW_TYPED", "the modern form of atomicrmw"),
        60: ("BLOCKADDR_USERS", "a list of blockaddress users"),
        61: ("DEBUG_RECORD_VALUE", "a #dbg_value record"),
        62: ("DEBUG_RECORD_DECLARE", "a #dbg_declare record"),
        63: ("DEBUG_RECORD_ASSIGN", "a #dbg_assign record"),
        64: ("DEBUG_RECORD_VALUE_SIMPLE", "a #dbg_value record"),
        65: ("DEBUG_RECORD_LABEL", "a #dbg_label record"),
    },
    BlockId.SYMBOLS: {3: ("FNENTRY", "a function's offset")},
    BlockId.METADATA: {
        33: ("MACRO", "DIMacro"),
        34: ("MACRO_FILE", "DIMacroFile"),
        35: ("STRINGS", "a table of metadata strings"),
        36: ("GLOBAL_DECL_ATTACHMENT", "metadata attached to a global"),
        37: ("GLOBAL_VAR_EXPR", "DIGlobalVariableExpression"),
        38: ("INDEX_OFFSET", "a metadata index"),
        39: ("INDEX", "a metadata index"),
        40: ("LABEL", "DILabel"),
        41: ("STRING_TYPE", "DIStringType"),
        44: ("COMMON_BLOCK", "DICommonBlock"),
        45: ("GENERIC_SUBRANGE", "DIGenericSubrange"),
        46: ("ARG_LIST", "DIArgList"),
        47: ("ASSIGN_ID", "DIAssignID"),
    },
}

NEWER_ATTRIBUTES = dict(enumerate((
    "swiftself", "swifterror", "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize",
    "writeonly", "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing", "shadowcallstack",
    "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated",
    "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress", "nocallback", "hot", "noprofile",
    "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation",
    "nosanitize_bounds", "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext", "nodivergencesource",
    "sanitize_type", "captures", "dead_on_return",
), 46))  # fmt: skip


def block_name(block_id: int) -> str:
    return _BLOCKS.get(block_id) or NEWER_BLOCKS.get(block_id) or f"BLOCK_{block_id}"


def record_name(block_id: int, code: int) -> str:
    if name := _RECORDS.get(block_id, {}).get(code):
        return name
    return NEWER_RECORDS.get(block_id, {}).get(code, (f"CODE_{code}",))[0]


def newer_record(block_id: int, code: int) -> str | None:
    """What a record that only newer LLVM has stands for."""
    found = NEWER_RECORDS.get(block_id, {}).get(code)
    return found[1] if found else None
