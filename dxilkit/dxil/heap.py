"""The resources that a shader takes from the descriptor heaps, which no metadata declares."""

from typing import NamedTuple

from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle


class HeapResource(NamedTuple):
    """All that the code takes from one place in a heap, or by any dynamic index, as one kind of resource."""

    label: str
    kind: str


def heap_resource(handle: Handle | None) -> HeapResource | None:
    """None unless the handle comes from a heap and has been told its kind."""
    if handle is None or not handle.heap or handle.resources or handle.properties is None:
        return None
    return HeapResource(handle.label, handle.properties.description)


def heap_resources(code: Code) -> list[HeapResource]:
    annotated = map(code.handles.resolve, code.index.by_operation.get("AnnotateHandle", ()))
    return list(dict.fromkeys(filter(None, map(heap_resource, annotated))))
