"""The strip under the explorer's views: what is selected, and the instructions that go with it."""

from dxilkit.cbuffer.model import Layout
from dxilkit.cbuffer.usage import FieldUsage
from dxilkit.common.phrases import counted
from dxilkit.common.spans import shortened, text_of
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.ir.instructions import BasicBlock, Call, Instruction
from dxilkit.ir.metadata import DINode, MDNode, MDTuple
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.ir.values import Undef, Value
from dxilkit.spec.meanings import meaning_of
from dxilkit.views.function_facts import function_facts, size_text
from dxilkit.views.graphs.calls import is_built_in
from dxilkit.views.html import Html, badge, code, escape, muted, prose, shorten, tag
from dxilkit.views.listings.exact import ExactText
from dxilkit.views.listings.metadata import Operand, metadata_roles
from dxilkit.views.listings.text import PlainText
from dxilkit.views.listings.words import Words
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.linking import Linked
from dxilkit.widgets.links import facts, link_to, name_of
from dxilkit.widgets.listing_lines import live_html
from dxilkit.widgets.value_facts import uniformity_html

_MOST_LISTED = 200
_MOST_LINKS = 12
_STATES = {"read": "read", "dynamic": "read by a dynamic index", "unread": "never read"}
_SLICE_BUTTONS = [
    tag("button", "What feeds it", data_slice="backward", title="Dim all but what this is computed from (s)"),
    tag("button", "What it affects", data_slice="forward", title="Dim all but what is computed from this (S)"),
]


def inspector_html(references: CrossReferences, linked: Linked) -> str:
    """A row with `data-line` leads to that line of the listing, from 0."""
    inspector = _Inspector(references, linked)
    details, related = inspector.details(), inspector.related()
    if not details and not related:
        return ""
    listed = tag("div", related, class_="dk-related") if related else None
    can_slice = linked.instruction or linked.layout or linked.resource is not None
    slices = tag("div", _SLICE_BUTTONS, class_="dk-slices") if can_slice else None
    return str(escape([tag("div", slices, details, class_="dk-details"), listed]))


def _title(*children: object) -> Html:
    return tag("div", [[child, " "] for child in children if child], class_="dk-subject")


