"""Bitcode.Valid for debug info, which reaches the DXIL part when it is compiled into the shader itself."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from dxilkit.ir import dwarf
from dxilkit.ir.debug_fields import DEFAULT_TAGS
from dxilkit.ir.instructions import Call
from dxilkit.ir.metadata import DINode, MDString, MDTuple, MDValue, MetadataOperand
from dxilkit.ir.module import Function
from dxilkit.ir.wording import brief, symbol
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.instructions import has_its_proper_type
from dxilkit.validation.rules.llvm.metadata import module_flag, reachable_metadata
from dxilkit.validation.rules.llvm.validity import VALID, damaged_instructions

_HINT = "The compiler's debug info is wrong. Compile without -Zi, or keep the debug info out of the DXIL part."
_DEBUG_INFO_VERSION = 3
_ARTIFICIAL, _BOTH_REFERENCES = 1 << 6, 3 << 13


class _Wanted(NamedTuple):
    """What a field may hold. "name" is a type's identifier, "value" a constant and "null" nothing."""

    noun: str
    kinds: frozenset[str]
    is_list: bool = False

    def required(self) -> "_Wanted":
        return self._replace(kinds=self.kinds - {"null"})

    def listed(self) -> "_Wanted":
        return self._replace(is_list=True)

    def or_name(self) -> "_Wanted":
        return self._replace(kinds=self.kinds | {"name"})


def _one_of(noun: str, *kinds: str) -> _Wanted:
    return _Wanted(noun, frozenset({"null", *(kinds or (noun,))}))


def _list_of(noun: str, *kinds: str) -> _Wanted:
    return _one_of(noun, *kinds).required().listed()


_TYPES = ("DIBasicType", "DIDerivedType", "DICompositeType", "DISubroutineType")
_LOCAL_SCOPES = ("DISubprogram", "DILexicalBlock", "DILexicalBlockFile")
_SCOPES = (*_TYPES, *_LOCAL_SCOPES, "DIFile", "DICompileUnit", "DINamespace", "DIModule")
_FILE, _SCOPE, _TYPE = _one_of("DIFile"), _one_of("scope", *_SCOPES), _one_of("type", *_TYPES).or_name()
_LOCAL_SCOPE = _one_of("subprogram or lexical block", *_LOCAL_SCOPES).required()
_TEMPLATE = _list_of("template parameter", "DITemplateTypeParameter", "DITemplateValueParameter")
_DERIVED = {"file": _FILE, "scope": _SCOPE.or_name(), "baseType": _TYPE}
_FIELDS: dict[str, dict[str, _Wanted]] = {
    "DILocation": {"scope": _LOCAL_SCOPE, "inlinedAt": _one_of("DILocation")},
    "DIDerivedType": _DERIVED,
    "DICompositeType": {**_DERIVED, "elements": _one_of("list"), "vtableHolder": _TYPE, "templateParams": _TEMPLATE},
    "DISubroutineType": {"types": _TYPE.listed()},
    "DICompileUnit": {
        "file": _FILE.required(),
        "enums": _list_of("DICompositeType"),
        "retainedTypes": _list_of("type", *_TYPES),
        "subprograms": _list_of("DISubprogram"),
        "globals": _list_of("DIGlobalVariable"),
        "imports": _list_of("DIImportedEntity"),
    },
    "DISubprogram": {
        "scope": _SCOPE.or_name(),
        "type": _one_of("DISubroutineType"),
        "containingType": _TYPE,
        "function": _one_of("function", "value"),
        "templateParams": _TEMPLATE,
        "declaration": _one_of("DISubprogram"),
        "variables": _list_of("DILocalVariable"),
    },
    "DILexicalBlock": {"scope": _LOCAL_SCOPE},
    "DILexicalBlockFile": {"scope": _LOCAL_SCOPE},
    "DINamespace": {"scope": _SCOPE},
    "DITemplateTypeParameter": {"type": _TYPE},
    "DITemplateValueParameter": {"type": _TYPE},
    "DIGlobalVariable": {
        "scope": _SCOPE,
        "type": _TYPE,
        "file": _FILE,
        "variable": _one_of("constant", "value"),
        "declaration": _one_of("DIDerivedType"),
    },
    "DILocalVariable": {"scope": _LOCAL_SCOPE, "type": _TYPE, "file": _FILE},
    "DIObjCProperty": {"type": _TYPE, "file": _FILE},
    "DIImportedEntity": {"scope": _SCOPE},
}
_TAGS = {
    "DIBasicType": "base_type unspecified_type",
    "DIDerivedType": "typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type const_type "
    "volatile_type restrict_type member inheritance friend",
    "DICompositeType": "array_type structure_type union_type enumeration_type subroutine_type class_type",
    "DITemplateValueParameter": "template_value_parameter GNU_template_template_param GNU_template_parameter_pack",
    "DILocalVariable": "auto_variable arg_variable",
    "DIImportedEntity": "imported_module imported_declaration",
}


