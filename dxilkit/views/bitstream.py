"""The bitstream as a folding tree, with the size of each block."""

from collections import Counter
from typing import TYPE_CHECKING

from dxilkit.bitcode.records import Node, RecordTree
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.dxil.demangle import demangle
from dxilkit.errors import DxilError
from dxilkit.views import html
from dxilkit.views.bitstream_record import RecordView, record_title
from dxilkit.views.html import Html, tag
from dxilkit.views.view import View

if TYPE_CHECKING:
    from dxilkit.loading.content import Content

_ENTRIES_PER_BLOCK = 24
_BLOCKS_PER_BLOCK = 20
_FAULTS_SHOWN = 20
_LINES = 700


class BitstreamView(View):
    """The blocks and records of a shader's bitcode. `record` shows the bits of one of them."""

    _styles = ("bitstream",)

    def __init__(self, content: "Content") -> None:
        if content.bitcode is None:
            hint = "Assemble it first: dxilkit.load(shader.to_bytes())."
            raise DxilError("this shader was read from text, so it has no bitstream", hint=hint)
        self._code = content.shown_code
        self._part = (content.main_part if content.shown_code is content.runtime_code else "ILDB") or "Bitcode"
        self._tree = RecordTree(content.bitcode)

    def record(
        self, bit: int | None = None, *, instruction: int | None = None, function: str | None = None
    ) -> RecordView:
        """One record's bits, field by field: the record that covers `bit`, or that of an `instruction`.

        The numbers are those of the `instructions`, `records` and `findings` tables. `function` may be left out when
        the module defines only one.
        """
        if (bit is None) == (instruction is None):
            raise TypeError("give either bit or instruction")
        start = self._bit_of(function, instruction or 0) if bit is None else bit
        node = self._tree.find(start)
        if node is None:
            raise DxilError(
                f"no record covers bit {start}; records lie from bit 32 to bit {self._tree.stream.size - 1}"
            )
        return RecordView(self._tree, node, self._code)

    def _bit_of(self, name: str | None, index: int) -> int:
        defined = self._code.module.definitions
        chosen = [function for function in defined if name in (None, function.name)]
        if len(chosen) != 1:
            names = ", ".join(repr(function.name) for function in defined[:10]) or "none"
            raise DxilError(f"give function= as one of the defined functions: {names}")
        instructions = chosen[0].instructions
        if not 0 <= index < len(instructions):
            raise DxilError(f"there is no instruction {index}: the function has {len(instructions)}, numbered from 0")
        return instructions[index].bit or 0

    def _html(self) -> Html:
        module, size = self._code.module, self._tree.stream.size
        module.load_bodies()
        shown = reversed(module.faults[:_FAULTS_SHOWN])
        faults = {self._tree.find(fault.place.bit): fault.message for fault in shown if fault.place.bit}
        drawing = _Drawing(size, {node: message for node, message in faults.items() if node})
        kinds = Counter(node.kind for node, _ in self._tree.walk())
        totals = [
            counted(size // 8, "byte"),
            *(counted(kinds[kind], kind) for kind in ("block", "record", "abbreviation")),
        ]
        heading = html.heading(f"{self._part} bitstream", html.muted(" \u00b7 ".join(totals)))
        footer = html.muted("Each line starts with its bit. ", html.code(".record(bit)"), " shows how one is encoded.")
        notes = [
            html.note(f"bit {fault.place.bit}: {fault.message}", tone="warn" if fault.is_tolerated else "bad")
            for fault in module.faults[:3]
        ]
        return html.escape([heading, notes, tag("div", drawing.nodes(self._tree.roots), class_="dk-bits-tree"), footer])

    def _text(self) -> str:
        size = self._tree.stream.size
        blocks = [(node, depth) for node, depth in self._tree.walk() if node.kind in ("block", "unreadable")]
        lines = [f"{self._part} bitstream, {counted(size // 8, 'byte')}", f"{'bit':>9} {'bits':>9} {'share':>6}"]
        for node, depth in blocks[:60]:
            lines.append(f"{node.bit:9} {node.bits:9} {node.bits / size:6.1%}  {'  ' * depth}{record_title(node)}")
        if len(blocks) > 60:
            lines.append(f"... {len(blocks) - 60:,} more blocks in shader.records")
        return "\n".join(map(visible, lines))


class _Drawing:
    """Shows the start of every block until its lines run out, and whatever has a fault."""

    def __init__(self, size: int, faults: dict[Node, str]) -> None:
        self._size = size
        self._faults = faults
        self._lines_left = _LINES
        self._leading_to_faults: set[Node] = set()
        for faulty in faults:
            node: Node | None = faulty
            while node is not None:
                self._leading_to_faults.add(node)
                node = node.parent

    def nodes(self, nodes: list[Node]) -> list[Html]:
        drawn: list[Html] = []
        room = {True: _BLOCKS_PER_BLOCK, False: _ENTRIES_PER_BLOCK if self._lines_left > 0 else 0}
        skipped: list[Node] = []
        for node in nodes:
            is_block = node.kind == "block"
            room[is_block] -= 1
            has_room = room[is_block] >= 0 and self._lines_left > -_LINES
            if not has_room and node not in self._leading_to_faults and node.kind not in ("end", "unreadable"):
                skipped.append(node)
                continue
            drawn += [_gap(skipped)] if skipped else []
            skipped = []
            self._lines_left -= 1
            drawn.append(self._block(node) if is_block else self._entry(node))
        return [*drawn, _gap(skipped)] if skipped else drawn

    def _block(self, node: Node) -> Html:
        title = [tag("b", node.name), " ", demangle(node.note)[:80], self._mark(node)]
        children = node.children or []
        own = [child for child in children if child.kind in ("record", "abbreviation")]
        if node.parent is None and own:
            # The module's own records are many, and would bury its blocks.
            others = [child for child in children if child.kind not in ("record", "abbreviation")]
            inside = [self._fold("its own records", own, own, self.nodes(own)), *self.nodes(others)]
        else:
            inside = self.nodes(children)
        return self._fold(title, [node], children, inside)

    def _fold(self, title: object, covered: list[Node], children: list[Node], inside: list[Html]) -> Html:
        bits, records = sum(node.bits for node in covered), sum(child.kind == "record" for child in children)
        share = f"{bits / self._size:.1%}"
        summary = tag(
            "summary",
            tag("span", covered[0].bit, class_="dk-bits-at"),
            tag("span", title, class_="dk-bits-what"),
            tag("span", counted(records, "record"), class_="dk-bits-count"),
            tag("span", tag("i", style=f"width:{share}"), class_="dk-bits-bar", title=f"{share} of the bitcode"),
            tag("span", counted(round(bits / 8), "byte"), class_="dk-bits-size"),
        )
        is_open = covered[0].parent is None or not self._leading_to_faults.isdisjoint(covered)
        return tag("details", summary, tag("div", inside, class_="dk-bits-inside"), open=is_open)

    def _entry(self, node: Node) -> Html:
        is_bad = node in self._faults or node.kind == "unreadable"
        number = f"#{node.abbreviation_id} " if node.kind == "abbreviation" and node.abbreviation_id else ""
        what = [
            tag("span", node.name, class_="dk-bits-mono"),
            " ",
            tag("span", number + node.operand_text(100), class_="dk-bits-mono dk-muted"),
            " ",
            self._mark(node),
        ]
        return tag(
            "div",
            tag("span", node.bit, class_="dk-bits-at"),
            tag("span", what, class_="dk-bits-what"),
            tag("span", counted(node.bits, "bit"), class_="dk-bits-size"),
            class_="dk-bits-line dk-bits-fault" if is_bad else "dk-bits-line",
        )

    def _mark(self, node: Node) -> Html | None:
        return tag("span", self._faults[node], class_="dk-bits-message") if node in self._faults else None


def _gap(skipped: list[Node]) -> Html:
    names = Counter(node.name for node in skipped)
    kinds = ", ".join(f"{count:,} {name}" for name, count in names.most_common(5)) + ", \u2026" * (len(names) > 5)
    return tag(
        "div",
        tag("span", "\u22ee", class_="dk-bits-at"),
        tag("span", html.muted(f"{len(skipped):,} more in shader.records: {kinds}"), class_="dk-bits-what"),
        tag("span", counted(sum(node.bits for node in skipped), "bit"), class_="dk-bits-size"),
        class_="dk-bits-line",
    )
