"""The lines of the explorer's listing, in their readable form and in DXC's."""

from dxilkit.common.spans import Span, Spans, joined, shortened, text_of
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operation_of
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDTuple, MDValue
from dxilkit.ir.values import ConstantInt
from dxilkit.spec.meanings import meaning_of
from dxilkit.spec.operations import Operation
from dxilkit.views.html import Html, coloured, shorten
from dxilkit.views.listings.exact import ExactText
from dxilkit.views.listings.metadata import Operand, Role, metadata_roles
from dxilkit.views.listings.text import PlainText
from dxilkit.views.listings.words import Words, noted
from dxilkit.widgets.cross_references import CrossReferences

# A debug module has each source file in one line.
LONGEST_LINE = 2000
LINES_PER_PAGE = 200
_FAULT_NOTES = ("  ; ERROR: ", "  ; WARNING: ")
_INDENT = Span("  ")


def live_html(spans: Spans) -> Html:
    """Code in which a value has `data-value`, and an operation or opcode has its meaning as a tooltip."""
    return coloured(spans, describe=_attributes)


def _attributes(span: Span) -> dict[str, object]:
    name = span.subject.name if isinstance(span.subject, Operation) else span.text if span.kind == "keyword" else ""
    is_named = span.kind == "value" or span.text.startswith("@")
    return {
        "data_value": span.text if is_named else None,
        "title": f"{name}: {meaning_of(name)}" if meaning_of(name) else None,
    }


class ListingLines:
    """Lines count from 0."""

    def __init__(self, references: CrossReferences) -> None:
        self._references = references
        self._code, self._lines = references.content.shown_code, references.content.listing.lines

    def texts(self) -> list[str]:
        """Each line's readable form, or "" where that is the line itself."""
        texts = (shorten(text_of(self._readable(line) or ()), LONGEST_LINE) for line in range(len(self._lines)))
        return ["" if text == listed else text for text, listed in zip(texts, self._lines, strict=True)]

    def page(self, number: int, is_exact: bool) -> list[Html]:
        lines = range(number * LINES_PER_PAGE, min((number + 1) * LINES_PER_PAGE, len(self._lines)))
        spelled = ((None if is_exact else self._readable(line)) or self._exact(line) for line in lines)
        return [live_html(shortened(spans, LONGEST_LINE)) for spans in spelled]

    def _exact(self, line: int) -> Spans:
        thing = self._references.at_line(line)
        operation = operation_of(thing) if isinstance(thing, Instruction) else None
        return self._code.shared(ExactText).spans(shorten(self._lines[line], LONGEST_LINE), operation)

    def _readable(self, line: int) -> Spans | None:
        thing = self._references.at_line(line)
        if isinstance(thing, Instruction):
            listed = self._code.printer.instruction_texts(thing.block.function)[thing.index]
            is_own_line = self._references.line_of(thing) == line and "\n" not in listed
            is_faulty = self._lines[line].startswith(_FAULT_NOTES, len(_INDENT.text) + len(listed))
            return [_INDENT, *self._code.shared(PlainText).spans(thing)] if is_own_line and not is_faulty else None
        if isinstance(thing, BasicBlock) and thing.index:
            return _label(self._code, thing)
        if isinstance(thing, MDTuple) and (roles := self._code.shared(metadata_roles).get(thing)):
            return _metadata(self._code.shared(Words), thing, roles)
        return None


def _label(code: Code, block: BasicBlock) -> Spans:
    flow, words = code.control_flow(block.function), code.shared(Words)
    loop = flow.innermost_loop[block.index]
    role = "loop header" if loop and loop.header == block.index else ""
    sources = joined(words.value(block.function.blocks[source]) for source in flow.predecessors[block.index])
    return [
        *words.value(block),
        Span(":"),
        *noted(role if flow.is_reachable(block.index) else "unreachable"),
        *([Span("  from ", "comment"), *sources] if sources else []),
    ]


def _metadata(words: Words, node: MDTuple, roles: list[Role]) -> Spans:
    titles = "; also ".join(dict.fromkeys(role.title for role in roles))
    operands = joined(_operand(words, operand, roles[0].is_list) for operand in roles[0].operands)
    return [*words.metadata(node), Span(" ="), *noted(titles), Span(" {"), *operands, Span("}")]


def _operand(words: Words, operand: Operand, is_in_list: bool) -> Spans:
    value = operand.metadata.value if isinstance(operand.metadata, MDValue) else None
    spans = words.value(value) if isinstance(value, ConstantInt) else words.metadata(operand.metadata)
    name = Span(f"{operand.slot.name.replace(' ', '_').replace('-', '_')}=", "operand")
    return [*([] if is_in_list else [name]), *spans, *noted(operand.meaning)]
