"""The numbers of LLVM 3.7's bitcode format, shared by the reader and the writer."""

from enum import IntEnum
from typing import NamedTuple

from dxilkit.ir import types
from dxilkit.ir.vocabulary import PREDICATES

MAGIC = b"BC\xc0\xde"


class Codes:
    """Named numbers. These are compared for every record, and reading an enum's member takes ten times as long."""

    @classmethod
    def names(cls) -> dict[int, str]:
        return {number: name for name, number in vars(cls).items() if name.isupper()}


class BlockId(Codes):
    BLOCKINFO = 0
    MODULE = 8
    ATTRIBUTES = 9
    ATTRIBUTE_GROUPS = 10
    CONSTANTS = 11
    FUNCTION = 12
    SYMBOLS = 14
    METADATA = 15
    ATTACHMENTS = 16
    TYPES = 17
    USE_LISTS = 18


class BlockInfoCode(Codes):
    SETBID = 1
    BLOCKNAME = 2
    SETRECORDNAME = 3


class ModuleCode(Codes):
    VERSION = 1
    TRIPLE = 2
    DATALAYOUT = 3
    ASM = 4
    SECTIONNAME = 5
    DEPLIB = 6
    GLOBALVAR = 7
    FUNCTION = 8
    ALIAS = 9
    PURGEVALS = 10
    GCNAME = 11
    COMDAT = 12


class AttributeCode(Codes):
    ENTRY_OLD = 1
    ENTRY = 2
    GROUP_ENTRY = 3


class AttributeForm(Codes):
    """The number in front of each attribute in a group."""

    KEYWORD = 0
    NUMBER = 1
    STRING = 3
    STRING_PAIR = 4


class TypeCode(Codes):
    NUMENTRY = 1
    VOID = 2
    FLOAT = 3
    DOUBLE = 4
    LABEL = 5
    OPAQUE = 6
    INTEGER = 7
    POINTER = 8
    FUNCTION_OLD = 9
    HALF = 10
    ARRAY = 11
    VECTOR = 12
    X86_FP80 = 13
    FP128 = 14
    PPC_FP128 = 15
    METADATA = 16
    X86_MMX = 17
    STRUCT_ANON = 18
    STRUCT_NAME = 19
    STRUCT_NAMED = 20
    FUNCTION = 21


class SymbolCode(Codes):
    ENTRY = 1
    BBENTRY = 2


class UseListCode(Codes):
    DEFAULT = 1
    BB = 2


class MetadataCode(Codes):
    STRING = 1
    VALUE = 2
    NODE = 3
    NAME = 4
    DISTINCT_NODE = 5
    KIND = 6
    LOCATION = 7
    OLD_NODE = 8
    OLD_FN_NODE = 9
    NAMED_NODE = 10
    ATTACHMENT = 11
    GENERIC_DEBUG = 12
    SUBRANGE = 13
    ENUMERATOR = 14
    BASIC_TYPE = 15
    FILE = 16
    DERIVED_TYPE = 17
    COMPOSITE_TYPE = 18
    SUBROUTINE_TYPE = 19
    COMPILE_UNIT = 20
    SUBPROGRAM = 21
    LEXICAL_BLOCK = 22
    LEXICAL_BLOCK_FILE = 23
    NAMESPACE = 24
    TEMPLATE_TYPE = 25
    TEMPLATE_VALUE = 26
    GLOBAL_VAR = 27
    LOCAL_VAR = 28
    EXPRESSION = 29
    OBJC_PROPERTY = 30
    IMPORTED_ENTITY = 31
    MODULE = 32


class ConstantCode(Codes):
    SETTYPE = 1
    NULL = 2
    UNDEF = 3
    INTEGER = 4
    WIDE_INTEGER = 5
    FLOAT = 6
    AGGREGATE = 7
    STRING = 8
    CSTRING = 9
    CE_BINOP = 10
    CE_CAST = 11
    CE_GEP = 12
    CE_SELECT = 13
    CE_EXTRACTELT = 14
    CE_INSERTELT = 15
    CE_SHUFFLEVEC = 16
    CE_CMP = 17
    INLINEASM_OLD = 18
    CE_SHUFVEC_EX = 19
    CE_INBOUNDS_GEP = 20
    BLOCKADDRESS = 21
    DATA = 22
    INLINEASM = 23


