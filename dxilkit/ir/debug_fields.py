"""The fields of LLVM 3.7's debug info nodes: how text spells them, and the order that LLVM walks them in."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.ir import dwarf
from dxilkit.ir.metadata import DINode, MDNode, MDTuple, Metadata


class Field(NamedTuple):
    """`form` is node, nodes, string, int, signed, bool, flags, or a key of ENUMERATIONS."""

    name: str
    form: str
    is_always_shown: bool


ENUMERATIONS = {
    "tag": dwarf.TAGS,
    "language": dwarf.LANGUAGES,
    "encoding": dwarf.ENCODINGS,
    "virtuality": dwarf.VIRTUALITIES,
}

# In the listing's order, as name:form. The form is `node` when omitted; `!` shows the field even when it is empty.
_LISTED = {
    "GenericDINode": "tag:tag! header:string operands:nodes",
    "DILocation": "line:int! column:int scope! inlinedAt",
    "DISubrange": "count:signed! lowerBound:signed",
    "DIEnumerator": "name:string! value:signed!",
    "DIBasicType": "tag:tag! name:string size:int align:int encoding:encoding",
    "DIDerivedType": """tag:tag! name:string scope file line:int baseType! size:int align:int offset:int
        flags:flags extraData""",
    "DICompositeType": """tag:tag! name:string scope file line:int baseType size:int align:int offset:int
        flags:flags elements runtimeLang:language vtableHolder templateParams identifier:string""",
    "DISubroutineType": "flags:flags types!",
    "DIFile": "filename:string! directory:string!",
    "DICompileUnit": """language:language! file! producer:string isOptimized:bool! flags:string runtimeVersion:int!
        splitDebugFilename:string emissionKind:int! enums retainedTypes subprograms globals imports dwoId:int""",
    "DISubprogram": """name:string linkageName:string scope! file line:int type isLocal:bool! isDefinition:bool!
        scopeLine:int containingType virtuality:virtuality virtualIndex:int flags:flags isOptimized:bool! function
        templateParams declaration variables""",
    "DILexicalBlock": "scope! file line:int column:int",
    "DILexicalBlockFile": "scope! file discriminator:int!",
    "DINamespace": "name:string scope! file line:int",
    "DIModule": "scope! name:string configMacros:string includePath:string isysroot:string",
    "DITemplateTypeParameter": "name:string type!",
    "DITemplateValueParameter": "tag:tag! name:string type value!",
    "DIGlobalVariable": """name:string linkageName:string scope! file line:int type isLocal:bool!
        isDefinition:bool! variable declaration""",
    "DILocalVariable": "tag:tag! name:string arg:int! scope! file line:int type flags:flags",
    "DIExpression": "",
    "DIObjCProperty": "name:string file line:int setter:string getter:string attributes:int type",
    "DIImportedEntity": "tag:tag! name:string scope! entity line:int",
}


def _field(entry: str) -> Field:
    name, _, form = entry.rstrip("!").partition(":")
    return Field(name, form or "node", entry.endswith("!"))


FIELDS = {kind: {field.name: field for field in map(_field, listed.split())} for kind, listed in _LISTED.items()}

# The tag that text means when it states none.
DEFAULT_TAGS = {"DIBasicType": dwarf.TAG_BASE_TYPE, "DITemplateValueParameter": dwarf.TAG_TEMPLATE_VALUE_PARAMETER}

# These kinds store their file before their scope, though they list it after; a listing numbers nodes as stored.
_FILE_FIRST = (
    "DIDerivedType",
    "DICompositeType",
    "DISubprogram",
    "DILexicalBlock",
    "DILexicalBlockFile",
    "DINamespace",
)


def _stored_order(kind: str) -> tuple[str, ...]:
    names = [field.name for field in FIELDS[kind].values() if field.form == "node"]
    return tuple(sorted(names, key=lambda name: name != "file") if kind in _FILE_FIRST else names)


_STORED_ORDER = {kind: _stored_order(kind) for kind in FIELDS}
# The kinds that hold no list, and whose references are always in those fields.
_NODES_ONLY = frozenset(FIELDS) - {"GenericDINode", "DIExpression", "DISubrange", "DIBasicType"}


def operands_of(node: MDNode) -> Iterator[Metadata]:
    """The metadata that a node refers to, in the order that LLVM stores it."""
    if isinstance(node, MDTuple):
        return filter(None, node.operands)
    assert isinstance(node, DINode)
    fields = node.fields
    if node.kind in _NODES_ONLY and fields.keys() <= FIELDS[node.kind].keys():
        return iter([each for each in map(fields.get, _STORED_ORDER[node.kind]) if isinstance(each, Metadata)])
    found: list[Metadata] = []
    for value in fields.values():
        if isinstance(value, Metadata):
            found.append(value)
        elif isinstance(value, tuple):
            found += [item for item in value if isinstance(item, Metadata)]
    return iter(found)
