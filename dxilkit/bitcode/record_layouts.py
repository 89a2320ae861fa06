"""What each operand of a record is for, in words for the bitstream view."""

from collections.abc import Iterator
from itertools import chain, count, cycle, repeat
from typing import NamedTuple

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import (
    AttributeCode,
    BlockId,
    BlockInfoCode,
    ConstantCode,
    FunctionCode,
    MetadataCode,
    ModuleCode,
    SymbolCode,
    TypeCode,
)

# Roles are separated by commas, and those after a semicolon repeat. A role may start with a mark: # for a type id,
# % for a relative value id, and @ for one that its type follows if the value is not yet defined. After % or @ a digit
# is the value's position among the instruction's operands, and + is the next position.
_CHARACTERS = ";character"
_LAYOUTS: dict[int | None, dict[int | None, str]] = {
    BlockId.BLOCKINFO: {BlockInfoCode.SETBID: "block id", BlockInfoCode.BLOCKNAME: _CHARACTERS},
    BlockId.MODULE: {
        ModuleCode.VERSION: "version",
        **dict.fromkeys(
            (ModuleCode.TRIPLE, ModuleCode.DATALAYOUT, ModuleCode.ASM, ModuleCode.SECTIONNAME, ModuleCode.GCNAME),
            _CHARACTERS,
        ),
        ModuleCode.GLOBALVAR: "#type,constant and address space,initializer + 1,linkage,log2(alignment) + 1,section,"
        "visibility,thread local,unnamed_addr,externally initialized,DLL storage,comdat",
        ModuleCode.FUNCTION: "#type,calling convention,is a declaration,linkage,attribute list,log2(alignment) + 1,"
        "section,visibility,garbage collector,unnamed_addr,prologue,DLL storage,comdat,prefix,personality",
        ModuleCode.ALIAS: "#type,aliasee,linkage,visibility",
    },
    BlockId.ATTRIBUTES: {AttributeCode.ENTRY: ";attribute group"},
    BlockId.ATTRIBUTE_GROUPS: {AttributeCode.GROUP_ENTRY: "group id,applies to;attribute data"},
    BlockId.TYPES: {
        TypeCode.NUMENTRY: "number of types",
        TypeCode.INTEGER: "width",
        TypeCode.POINTER: "#pointee,address space",
        **dict.fromkeys((TypeCode.ARRAY, TypeCode.VECTOR), "length,#element"),
        **dict.fromkeys((TypeCode.STRUCT_ANON, TypeCode.STRUCT_NAMED), "is packed;#member"),
        TypeCode.STRUCT_NAME: _CHARACTERS,
        TypeCode.FUNCTION: "is variadic,#result;#parameter",
    },
    BlockId.CONSTANTS: {
        ConstantCode.SETTYPE: "#type of what follows",
        ConstantCode.INTEGER: "magnitude * 2 + sign",
        ConstantCode.FLOAT: "IEEE bits",
        ConstantCode.AGGREGATE: ";member's value id",
        ConstantCode.DATA: ";element",
        **dict.fromkeys((ConstantCode.STRING, ConstantCode.CSTRING), _CHARACTERS),
        ConstantCode.CE_CAST: "operation,#source type,source's value id",
        **dict.fromkeys((ConstantCode.CE_GEP, ConstantCode.CE_INBOUNDS_GEP), "#source type;#type,value id"),
    },
    BlockId.SYMBOLS: {SymbolCode.ENTRY: f"value id{_CHARACTERS}", SymbolCode.BBENTRY: f"block{_CHARACTERS}"},
    BlockId.METADATA: {
        **dict.fromkeys((MetadataCode.STRING, MetadataCode.NAME), _CHARACTERS),
        **dict.fromkeys((MetadataCode.NODE, MetadataCode.DISTINCT_NODE), ";metadata id + 1"),
        MetadataCode.VALUE: "#type,value id",
        MetadataCode.KIND: f"kind id{_CHARACTERS}",
        MetadataCode.NAMED_NODE: ";metadata id",
        **{
            code: ",".join(["is distinct", *(name for name, _ in layout.fields)])
            for code, layout in codes.DEBUG_LAYOUTS.items()
        },
    },
    BlockId.ATTACHMENTS: {MetadataCode.ATTACHMENT: "instruction;kind id,metadata id"},
    BlockId.FUNCTION: {
        FunctionCode.DECLAREBLOCKS: "number of blocks",
        FunctionCode.BINOP: "@0first operand,%1second operand,operation,flags",
        FunctionCode.CAST: "@0source,#destination type,operation",
        FunctionCode.GEP: "inbounds,#source type,@+pointer;@+index",
        FunctionCode.VSELECT: "@1true value,%2false value,@0condition",
        FunctionCode.EXTRACTELT: "@0vector,@1lane",
        FunctionCode.INSERTELT: "@0vector,%1element,@2lane",
        FunctionCode.SHUFFLEVEC: "@0first vector,%1second vector,@2mask",
        FunctionCode.CMP2: "@0first operand,%1second operand,predicate,flags",
        FunctionCode.RET: "@0result",
        FunctionCode.BR: "target block,false target block,%0condition",
        FunctionCode.SWITCH: "#type,%0condition,default block;case's value id,target block",
        FunctionCode.PHI: "#type;%+incoming value (distance * 2 + sign),source block",
        FunctionCode.ALLOCA: "#type,#count's type,count's value id,alignment and flags",
        FunctionCode.LOAD: "@0pointer,#type,log2(alignment) + 1,volatile",
        FunctionCode.STORE: "@1pointer,@0value,log2(alignment) + 1,volatile",
        FunctionCode.EXTRACTVAL: "@0aggregate;index",
        FunctionCode.INSERTVAL: "@0aggregate,@1inserted value;index",
        FunctionCode.CALL: "attribute list,calling convention and flags,#function type,@callee;%+argument",
        FunctionCode.DEBUG_LOC: "line,column,scope's metadata id + 1,inlined-at metadata id + 1",
        FunctionCode.ATOMICRMW: "@0pointer,%1value,operation,volatile,ordering,scope",
        FunctionCode.CMPXCHG: "@0pointer,@1expected value,%2new value,volatile,ordering,scope,failure ordering,weak",
        FunctionCode.FENCE: "ordering,scope",
    },
}
_TEXT_STARTS = {
    (block, code): int(layout != _CHARACTERS)
    for block, layouts in _LAYOUTS.items()
    for code, layout in layouts.items()
    if layout.endswith(_CHARACTERS)
}


