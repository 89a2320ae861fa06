"""One record's bits, field by field, beside what they encode."""

from bisect import bisect_left
from itertools import islice
from typing import NamedTuple

from dxilkit.bitcode.codes import BlockId
from dxilkit.bitcode.record_layouts import Role, operand_roles
from dxilkit.bitcode.records import Node, RecordTree
from dxilkit.bitstream.fields import Span, digits, split_entry
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operand_name
from dxilkit.ir.instructions import Call, Compare, Instruction
from dxilkit.ir.wording import brief
from dxilkit.views import html
from dxilkit.views.html import Html, tag
from dxilkit.views.view import View

_FIELDS_SHOWN = 48
_FIXED_IDS = ("the end of the block", "a block", "the definition of an abbreviation", "an unabbreviated record")
_KEY = (
    "Fields, and the chunks of a vbr field, are in stream order; the digits of each are written with the most "
    "significant first. A chunk's underlined top bit says whether another, more significant chunk follows."
)


class _Row(NamedTuple):
    span: Span
    chunks: list[str]
    name: str
    meaning: str


def record_title(node: Node) -> str:
    return f"{node.name} {brief(node.note)}".strip()


class RecordView(View):
    """The fields of one record, abbreviation or block header."""

    _styles = ("bitstream",)

    def __init__(self, tree: RecordTree, node: Node, code: Code) -> None:
        self._tree, self._node, self._code = tree, node, code
        self._instruction = self._encoded_instruction()
        code.module.load_bodies()
        self._faults = [fault for fault in code.module.faults if fault.place.bit == node.bit][:10]
        bits, parent = tree.stream.bits, node.parent
        spans = () if node.kind == "unreadable" else split_entry(bits, node.bit, node.id_width, node.abbreviation)
        operands = (node.operands or [])[:_FIELDS_SHOWN]
        roles = list(operand_roles(parent.code if parent else None, node.code, operands))
        self._rows = [
            _Row(span, digits(bits, span), *self._explain(span, roles)) for span in islice(spans, _FIELDS_SHOWN)
        ]
        self._bits_left = node.end - self._rows[-1].span.end if self._rows and node.kind != "block" else 0

    def _encoded_instruction(self) -> Instruction | None:
        node = self._node
        if node.parent is None or node.parent.code != BlockId.FUNCTION:
            return None
        for function in self._code.module.definitions:
            position = bisect_left(function.instructions, node.bit, key=lambda instruction: instruction.bit or 0)
            if position < len(function.instructions) and function.instructions[position].bit == node.bit:
                return function.instructions[position]
        return None

    def _explain(self, span: Span, roles: list[Role]) -> tuple[str, str]:
        """A field's name, and what its value means."""
        node, number = self._node, span.value if isinstance(span.value, int) else 0
        if span.name == "abbreviation id":
            return span.name, _FIXED_IDS[number] if number < len(_FIXED_IDS) else f"[{node.abbreviation}]"
        if span.operand is None:
            return span.name, node.name if span.name in ("record code", "block id") else ""
        role = roles[span.operand]
        if role.name == "character":
            return role.name, repr(chr(number)) if 32 <= number < 127 else ""
        if role.is_type:
            return role.name, brief(self._tree.types[number]) if number < len(self._tree.types) else "no such type"
        return self._explain_operand(role, self._instruction) if self._instruction else (role.name, "")

    def _explain_operand(self, role: Role, instruction: Instruction) -> tuple[str, str]:
        printer, position = self._code.printer, role.position
        if instruction.opcode == "invalid":
            return role.name, ""
        if isinstance(instruction, Call) and role.name == "callee":
            return role.name, brief(printer.value(instruction.callee))
        if position is not None and position < len(instruction.operands):
            name = operand_name(instruction, position) if isinstance(instruction, Call) else None
            return f"{role.name} ({name})" if name else role.name, brief(
                printer.typed_value(instruction.operands[position])
            )
        words = {
            "operation": getattr(instruction, "operation", instruction.opcode),
            "flags": " ".join(instruction.flags),
            "predicate": instruction.predicate if isinstance(instruction, Compare) else "",
        }
        return role.name, words.get(role.name, "")

    def _subject(self) -> str:
        instruction = self._instruction
        if instruction is None:
            return f"{self._node.name} {self._node.operand_text()}".strip()
        return self._code.printer.instruction_texts(instruction.block.function)[instruction.index].strip()[:2000]

    def _place(self) -> str:
        node = self._node
        parts = [f"bits {node.bit} to {node.end - 1}", counted(node.bits, "bit")]
        parts += [f"in {record_title(node.parent)}"] if node.parent else []
        parts += [f"instruction {self._instruction.index}"] if self._instruction else []
        return " \u00b7 ".join(parts)

    def _html(self) -> Html:
        rows = [
            (
                row.span.bit,
                _chunks(row, position),
                tag("span", row.span.encoding, class_="dk-bits-whole"),
                tag("span", row.span.value, class_="dk-bits-mono dk-bits-whole"),
                row.name,
                tag("span", row.meaning, class_="dk-bits-mono"),
            )
            for position, row in enumerate(self._rows)
        ]
        strip = tag(
            "div",
            (_chunks(row, position) for position, row in enumerate(self._rows) if row.chunks),
            class_="dk-bits-strip",
        )
        is_relative = self._instruction is not None and bool(self._instruction.operands)
        key = _KEY + " A value operand counts back from the next value to be defined." * is_relative
        return html.escape(
            [
                html.heading(self._node.name, html.muted(self._place())),
                tag("pre", self._subject()),
                [html.note(fault.message, tone="warn" if fault.is_tolerated else "bad") for fault in self._faults],
                [strip, html.table(("bit", "bits", "encoding", "value", "field", "meaning"), rows, _FIELDS_SHOWN)]
                if rows
                else None,
                tag("div", html.muted(f"\u2026 and {counted(self._bits_left, 'bit')} more"))
                if self._bits_left
                else None,
                tag("div", html.muted(key), class_="dk-bits-key") if rows else None,
            ]
        )

    def _text(self) -> str:
        lines = [
            f"{self._node.name}, {self._place()}",
            self._subject(),
            *(f"! {fault.message}" for fault in self._faults),
        ]
        width = max((len(" ".join(row.chunks)) for row in self._rows), default=0)
        for span, chunks, name, meaning in self._rows:
            line = f"{span.bit:9}  {' '.join(chunks):{width}}  {span.encoding:10} {span.value:>6}  {name}"
            lines.append(f"{line}: {meaning}" if meaning else line)
        lines += [f"... and {counted(self._bits_left, 'bit')} more"] if self._bits_left else []
        return "\n".join(map(visible, lines))


def _chunks(row: _Row, position: int) -> Html:
    if not row.chunks:
        return html.muted("none")
    chunks = [tag("span", [tag("u", chunk[0]), chunk[1:]] if row.span.chunk_width else chunk) for chunk in row.chunks]
    return tag("span", chunks, class_="dk-bits-field", style=f"--dk-tone:var(--dk-c{position % 4})", title=row.name)
