"""The ATTRIBUTE_GROUPS and ATTRIBUTES blocks."""

from collections.abc import Iterable, Iterator

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import AttributeCode, AttributeForm, BlockId
from dxilkit.bitcode.context import UINT32, BadRecord, Context, require, text
from dxilkit.bitcode.record_names import NEWER_ATTRIBUTES, NEWER_HINT
from dxilkit.errors import LimitError
from dxilkit.ir.attributes import Attribute, AttributeList, AttributeSet, in_listing_order

# Newer LLVM's forms: a type attribute without and with its type, then a range.
_TYPE, _TYPE_WITH_ID, _RANGE = 5, 6, 7
# A short record can name a long group many times.
_MAX_LISTED_ATTRIBUTES = 1_000_000

# LLVM 3.2's mask, from bit 0 up and then from bit 32 up; "-" is not a keyword.
_OLD_LOW = (
    "zeroext signext noreturn inreg sret nounwind noalias byval nest readnone readonly noinline alwaysinline optsize "
    "ssp sspreq"
)
_OLD_HIGH = (
    "nocapture noredzone noimplicitfloat naked inlinehint - - - returns_twice uwtable nonlazybind sanitize_address "
    "minsize noduplicate sspstrong sanitize_thread sanitize_memory nobuiltin returned cold"
)


class AttributeReader:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._groups: dict[int, tuple[int, list[Attribute]]] = {}
        self._listed = 0

    def on_group(self, code: int, operands: list[int]) -> None:
        if code != AttributeCode.GROUP_ENTRY:
            self._context.ignore_record(BlockId.ATTRIBUTE_GROUPS, code)
            return
        require(operands, 3, None, "an attribute group's", "its id, what it applies to, then its attributes")
        attributes: list[Attribute] = []
        self._groups[operands[0]] = operands[1] & UINT32, attributes
        rest = iter(operands[2:])
        for form in rest:
            attributes.extend(self._attribute(operands[0], form, rest))

    def _attribute(self, group: int, form: int, rest: Iterator[int]) -> Iterator[Attribute]:
        def take() -> int:
            number = next(rest, None)
            if number is None:
                raise BadRecord(f"attribute group {group} ends in the middle of an attribute")
            return number

        if form in (AttributeForm.STRING, AttributeForm.STRING_PAIR):
            key = text(list(iter(take, 0)))
            value = text(list(iter(take, 0))) if form == AttributeForm.STRING_PAIR else ""
            yield Attribute(key, value or None, is_string=True)
        elif form in (AttributeForm.KEYWORD, AttributeForm.NUMBER):
            name = self._name(group, take())
            if form == AttributeForm.KEYWORD:
                yield Attribute(name)
            elif (number := take()) or name not in codes.NUMBER_ATTRIBUTES:
                yield Attribute(name, number)
        elif form in (_TYPE, _TYPE_WITH_ID, _RANGE):
            name = (codes.ATTRIBUTE_KINDS | NEWER_ATTRIBUTES).get(take(), "an attribute")
            payload = "range" if form == _RANGE else "type"
            message = f"attribute group {group} holds {name} with a {payload}, which LLVM 3.7 does not have"
            raise BadRecord(message, NEWER_HINT)
        else:
            raise BadRecord(f"attribute group {group} holds an attribute of form {form}; LLVM 3.7 has 0, 1, 3 and 4")

    def _name(self, group: int, kind: int) -> str:
        if kind in codes.ATTRIBUTE_KINDS:
            return codes.ATTRIBUTE_KINDS[kind]
        start = f"attribute group {group} holds attribute kind {kind}"
        if name := NEWER_ATTRIBUTES.get(kind):
            hint = "LLVM 3.7 says this with readnone, readonly and argmemonly. " if name == "memory" else ""
            self._context.note(f"{start} ({name}), which LLVM 3.7 does not have", hint + NEWER_HINT)
        else:
            self._context.note(f"{start}; LLVM 3.7 has kinds 1 to {len(codes.ATTRIBUTE_KINDS)}")
        return name or f"attribute{kind}"

    def on_list(self, code: int, operands: list[int]) -> None:
        if code == AttributeCode.ENTRY:
            for number in operands:
                if number not in self._groups and not self._context.has_gaps:
                    message = f"attribute group {number} does not exist; DXC reads it as no attributes"
                    self._context.note_once(message, tolerated=True)
            self._add_list(self._groups[number] for number in operands if number in self._groups)
        elif code == AttributeCode.ENTRY_OLD:
            self._add_list((slot, _from_mask(mask)) for slot, mask in zip(operands[::2], operands[1::2], strict=False))
            if len(operands) % 2:
                raise BadRecord(f"an old-style attribute list has {len(operands)} operands, but they come in pairs")
        else:
            self._context.ignore_record(BlockId.ATTRIBUTES, code)

    def _add_list(self, groups: Iterable[tuple[int, list[Attribute]]]) -> None:
        slots: dict[int, list[Attribute]] = {}
        for slot, attributes in groups:
            self._listed += len(attributes)
            if self._listed > _MAX_LISTED_ATTRIBUTES:
                raise LimitError(f"the attribute lists hold more than {_MAX_LISTED_ATTRIBUTES:,} attributes")
            slots.setdefault(slot, []).extend(attributes)
        sets = {slot: _ordered(attributes) for slot, attributes in sorted(slots.items()) if attributes}
        function, result = sets.pop(codes.FUNCTION_SLOT, ()), sets.pop(0, ())
        parameters = {slot - 1: attributes for slot, attributes in sets.items()}
        self._context.attribute_lists.append(AttributeList(function, result, parameters))


def _ordered(attributes: list[Attribute]) -> AttributeSet:
    unique = {(attribute.name, attribute.is_string): attribute for attribute in attributes}
    return in_listing_order(tuple(unique.values()))


def _from_mask(mask: int) -> list[Attribute]:
    keywords = [*enumerate(_OLD_LOW.split()), *enumerate(_OLD_HIGH.split(), 32)]
    attributes = [Attribute(name) for bit, name in keywords if mask >> bit & 1 and name != "-"]
    if alignment := mask >> 16 & 0xFFFF:
        attributes.append(Attribute("align", alignment))
    if stack := mask >> 37 & 7:
        attributes.append(Attribute("alignstack", 1 << (stack - 1)))
    return attributes