class FunctionCode(Codes):
    DECLAREBLOCKS = 1
    BINOP = 2
    CAST = 3
    GEP_OLD = 4
    SELECT = 5
    EXTRACTELT = 6
    INSERTELT = 7
    SHUFFLEVEC = 8
    CMP = 9
    RET = 10
    BR = 11
    SWITCH = 12
    INVOKE = 13
    UNREACHABLE = 15
    PHI = 16
    ALLOCA = 19
    LOAD = 20
    VAARG = 23
    STORE_OLD = 24
    EXTRACTVAL = 26
    INSERTVAL = 27
    CMP2 = 28
    VSELECT = 29
    INBOUNDS_GEP_OLD = 30
    INDIRECTBR = 31
    DEBUG_LOC_AGAIN = 33
    CALL = 34
    DEBUG_LOC = 35
    FENCE = 36
    CMPXCHG_OLD = 37
    ATOMICRMW = 38
    RESUME = 39
    LANDINGPAD_OLD = 40
    LOADATOMIC = 41
    STOREATOMIC_OLD = 42
    GEP = 43
    STORE = 44
    STOREATOMIC = 45
    CMPXCHG = 46
    LANDINGPAD = 47


KEYWORD_TYPES: dict[int, types.Type] = {
    TypeCode.VOID: types.VOID,
    TypeCode.HALF: types.HALF,
    TypeCode.FLOAT: types.FLOAT,
    TypeCode.DOUBLE: types.DOUBLE,
    TypeCode.X86_FP80: types.X86_FP80,
    TypeCode.FP128: types.FP128,
    TypeCode.PPC_FP128: types.PPC_FP128,
    TypeCode.LABEL: types.LABEL,
    TypeCode.METADATA: types.METADATA,
    TypeCode.X86_MMX: types.X86_MMX,
}

# In each tuple the index is the number in the file. See also `ir.vocabulary`, and `ir.type_rules` for casts.
FLOAT_OPERATORS = {0: "fadd", 1: "fsub", 2: "fmul", 4: "fdiv", 6: "frem"}

SCOPES = ("singlethread", "")
FLOAT_PREDICATES = dict(enumerate(PREDICATES["fcmp"]))
INTEGER_PREDICATES = dict(enumerate(PREDICATES["icmp"], 32))

# Flag keywords, from bit 0 up.
INLINE_ASM_FLAGS = ("sideeffect", "alignstack", "inteldialect")

CALL_TAIL = 1
CALL_MUST_TAIL = 1 << 14
CALL_EXPLICIT_TYPE = 1 << 15
INVOKE_EXPLICIT_TYPE = 1 << 13
ALLOCA_IN_ALLOCA = 1 << 5
ALLOCA_EXPLICIT_TYPE = 1 << 6
GLOBAL_EXPLICIT_TYPE = 1 << 1
# An alignment is stored as its logarithm plus one, so that 0 is "unstated".
MAX_STORED_ALIGNMENT = 30

LINKAGES = {
    0: "external", 2: "appending", 3: "internal", 7: "extern_weak", 8: "common", 9: "private",
    12: "available_externally", 16: "weak", 17: "weak_odr", 18: "linkonce", 19: "linkonce_odr",
}  # fmt: skip
VISIBILITIES = ("", "hidden", "protected")
DLL_STORAGES = ("", "dllimport", "dllexport")
THREAD_LOCAL_MODES = (
    "", "thread_local", "thread_local(localdynamic)", "thread_local(initialexec)", "thread_local(localexec)",
)  # fmt: skip
COMDAT_SELECTIONS = {1: "any", 2: "exactmatch", 3: "largest", 4: "noduplicates", 5: "samesize"}

# An attribute group is for the function, the result (0) or a parameter (its position plus one).
FUNCTION_SLOT = 0xFFFFFFFF
# In the order that a listing prints them.
ATTRIBUTE_KINDS = {
    2: "alwaysinline", 35: "builtin", 3: "byval", 38: "inalloca", 36: "cold", 43: "convergent", 4: "inlinehint",
    5: "inreg", 40: "jumptable", 6: "minsize", 7: "naked", 8: "nest", 9: "noalias", 10: "nobuiltin", 11: "nocapture",
    12: "noduplicate", 13: "noimplicitfloat", 14: "noinline", 15: "nonlazybind", 39: "nonnull", 16: "noredzone",
    17: "noreturn", 18: "nounwind", 19: "optsize", 37: "optnone", 20: "readnone", 21: "readonly", 45: "argmemonly",
    22: "returned", 23: "returns_twice", 24: "signext", 26: "ssp", 27: "sspreq", 28: "sspstrong", 44: "safestack",
    29: "sret", 30: "sanitize_address", 31: "sanitize_thread", 32: "sanitize_memory", 33: "uwtable", 34: "zeroext",
    1: "align", 41: "dereferenceable", 42: "dereferenceable_or_null", 25: "alignstack",
}  # fmt: skip
NUMBER_ATTRIBUTES = frozenset({"align", "alignstack", "dereferenceable", "dereferenceable_or_null"})


