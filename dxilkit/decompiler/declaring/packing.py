"""HLSL cannot say where a signature's element goes. DXC puts each in the first row that has room for it."""

from collections.abc import Sequence

from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.spec.enums import Interpretation, SigPointKind


def in_packing_order(elements: Sequence[SignatureElement]) -> Sequence[SignatureElement]:
    """As they are, unless they were packed in another order than they are listed."""
    packed = [each for each in elements if each.interpretation in (Interpretation.Arb, Interpretation.SV)]
    rows = list(dict.fromkeys(each.start_row for each in packed))
    return elements if rows == sorted(rows) else sorted(elements, key=lambda each: (each.start_row, each.start_column))


def would_move(signature: Signature) -> SignatureElement | None:
    """An element that another compiler has put in a row of its own, where DXC would add it to an earlier one."""
    rows: dict[tuple[int, int], list[SignatureElement]] = {}
    for element in signature.elements if signature.point != SigPointKind.VSIn else ():
        for row in range(element.start_row, element.start_row + min(element.rows, 32)):
            rows.setdefault((element.stream, row), []).append(element)
    plain = [held for _, held in sorted(rows.items()) if all(map(_is_plain, held))]
    for position, (element, *_) in enumerate(plain):
        for earlier in plain[:position]:
            has_room = sum(each.columns for each in (element, *earlier)) <= 4
            if has_room and _packing_class(earlier[0]) == _packing_class(element):
                return element
    return None


def _is_plain(element: SignatureElement) -> bool:
    return element.interpretation == Interpretation.Arb and element.rows == 1 and element.is_allocated


def _packing_class(element: SignatureElement) -> tuple[int, int, int]:
    return element.stream, element.interpolation, element.component_type.bits
