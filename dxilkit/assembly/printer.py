"""A module as the text that DXC lists it in."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, starmap

from dxilkit.analysis.inventory import Inventories
from dxilkit.assembly.printing.declarations import DeclarationSpeller
from dxilkit.assembly.printing.instructions import BodySpeller, CallFrames
from dxilkit.assembly.printing.operands import Memo, Operands
from dxilkit.assembly.printing.words import attribute_words, metadata_name, one_line
from dxilkit.common.collector import collector_paused
from dxilkit.errors import Fault
from dxilkit.ir.attributes import AttributeList
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode, Metadata
from dxilkit.ir.module import Function, Module
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value

_PREDECESSOR_COLUMN = 50
_PARTIAL_NOTE = "; PARTIAL: the module is damaged, and this is only what could be read of it."


@dataclass(eq=False)
class Listing:
    """The dictionaries give the index in `lines` that each thing starts on.

    An entry block with no label starts on its function's line.
    """

    lines: list[str] = field(default_factory=list)
    function_lines: dict[Function, int] = field(default_factory=dict)
    block_lines: dict[BasicBlock, int] = field(default_factory=dict)
    instruction_starts: list[tuple[list[Instruction], Sequence[int]]] = field(default_factory=list)
    metadata_lines: dict[MDNode, int] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        return "\n".join([*self.lines, ""])

    @cached_property
    def instruction_lines(self) -> dict[Instruction, int]:
        return dict(chain.from_iterable(starmap(zip, self.instruction_starts)))

    def add_paragraph(self, lines: list[str]) -> None:
        if lines and self.lines:
            self.lines.append("")
        self.lines += lines


class Printer:
    """Spells one module, which must not change afterwards. Illegal code is printed as it was written."""

    def __init__(self, module: Module, inventories: Inventories | None = None) -> None:
        self.module = module
        self._operands = Operands(module, Inventories() if inventories is None else inventories)
        self._call_frames: CallFrames = {}
        self._declarations = DeclarationSpeller(self._operands)
        self._keywords = Memo(_function_keywords)
        self._lines: dict[Function, list[str]] = {}
        self._texts: dict[Function, list[str]] = {}

    def type(self, type_: Type) -> str:
        """As `str(type_)`, but a struct with no name has its number."""
        return self._operands.types[type_]

    def value(self, value: Value) -> str:
        """`%3`, `@main` or `1.000000e+00`."""
        if isinstance(value, Instruction) and (name := self._operands.local_names(value.block.function).get(value)):
            return name
        return self._operands.names[value]

    def typed_value(self, value: Value) -> str:
        """`float %3`."""
        return self._operands.typed[value]

    def block_label(self, block: BasicBlock) -> str:
        """`%5` or `%entry`, as a branch names it."""
        return self._operands.names[block]

    def metadata(self, metadata: Metadata | None) -> str:
        """As an operand: `!7`, `!"main"`, `i32 1` or `null`."""
        return self._operands.references[metadata]

    def metadata_body(self, node: MDNode) -> str:
        """What follows `!7 = `."""
        return self._operands.node_body(node)

    def function_header(self, function: Function) -> str:
        """The `define` or `declare` line, without its brace."""
        return self._declarations.function(function)

    def instruction_texts(self, function: Function) -> list[str]:
        """By instruction index, without indent or comment. A `switch` spans several lines."""
        if function not in self._texts:
            self._texts[function] = [line[2:] for line in self._instruction_lines(function)]
        return self._texts[function]

    @collector_paused()
    def listing(self, comments: Mapping[Instruction, str] | None = None) -> Listing:
        """`comments` are the texts to put after instructions' `;`. A faulty instruction's comment is its faults."""
        self.module.load_bodies()
        marks, other_faults = self._place_faults()
        bodies = {function: self._instruction_lines(function).copy() for function in self.module.definitions}
        comments = {**(comments or {}), **marks}
        endings = {comment: f"  ; {one_line(comment)}" for comment in set(comments.values())}
        for instruction, comment in comments.items():
            bodies[instruction.block.function][instruction.index] += endings[comment]
        listing = Listing()
        listing.add_paragraph([_PARTIAL_NOTE] if self.module.is_partial else [])
        for section in self._declarations.sections():
            listing.add_paragraph(section)
        for function in self.module.functions:
            self._add_function(listing, function, bodies.get(function, []))
        self._add_attribute_groups(listing)
        self._add_metadata(listing)
        listing.add_paragraph([f"; {one_line(_fault_note(fault))}" for fault in other_faults])
        return listing

    def _instruction_lines(self, function: Function) -> list[str]:
        if function not in self._lines:
            self._lines[function] = BodySpeller(function, self._operands, self._call_frames).lines()
        return self._lines[function]

    def _place_faults(self) -> tuple[dict[Instruction, str], list[Fault]]:
        bodies = {function.name: function.instructions for function in self.module.definitions}
        marks: dict[Instruction, list[str]] = defaultdict(list)
        others = []
        for fault in self.module.faults:
            body = bodies.get(fault.place.function, []) if fault.place.function is not None else []
            if fault.place.instruction is not None and 0 <= fault.place.instruction < len(body):
                marks[body[fault.place.instruction]].append(_fault_note(fault))
            else:
                others.append(fault)
        return {instruction: "; ".join(notes) for instruction, notes in marks.items()}, others

    def _add_function(self, listing: Listing, function: Function, body: list[str]) -> None:
        keywords = self._keywords[function.attributes]
        header = self.function_header(function) + ("" if function.is_declaration else " {")
        listing.add_paragraph([f"; Function Attrs: {keywords}", header] if keywords else [header])
        listing.function_lines[function] = len(listing.lines) - 1
        if function.is_declaration:
            return
        predecessors = defaultdict(list)
        labels = self._operands.local_names(function)
        for block in reversed(function.blocks):
            for successor in block.successors:
                predecessors[successor].append(labels[block])
        start = 0
        for block in function.blocks:
            if label := self._label_line(block, labels[block][1:], predecessors[block]):
                listing.lines += ["", label] if block.index else [label]
            listing.block_lines[block] = len(listing.lines) - 1
            self._add_instructions(listing, block, body[start : (start := start + len(block.instructions))])
        listing.lines.append("}")

    def _label_line(self, block: BasicBlock, name: str, predecessors: list[str]) -> str:
        if block.name or (self._operands.is_modern and (block.index or predecessors)):
            label = f"{name}:"
        else:
            label = f"; <label>:{name}" if predecessors else ""
        if not block.index:
            return label
        note = f"preds = {', '.join(predecessors)}" if predecessors else "No predecessors!"
        return f"{label:<{_PREDECESSOR_COLUMN - 1}} ; {note}"

    def _add_instructions(self, listing: Listing, block: BasicBlock, bodies: list[str]) -> None:
        lines, records = listing.lines, block.function.debug_records
        if not records and "\n" not in "".join(bodies):
            listing.instruction_starts.append((block.instructions, range(len(lines), len(lines) + len(bodies))))
            lines += bodies
            return
        starts = []
        for instruction, body in zip(block.instructions, bodies, strict=True):
            for kind, operands in records.get(instruction, ()):
                lines.append(f"    #{kind}({', '.join(map(self.metadata, operands))})")
            starts.append(len(lines))
            lines += body.split("\n")
        listing.instruction_starts.append((block.instructions, starts))

    def _add_attribute_groups(self, listing: Listing) -> None:
        groups = self._operands.numbering.groups.items()
        listing.add_paragraph([f"attributes #{n} = {{ {attribute_words(group, True)} }}" for group, n in groups])

    def _add_metadata(self, listing: Listing) -> None:
        listing.add_paragraph(
            [
                f"{metadata_name(name)} = !{{{', '.join(map(self.metadata, nodes))}}}"
                for name, nodes in self.module.named_metadata.items()
            ]
        )
        nodes = self._operands.numbering.nodes
        listing.add_paragraph([f"!{number} = {self.metadata_body(node)}" for node, number in nodes.items()])
        first = len(listing.lines) - len(nodes)
        listing.metadata_lines = {node: first + number for node, number in nodes.items()}


def _function_keywords(attributes: AttributeList) -> str:
    return one_line(attribute_words(tuple(each for each in attributes.function if not each.is_string)))


def _fault_note(fault: Fault) -> str:
    return f"{'WARNING' if fault.is_tolerated else 'ERROR'}: {fault.message}"
