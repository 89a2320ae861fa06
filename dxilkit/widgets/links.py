"""Markup that the explorer's script makes clickable."""

import json

from dxilkit.dxil.demangle import demangle
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function, GlobalValue
from dxilkit.views.html import Html, code, muted, shorten, tag
from dxilkit.widgets.cross_references import CrossReferences, Named

_DEFINED = (Instruction, BasicBlock, GlobalValue, MDNode)


def selection_of(references: CrossReferences, thing: Named) -> dict[str, int] | None:
    """The parts that select its definition. A line will not do for a block: an entry block shares its function's."""
    if isinstance(thing, BasicBlock):
        return {"function": references.function_numbers[thing.function], "block": thing.index}
    line = references.line_of(thing) if isinstance(thing, _DEFINED) else None
    return None if line is None else {"line": line + 1}


def link_to(references: CrossReferences, thing: Named, text: str | None = None) -> Html:
    """An element with `data-select` leads to that selection."""
    label = code(shorten(name_of(references, thing) if text is None else text, 80))
    selection = selection_of(references, thing)
    return label if selection is None else tag("a", label, data_select=json.dumps(selection), tabindex=0)


def name_of(references: CrossReferences, thing: Named) -> str:
    printer = references.content.shown_code.printer
    if isinstance(thing, MDNode):
        return printer.metadata(thing)
    return demangle(thing.name) if isinstance(thing, Function) else printer.value(thing)


def facts(*pairs: tuple[str, object]) -> Html:
    """A row of names and values. One without a value is left out."""
    return tag("div", (tag("span", muted(name), " ", value) for name, value in pairs if value), class_="dk-facts")