class _Inspector:
    def __init__(self, references: CrossReferences, linked: Linked) -> None:
        self._references, self._linked, self._content = references, linked, references.content

    def details(self) -> list[Html | None]:
        linked = self._linked
        subject = self._subject()
        if isinstance(linked.value, MDNode):
            return [*subject, *self._metadata(linked.value)]
        if linked.instruction:
            return [*subject, *self._instruction(linked.instruction)]
        if linked.block:
            return [*subject, *self._block(linked.block)]
        if linked.function:
            return [*subject, *self._function(linked.function)]
        if linked.selection.line is not None:
            return [*subject, tag("div", code(shorten(self._content.listing.lines[linked.selection.line - 1], 2000)))]
        return [*subject]

    def related(self) -> list[Html]:
        linked, related = self._linked, self._linked.related
        if linked.source or linked.selection.hlsl_line:
            title = f"{counted(len(related), 'instruction')} from this line"
        elif linked.resource is not None or linked.layout:
            title = f"Touched by {counted(len(related), 'instruction')}"
        elif isinstance(linked.value, Value) and (related or not isinstance(linked.value, Function)):
            title = f"{counted(len(related), 'use')} of {shorten(name_of(self._references, linked.value), 40)}"
        elif related:
            title = f"Attached to {counted(len(related), 'instruction')}"
        else:
            return []
        definition = linked.value if isinstance(linked.value, Instruction) else None
        defined = [muted("Defined by"), self._row(definition)] if definition not in (None, linked.instruction) else []
        more = muted(f"\u2026 {len(related) - _MOST_LISTED:,} more: u and U step through all of them")
        rows = [self._row(instruction) for instruction in related[:_MOST_LISTED]]
        return [*defined, muted(title), *rows, *([more] if len(related) > _MOST_LISTED else [])]

    def _row(self, instruction: Instruction) -> Html:
        line = self._references.line_of(instruction) or 0
        spans = shortened(self._content.shown_code.shared(PlainText).spans(instruction), 200)
        current = "dk-row dk-current" if instruction is self._linked.instruction else "dk-row"
        where = f"{shorten(demangle(instruction.block.function.name), 60)}: {text_of(spans)}"
        return tag(
            "div", tag("i", line + 1), tag("span", live_html(spans)), class_=current, data_line=line, title=where
        )

    def _listed(self, text: str, longest: int = 600) -> Html:
        return tag("div", code(live_html(self._content.shown_code.shared(ExactText).spans(shorten(text, longest)))))

    def _links(self, things: list[BasicBlock] | list[Function]) -> list[object]:
        more = [muted(f"+{len(things) - _MOST_LINKS:,}")] if len(things) > _MOST_LINKS else []
        return [*([link_to(self._references, thing), " "] for thing in things[:_MOST_LINKS]), *more]

    def _subject(self) -> list[Html]:
        linked, selection = self._linked, self._linked.selection
        if selection.finding is not None:
            finding = self._content.outcome.findings[selection.finding]
            tone = "bad" if finding.rule.severity == "error" else "warn"
            return [_title(badge(finding.rule.id, tone), prose(shorten(finding.message, 1000)))]
        if linked.layout:
            return self._buffer(linked.layout, linked.usage)
        if linked.resource is not None:
            return [_title(*self._resource(linked.resource))]
        if linked.source:
            source = self._references.sources[linked.source.file]
            text = source.text.split("\n")[linked.source.line - 1].strip()
            return [_title(tag("b", f"{source.name}:{linked.source.line}"), code(shorten(text, 300)))]
        if selection.hlsl_line is not None:
            text = self._references.hlsl.lines[selection.hlsl_line - 1].text.strip()
            return [_title(tag("b", f"HLSL line {selection.hlsl_line}"), code(shorten(text, 300)))]
        return []

    def _buffer(self, layout: Layout, usage: FieldUsage | None) -> list[Html]:
        if usage is None:
            return [_title(tag("b", code(layout.name)), muted(layout.kind))]
        field = usage.field
        register = f" (c{field.offset // 16}.{'xyzw'[field.offset % 16 // 4]})" if layout.has_rows else ""
        state = _STATES[usage.state] + (", written" if usage.is_written else "")
        title = _title(tag("b", code(f"{layout.name}.{field.path}")), code(field.type_text), muted(state))
        return [title, facts(("offset", f"{field.offset}{register}"), ("size", counted(field.size, "byte")))]

    def _resource(self, number: int) -> list[Html]:
        runtime, label = self._content.runtime_code, tag("b", code(self._references.resource_labels[number]))
        if number < len(runtime.program.resources):
            resource = runtime.program.resources[number]
            return [label, code(runtime.handles.properties_of(resource).description), muted(resource.binding)]
        return [label, *(code(each.kind) for each, own in self._references.heap_numbers.items() if own == number)]

    def _instruction(self, instruction: Instruction) -> list[Html | None]:
        shown, operation = self._content.shown_code, complete_operation_of(instruction)
        name = operation.name if operation else instruction.opcode
        location = self._content.source_location(instruction)
        where = facts(
            ("block", link_to(self._references, instruction.block)),
            ("instruction", str(instruction.index)),
            ("bit", instruction.bit),
            ("source", shorten(f"{location.file}:{location.line}", 80) if location else None),
        )
        title = _title(tag("b", code(name)), prose(meaning_of(name)))
        varies = uniformity_html(self._references, instruction)
        if operation is None or not isinstance(instruction, Call):
            text = shown.printer.instruction_texts(instruction.block.function)[instruction.index]
            return [title, self._listed(" ".join(text.split())), varies, where]
        plain, words = shown.shared(PlainText), shown.shared(Words)
        operands = [
            (
                operand.name,
                [
                    link_to(self._references, value, text_of(words.value(value))),
                    _meaning(plain.meaning(instruction, operation, at)),
                ],
            )
            for at, (operand, value) in enumerate(zip(operation.operands, instruction.operands, strict=True))
            if not isinstance(value, Undef)
        ]
        undefined = [
            each.name
            for each, value in zip(operation.operands, instruction.operands, strict=True)
            if isinstance(value, Undef)
        ]
        result = None if instruction.type is VOID else code(shown.printer.type(instruction.type))
        return [title, facts(*operands, ("undef:", ", ".join(undefined)), ("returns", result)), varies, where]

    def _block(self, block: BasicBlock) -> list[Html | None]:
        flow, blocks = self._content.shown_code.control_flow(block.function), block.function.blocks
        dominator, loop = flow.dominators.immediate[block.index], flow.innermost_loop[block.index]
        size = f"block {block.index}, {size_text(block.instructions)}"
        state = None if flow.is_reachable(block.index) else badge("unreachable", "warn")
        ways = facts(
            ("from", self._links([blocks[each] for each in flow.predecessors[block.index]])),
            ("to", self._links([blocks[each] for each in flow.successors[block.index]])),
            ("dominator", None if dominator is None else self._links([blocks[dominator]])),
            ("loop", [self._links([blocks[loop.header]]), f"at depth {loop.depth}"] if loop else None),
        )
        return [
            _title(tag("b", code(name_of(self._references, block))), muted(size), state),
            ways,
            uniformity_html(self._references, block),
        ]

    def _function(self, function: Function) -> list[Html]:
        shown = self._content.shown_code
        entry = shown.program.entry_of(function)
        size = "only declared" if function.is_declaration else function_facts(shown, function)
        title = _title(
            tag("b", code(name_of(self._references, function))),
            badge(entry.stage, "good") if entry else None,
            muted(size),
        )
        calls = facts(
            ("calls", self._links([each for each in shown.call_graph.callees[function] if not is_built_in(each)])),
            ("called by", self._links(list(shown.call_graph.callers[function]))),
        )
        return [title, self._listed(shown.printer.function_header(function)), calls]

    def _metadata(self, node: MDNode) -> list[Html]:
        printer = self._content.shown_code.printer
        name = tag("b", link_to(self._references, node))
        roles = self._content.shown_code.shared(metadata_roles).get(node, []) if isinstance(node, MDTuple) else []
        if not roles:
            kind = "debug info" if isinstance(node, DINode) else "metadata that DXIL gives no meaning"
            return [_title(name, muted(kind)), self._listed(printer.metadata_body(node), 2000)]
        return [
            escape([_title(name, role.title), facts(*map(self._operand, role.operands[:_MOST_LISTED]))])
            for role in roles
        ]

    def _operand(self, operand: Operand) -> tuple[str, object]:
        text = shorten(self._content.shown_code.printer.metadata(operand.metadata), 80)
        value = (
            link_to(self._references, operand.metadata, text) if isinstance(operand.metadata, MDNode) else code(text)
        )
        name = operand.slot.name if operand.tag is None else f"{operand.slot.name} (tag {operand.tag})"
        return name, [value, _meaning(operand.meaning)]


def _meaning(text: str) -> Html | None:
    return tag("span", " ", text, class_="dk-t-note") if text else None