def _debug_nodes(ctx: Context) -> list[DINode]:
    return [node for node in ctx.shared(reachable_metadata).nodes if isinstance(node, DINode)]


def _kind(field: object) -> str:
    if isinstance(field, DINode):
        return field.kind
    return {MDString: "name", MDValue: "value", MDTuple: "list"}.get(type(field), "null")


def _number(node: DINode, name: str) -> int:
    value = node.fields.get(name)
    return value if isinstance(value, int) else 0


def _title(node: DINode) -> str:
    name, line = node.fields.get("name"), _number(node, "line")
    return f"the {node.kind}" + (f" '{brief(str(name))}'" if name else f" for line {line}" if line else "")


def _named_types(ctx: Context) -> dict[str, DINode]:
    """A type may be named by its identifier only if a compile unit retains it."""
    units = [unit for unit in ctx.module.named_metadata.get("llvm.dbg.cu", ()) if isinstance(unit, DINode)]
    lists = [listed for unit in units if isinstance(listed := unit.fields.get("retainedTypes"), MDTuple)]
    retained = [type_ for listed in lists for type_ in listed.operands if isinstance(type_, DINode)]
    return {str(type_.fields["identifier"]): type_ for type_ in retained if type_.fields.get("identifier")}


@check(VALID, over=_debug_nodes, needs=Needs.WHOLE_MODULE)
def debug_node_is_well_formed(ctx: Context, node: DINode) -> None:
    if problem := next(_field_problems(ctx, node), None) or _value_problem(node):
        ctx.report(VALID, f"{_title(node)} {problem}", hint=_HINT, at=node)


def _field_problems(ctx: Context, node: DINode) -> Iterator[str]:
    for name, wanted in _FIELDS.get(node.kind, {}).items():
        field = node.fields.get(name)
        if wanted.is_list and _kind(field) not in ("list", "null"):
            yield f"has a {_kind(field)} as its {name}, not a list"
        members = field.operands if isinstance(field, MDTuple) else []
        for item in members if wanted.is_list else (field,):
            if _kind(item) not in wanted.kinds:
                yield f"has a {_kind(item)} in its {name} field, where a {wanted.noun} belongs"
            elif (
                isinstance(item, MDString)
                and "llvm.dbg.cu" in ctx.module.named_metadata
                and item.text not in ctx.shared(_named_types)
            ):
                yield f"names the type '{brief(item.text)}' as its {name}, but no compile unit retains that type"


