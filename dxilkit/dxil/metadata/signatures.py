"""An entry point's three signatures."""

from dxilkit.dxil.metadata.fields import Fields
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.spec.enums import ComponentType, InterpolationMode, SemanticKind
from dxilkit.spec.semantics import effective_kind, interpretation_at, signature_point
from dxilkit.spec.tags import ElementTag


def read_signatures(record: Fields, entry: Entry) -> None:
    for signature in entry.signatures:
        signature.point = signature_point(entry.kind, signature.kind)
    lists = record.optional(2, "signature list", 3)
    if lists is None:
        return
    for position, signature in enumerate(entry.signatures):
        with record.reading.surviving():
            elements = lists.optional(position, f"{signature.title} signature")
            for index, node in enumerate(elements.operands if elements else ()):
                element = SignatureElement(index)
                signature.elements.append(element)
                with record.reading.surviving():
                    what = f"{signature.title} element {index} of {record.what}"
                    _read_element(Fields(record.reading, node, what, 11), element, signature)


def _read_element(fields: Fields, element: SignatureElement, signature: Signature) -> None:
    element.node = fields.node
    element.id = fields.integer(0, "id")
    element.name = fields.text(1, "semantic")
    element.component_type = ComponentType(fields.integer(2, "component type", 8))
    if element.component_type in (ComponentType.PackedS8x32, ComponentType.PackedU8x32):
        element.component_type = ComponentType.U32
    element.stored_kind = SemanticKind(fields.integer(3, "system value", 8))
    element.kind = effective_kind(element.stored_kind, signature.point)
    element.interpretation = interpretation_at(element.kind, signature.point)
    element.semantic_indices = fields.integers(4, "semantic index list")
    if not element.semantic_indices and element.kind != SemanticKind.Arbitrary:
        # The first compilers gave system values no index.
        element.semantic_indices = (0,)
    element.interpolation = InterpolationMode(fields.integer(5, "interpolation mode", 8))
    element.rows = fields.integer(6, "row count")
    element.columns = fields.integer(7, "column count", 8)
    element.start_row = fields.signed(8, "start row")
    element.start_column = fields.signed(9, "start column", 8)
    if properties := fields.optional(10, "properties"):
        _read_properties(properties, element)


def _read_properties(properties: Fields, element: SignatureElement) -> None:
    for tag, at in properties.tagged():
        match tag:
            case ElementTag.STREAM:
                element.stream = properties.integer(at, "output stream")
            case ElementTag.SYMBOL:
                pass  # The element's global symbol, which only the compiler's own passes use.
            case ElementTag.DYNAMIC_MASK:
                element.dynamic_mask = properties.integer(at, "dynamic index mask")
            case ElementTag.USED_MASK:
                element.usage_mask = properties.integer(at, "usage mask")
            case _:
                properties.note_unknown(tag)