class FieldForm(IntEnum):
    """How a field of a debug info node is stored."""

    NUMBER = 0
    STRING = 1  # the id of an MDString plus one; 0 is ""
    NODE = 2  # a metadata id plus one; 0 is null
    REQUIRED_NODE = 3  # a metadata id
    SIGNED = 4  # 64 bits of two's complement
    ROTATED = 5  # shifted left; a negative number is inverted and has bit 0 set


class DebugLayout(NamedTuple):
    """A debug info record: the distinct flag, then `fields`."""

    kind: str
    fields: tuple[tuple[str, FieldForm], ...]


_MARKS = {
    "$": FieldForm.STRING, "!": FieldForm.NODE, "&": FieldForm.REQUIRED_NODE,
    "-": FieldForm.SIGNED, "~": FieldForm.ROTATED,
}  # fmt: skip


def _layout(kind: str, fields: str) -> DebugLayout:
    words = fields.split()
    return DebugLayout(kind, tuple((w.lstrip("".join(_MARKS)), _MARKS.get(w[0], FieldForm.NUMBER)) for w in words))


_TYPE_FIELDS = "tag $name !file line !scope !baseType size align offset flags"
# The rest of a DIExpression's record is its `elements`, and of a GenericDINode's its `operands` (each a NODE).
# A DICompileUnit may lack its last field, and a DILocalVariable may have one more, which is ignored.
DEBUG_LAYOUTS: dict[int, DebugLayout] = {
    MetadataCode.LOCATION: _layout("DILocation", "line column &scope !inlinedAt"),
    MetadataCode.GENERIC_DEBUG: _layout("GenericDINode", "tag version $header"),
    MetadataCode.SUBRANGE: _layout("DISubrange", "-count ~lowerBound"),
    MetadataCode.ENUMERATOR: _layout("DIEnumerator", "~value $name"),
    MetadataCode.BASIC_TYPE: _layout("DIBasicType", "tag $name size align encoding"),
    MetadataCode.FILE: _layout("DIFile", "$filename $directory"),
    MetadataCode.DERIVED_TYPE: _layout("DIDerivedType", f"{_TYPE_FIELDS} !extraData"),
    MetadataCode.COMPOSITE_TYPE: _layout(
        "DICompositeType", f"{_TYPE_FIELDS} !elements runtimeLang !vtableHolder !templateParams $identifier"
    ),
    MetadataCode.SUBROUTINE_TYPE: _layout("DISubroutineType", "flags !types"),
    MetadataCode.COMPILE_UNIT: _layout(
        "DICompileUnit",
        "language !file $producer isOptimized $flags runtimeVersion $splitDebugFilename emissionKind"
        " !enums !retainedTypes !subprograms !globals !imports dwoId",
    ),
    MetadataCode.SUBPROGRAM: _layout(
        "DISubprogram",
        "!scope $name $linkageName !file line !type isLocal isDefinition scopeLine !containingType virtuality"
        " virtualIndex flags isOptimized !function !templateParams !declaration !variables",
    ),
    MetadataCode.LEXICAL_BLOCK: _layout("DILexicalBlock", "!scope !file line column"),
    MetadataCode.LEXICAL_BLOCK_FILE: _layout("DILexicalBlockFile", "!scope !file discriminator"),
    MetadataCode.NAMESPACE: _layout("DINamespace", "!scope !file $name line"),
    MetadataCode.TEMPLATE_TYPE: _layout("DITemplateTypeParameter", "$name !type"),
    MetadataCode.TEMPLATE_VALUE: _layout("DITemplateValueParameter", "tag $name !type !value"),
    MetadataCode.GLOBAL_VAR: _layout(
        "DIGlobalVariable", "!scope $name $linkageName !file line !type isLocal isDefinition !variable !declaration"
    ),
    MetadataCode.LOCAL_VAR: _layout("DILocalVariable", "tag !scope $name !file line !type arg flags"),
    MetadataCode.EXPRESSION: _layout("DIExpression", ""),
    MetadataCode.OBJC_PROPERTY: _layout("DIObjCProperty", "$name !file line $getter $setter attributes !type"),
    MetadataCode.IMPORTED_ENTITY: _layout("DIImportedEntity", "tag !scope !entity line $name"),
    MetadataCode.MODULE: _layout("DIModule", "!scope $name $configMacros $includePath $isysroot"),
}