def _value_problem(node: DINode) -> str:
    kind, fields = node.kind, node.fields
    if kind in _TAGS:
        number = _number(node, "tag") or DEFAULT_TAGS.get(kind, 0)
        tag = dwarf.TAGS.get(number, str(number))
        if tag.removeprefix("DW_TAG_") not in _TAGS[kind].split():
            return f"has the tag {tag}, which it cannot have"
        if tag in ("DW_TAG_class_type", "DW_TAG_union_type") and not _file_name(node):
            return "needs a file with a name"
    if kind == "DICompileUnit" and not _file_name(node):
        return "needs a file with a name"
    if kind in ("DIGlobalVariable", "DIModule") and not fields.get("name"):
        return "has no name"
    if kind == "DISubrange" and _number(node, "count") < -1:
        return f"has the count {fields['count']}"
    if kind == "DILexicalBlock" and fields.get("column") and not fields.get("line"):
        return "has a column but no line"
    if kind == "DIExpression" and _bit_piece(node) is None:
        return "is not made of whole DW_OP_deref and DW_OP_plus operations, then at most one DW_OP_bit_piece"
    if (
        isinstance(declaration := fields.get("declaration"), DINode)
        and kind == "DISubprogram"
        and declaration.fields.get("isDefinition")
    ):
        return "has a definition as its declaration"
    if (
        kind in ("DICompositeType", "DISubroutineType", "DISubprogram")
        and ~_number(node, "flags") & _BOTH_REFERENCES == 0
    ):
        return "is marked as both an lvalue and an rvalue reference"
    return ""


def _file_name(node: DINode) -> object:
    file = node.fields.get("file")
    return file.fields.get("filename") if isinstance(file, DINode) else None


def _bit_piece(expression: DINode) -> list[int] | None:
    """Its offset and size, nothing if it has no piece, or None if the expression is malformed."""
    stored = expression.fields.get("elements")
    elements = [number if isinstance(number, int) else -1 for number in stored] if isinstance(stored, tuple) else []
    position = 0
    while position < len(elements):
        if elements[position] not in dwarf.OPERATIONS:
            return None
        if elements[position] == dwarf.OP_BIT_PIECE:
            return elements[-2:] if position + 3 == len(elements) else None
        position += 1 + dwarf.OPERATIONS[elements[position]][1]
    return [] if position == len(elements) else None


def _chain_ends(_ctx: Context) -> dict[tuple[DINode, str], DINode]:
    return {}


def _follow(ctx: Context, node: DINode, field: str) -> DINode:
    """The end of a chain of inlinedAt, scope or baseType fields. Each link is followed once."""
    ends, path = ctx.shared(_chain_ends), []
    while (node, field) not in ends:
        ends[node, field] = node
        path.append(node)
        following = node.fields.get(field)
        if isinstance(following, MDString):
            following = ctx.shared(_named_types).get(following.text)
        is_end = node.kind == "DISubprogram" or (field == "baseType" and node.fields.get("size"))
        if isinstance(following, DINode) and not is_end:
            node = following
    end = ends[node, field]
    ends.update({(passed, field): end for passed in path})
    return end


def _debug_calls(ctx: Context) -> list[Call]:
    callees = [callee for callee in ctx.index.by_callee if callee.name in ("llvm.dbg.declare", "llvm.dbg.value")]
    calls = [call for callee in callees if has_its_proper_type(callee) for call in ctx.index.by_callee[callee]]
    damaged = ctx.shared(damaged_instructions)
    sound = [call for call in reversed(calls) if call not in damaged and len(call.operands) >= 3]
    # A variable has a call for each of its values, and these differ in nothing that is checked.
    return list({_debug_call_key(call): call for call in sound}.values())[::-1]


def _debug_call_key(call: Call) -> Hashable:
    first = call.operands[0]
    is_value = isinstance(first, MetadataOperand) and isinstance(first.metadata, MDValue)
    scope = call.location.fields.get("scope", "") if call.location else None
    return is_value or first, call.operands[-2], call.operands[-1], scope


@check(VALID, over=_debug_calls, needs=Needs.WHOLE_MODULE)
def debug_call_is_well_formed(ctx: Context, call: Call) -> None:
    if problem := _debug_call_problem(ctx, call):
        ctx.report(VALID, f"this debug call {problem}", hint=_HINT, at=call)


