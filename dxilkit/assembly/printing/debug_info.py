"""Debug info nodes as text."""

from collections.abc import Callable

from dxilkit.assembly.keywords import INLINE_NODES
from dxilkit.ir import dwarf
from dxilkit.ir.debug_fields import DEFAULT_TAGS, ENUMERATIONS, FIELDS
from dxilkit.ir.metadata import DebugField, DINode, Keyword, Metadata
from dxilkit.ir.names import quote_string

Reference = Callable[[Metadata | None], str]

_EMPTY: dict[str, DebugField] = {"node": None, "string": "", "nodes": ()}


def spell_debug_node(node: DINode, reference: Reference, as_written: bool) -> str:
    """`as_written` keeps newer LLVM's fields and their order."""
    if node.kind in INLINE_NODES:
        elements = node.fields.get("elements")
        items = _elements(elements if isinstance(elements, tuple) else (), reference)
    elif as_written or node.kind not in FIELDS:
        known = FIELDS.get(node.kind, {})
        items = [
            f"{name}: {_field(value, known[name].form if name in known else '', reference)}"
            for name, value in node.fields.items()
        ]
    else:
        items = _listed_fields(node, reference)
    return f"!{node.kind}({', '.join(items)})"


def _listed_fields(node: DINode, reference: Reference) -> list[str]:
    fields, items = node.fields, []
    for name, form, is_always_shown in FIELDS[node.kind].values():
        value = fields.get(name)
        if not value:
            if not is_always_shown or (name == "arg" and fields.get("tag") == dwarf.TAG_AUTO_VARIABLE):
                continue
            value = _EMPTY.get(form, 0)
        if form == "int":
            items.append(f"{name}: {value}")
        elif form == "node" and isinstance(value, Metadata):
            items.append(f"{name}: {reference(value)}")
        elif name != "tag" or value != DEFAULT_TAGS.get(node.kind):
            items.append(f"{name}: {_field(value, form, reference)}")
    return items


def _field(value: DebugField, form: str, reference: Reference) -> str:
    if value is None or isinstance(value, Metadata):
        return reference(value)
    if isinstance(value, str):
        return value if isinstance(value, Keyword) else quote_string(value)
    if isinstance(value, tuple):
        return f"{{{', '.join(_field(item, '', reference) for item in value)}}}"
    if form == "bool":
        return "true" if value else "false"
    if form == "flags":
        return _flags(value)
    return ENUMERATIONS.get(form, {}).get(value) or str(value)


def _flags(flags: int) -> str:
    bits = [flags & dwarf.ACCESS_MASK, *(bit for bit in dwarf.FLAGS if bit > dwarf.ACCESS_MASK and flags & bit)]
    words = [dwarf.FLAGS[bit] for bit in bits if bit]
    rest = flags - sum(bits)
    return " | ".join([*words, str(rest)] if rest or not words else words)


def _elements(elements: tuple[Metadata | Keyword | int | None, ...], reference: Reference) -> list[str]:
    """Operations have their names only if the whole expression is one that LLVM 3.7 allows."""
    plain = [_field(element, "", reference) for element in elements]
    named = list(plain)
    position = 0
    while position < len(elements):
        operation = elements[position]
        if not isinstance(operation, int) or operation not in dwarf.OPERATIONS:
            return plain
        named[position], arguments = dwarf.OPERATIONS[operation]
        position += 1 + arguments
        if position > len(elements) or (operation == dwarf.OP_BIT_PIECE and position < len(elements)):
            return plain
    return named
