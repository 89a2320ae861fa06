"""The bitstream tree, a page of one block at a time."""

from dxilkit.bitcode.records import Node, RecordTree
from dxilkit.common.phrases import counted
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.views.bitstream_record import RecordView
from dxilkit.views.html import Html, code, escape, muted, shorten, tag
from dxilkit.views.view import html_of

_PAGE = 100
_BEFORE_TARGET = 20
_SHORT_RUN = 3


class BitstreamPages:
    """A block is known by its first bit. A button with `data-page` stands for the entries that are not yet shown."""

    def __init__(self, bitcode: bytes, shown: Code) -> None:
        self._tree, self._code = RecordTree(bitcode), shown
        self._blocks = {node.bit: node for node, _ in self._tree.walk() if node.children is not None}

    def tree(self, bit: int | None) -> Html:
        """Open down to the record at `bit`."""
        node = self._tree.find(bit) if bit is not None else None
        path: dict[Node | None, Node] = {}
        while node is not None:
            path[node.parent], node = node, node.parent
        return escape(self._node(root, path) for root in self._tree.roots)

    def start_of(self, bit: int) -> int | None:
        """The first bit of the record or block that has this one in it."""
        node = self._tree.find(bit)
        return node.bit if node else None

    def page(self, block: int, start: int, stop: int) -> Html:
        """The first page of a block's entries from `start` to `stop`."""
        return self._entries(self._blocks[block], range(start, stop), start, {})

    def record(self, bit: int) -> Html:
        node = self._tree.find(bit)
        return html_of(RecordView(self._tree, node, self._code)) if node else Html()

    def _entries(self, block: Node, wanted: range, first: int, path: dict[Node | None, Node]) -> Html:
        last = min(first + _PAGE, wanted.stop)
        shown = [self._node(node, path) for node in (block.children or [])[first:last]]
        return escape([_more(block, wanted.start, first), shown, _more(block, last, wanted.stop)])

    def _node(self, node: Node, path: dict[Node | None, Node]) -> Html:
        at = tag("i", node.bit)
        if node.children is None:
            words = tag("span", node.name, " ", muted(node.operand_text(120)))
            return tag(
                "div", at, words, muted(counted(node.bits, "bit")), class_="dk-record", data_bit=node.bit, tabindex=0
            )
        size = f"{counted(len(node.children), 'entry', 'entries')}, {counted(round(node.bits / 8), 'byte')}"
        title = tag("span", tag("b", node.name), " ", code(shorten(demangle(node.note), 60)))
        summary = tag("summary", at, title, muted(size), class_="dk-record", data_block=node.bit)
        is_open = node in path or node.parent is None
        inside = self._opened(node, path) if is_open else _more(node, 0, len(node.children))
        return tag("details", summary, tag("div", inside, class_="dk-inside"), open=is_open)

    def _opened(self, block: Node, path: dict[Node | None, Node]) -> Html:
        children, target = block.children or [], path.get(block)
        if block.parent is not None:
            first = max(children.index(target) - _BEFORE_TARGET, 0) if target else 0
            return self._entries(block, range(len(children)), first, path)
        # The module's own records are many, and would bury its blocks.
        pieces, done = [], 0
        inner = [at for at, child in enumerate(children) if child.children is not None]
        for at in sorted({*inner[:_PAGE], *([children.index(target)] if target else [])}):
            pieces += [self._run(block, done, at), self._node(children[at], path)]
            done = at + 1
        return escape([pieces, self._run(block, done, len(children))])

    def _run(self, block: Node, start: int, stop: int) -> Html | None:
        is_short = stop - start <= _SHORT_RUN
        return self._entries(block, range(start, stop), start, {}) if is_short else _more(block, start, stop)


def _more(block: Node, start: int, stop: int) -> Html | None:
    if start >= stop:
        return None
    return tag("button", f"\u2026 {counted(stop - start, 'entry', 'entries')}", data_page=f"{block.bit},{start},{stop}")