def _debug_call_problem(ctx: Context, call: Call) -> str:
    value, variable, expression = (
        operand.metadata if isinstance(operand, MetadataOperand) else None
        for operand in (call.operands[0], *call.operands[-2:])
    )
    if not isinstance(value, MDValue) and not (isinstance(value, MDTuple) and not value.operands):
        return f"describes a {_kind(value)}, not a value"
    if not isinstance(variable, DINode) or variable.kind != "DILocalVariable":
        return f"has a {_kind(variable)} where its DILocalVariable belongs"
    if not isinstance(expression, DINode) or expression.kind != "DIExpression":
        return f"has a {_kind(expression)} where its DIExpression belongs"
    if call.location is None:
        return "has no !dbg location"
    home, here = _follow(ctx, variable, "scope"), _follow(ctx, call.location, "scope")
    if home is not here and home.kind == here.kind == "DISubprogram":
        return f"is located in {_title(here)}, but its variable belongs to {_title(home)}"
    piece, type_ = _bit_piece(expression), variable.fields.get("type")
    type_ = ctx.shared(_named_types).get(type_.text) if isinstance(type_, MDString) else type_
    size = _number(_follow(ctx, type_, "baseType"), "size") if piece and isinstance(type_, DINode) else 0
    if piece and size and (sum(piece) > size or piece[1] == size) and not _number(variable, "flags") & _ARTIFICIAL:
        return f"describes {piece[1]} bits from bit {piece[0]}, which is not a proper part of its {size}-bit variable"
    return ""


def _described_function(subprogram: DINode) -> Function | None:
    wrapped = subprogram.fields.get("function")
    return wrapped.value if isinstance(wrapped, MDValue) and isinstance(wrapped.value, Function) else None


@check(VALID, over=lambda ctx: [nodes] if (nodes := _debug_nodes(ctx)) else [], needs=Needs.WHOLE_MODULE)
def debug_info_fits_the_module(ctx: Context, nodes: list[DINode]) -> None:
    if (version := module_flag(ctx.module, "Debug Info Version")) != _DEBUG_INFO_VERSION:
        found = f"is {version}" if isinstance(version, int) else "is missing"
        message = f"the module has debug info, but its 'Debug Info Version' flag {found}; LLVM 3.7 needs 3"
        if _strips_anything(ctx):
            ctx.report(VALID, message, hint="DXC drops such debug info with a warning, which its validator refuses.")
    if any(_kind(unit) != "DICompileUnit" for unit in ctx.module.named_metadata.get("llvm.dbg.cu", ())):
        ctx.report(VALID, "!llvm.dbg.cu lists a node that is not a DICompileUnit", hint=_HINT)
    described = {_described_function(node) for node in nodes if node.kind == "DISubprogram"}
    for instruction in (each for inventory in ctx.inventories.values() for each in inventory.annotated):
        function, location = instruction.block.function, instruction.location
        if location is not None and location.kind != "DILocation":
            ctx.report(VALID, f"!dbg is a {location.kind}, not a DILocation", hint=_HINT, at=instruction)
        elif location is not None and function in described:
            owner = _follow(ctx, _follow(ctx, location, "inlinedAt"), "scope")
            name = owner.fields.get("linkageName") or owner.fields.get("name")
            if owner.kind == "DISubprogram" and name != function.name and _described_function(owner) is not function:
                message = f"the !dbg location lies in {_title(owner)}, which does not describe {symbol(function)}"
                ctx.report(VALID, message, hint=f"Inlined code needs an inlinedAt location. {_HINT}", at=instruction)
                described.remove(function)


def _strips_anything(ctx: Context) -> bool:
    """Text loses such debug info when it is assembled, so only bitcode is refused for it."""
    module = ctx.module
    has_roots = any(name.startswith("llvm.dbg.") for name in module.named_metadata)
    is_bitcode = any(isinstance(function.origin, int) for function in module.functions)
    return is_bitcode and (has_roots or any(each.locations for each in ctx.inventories.values()))