class Role(NamedTuple):
    """`position` is a value's place in `Instruction.operands`."""

    name: str
    is_type: bool = False
    is_value: bool = False
    position: int | None = None


def text_start(block_id: int | None, code: int | None) -> int | None:
    return _TEXT_STARTS.get((block_id, code))


def operand_roles(block_id: int | None, code: int | None, operands: list[int]) -> Iterator[Role]:
    """One for each operand."""
    layout = _LAYOUTS.get(block_id, {}).get(code, "")
    if (
        block_id == BlockId.FUNCTION
        and code == FunctionCode.CALL
        and operands[1:]
        and not operands[1] & codes.CALL_EXPLICIT_TYPE
    ):
        layout = layout.replace("#function type,", "")
    once, _, repeated = layout.partition(";")
    entries = chain(filter(None, once.split(",")), cycle(repeated.split(",")) if repeated else repeat("operand"))
    positions, awaits_type = count(), False
    for number in operands:
        entry = "#its type" if awaits_type else next(entries)
        # A value that is not yet defined counts back by zero, or wraps around.
        awaits_type = entry[0] == "@" and not 0 < number < 1 << 31
        if entry[0] not in "%@":
            yield Role(entry.removeprefix("#"), is_type=entry[0] == "#")
        else:
            position = next(positions) if entry[1] == "+" else int(entry[1]) if entry[1].isdigit() else None
            yield Role(entry.lstrip("%@+012"), is_value=True, position=position)
