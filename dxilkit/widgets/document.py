"""The listing as the browser gets it: once, whole and compressed, so that scrolling and search need no kernel."""

import json
import zlib
from typing import Any

from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.ir.instructions import BasicBlock
from dxilkit.ir.metadata import MDValue
from dxilkit.ir.values import ConstantInt
from dxilkit.loading.content import Content
from dxilkit.spec.meanings import meaning_of
from dxilkit.views.graphs.calls import is_built_in
from dxilkit.views.html import shorten
from dxilkit.views.listings.metadata import Operand, metadata_roles
from dxilkit.views.listings.text import PlainText, decoded

_LONGEST_LINE = 2000
_MOST_LINES_AT_ONCE = 10_000
_FAULT_NOTES = ("  ; ERROR: ", "  ; WARNING: ")


def packed(data: object) -> bytes:
    return zlib.compress(json.dumps(data, separators=(",", ":")).encode("ascii"), 1)


def listing_document(content: Content) -> dict[str, Any]:
    """A long listing opens sooner without its `plain` lines, which the browser then asks for."""
    code, listing = content.shown_code, content.listing
    names = [*code.index.by_opcode, *code.index.by_operation]
    return {
        "lines": _bounded(listing.lines),
        "plain": plain_lines(content) if len(listing.lines) <= _MOST_LINES_AT_ONCE else [],
        "functions": _functions(content),
        "blockLines": sorted(listing.block_lines.values()),
        "types": [code.printer.type(struct) for struct in code.module.structs],
        "meanings": {name: meaning_of(name) for name in names},
    }


def _bounded(lines: list[str]) -> list[str]:
    """A debug module has each source file in one line."""
    return [line if len(line) <= _LONGEST_LINE else shorten(line, _LONGEST_LINE) for line in lines]


def _functions(content: Content) -> list[dict[str, Any]]:
    code = content.shown_code
    return [
        {
            "number": number,
            "name": shorten(visible(demangle(function.name)), 100),
            "line": content.listing.function_lines[function],
            "stage": entry.stage if (entry := code.program.entry_of(function)) else "",
            "blocks": len(function.blocks),
            "instructions": len(function.instructions),
        }
        for number, function in enumerate(code.module.functions)
        if not is_built_in(function)
    ]


def plain_lines(content: Content) -> list[str]:
    """Each line's readable form, or "" where that is the line itself."""
    code, listing = content.shown_code, content.listing
    lines, plain = listing.lines, [""] * len(listing.lines)
    for function in code.module.definitions:
        texts = zip(code.shared(PlainText).texts(function), code.printer.instruction_texts(function), strict=True)
        for instruction, (text, listed) in zip(function.instructions, texts, strict=True):
            if text != listed and "\n" not in text:
                line = listing.instruction_lines[instruction]
                if not lines[line].startswith(_FAULT_NOTES, len(listed) + 2):
                    plain[line] = f"  {text}"
        for block in function.blocks[1:]:
            plain[listing.block_lines[block]] = _label_text(code, block)
    for node, (role, *others) in code.shared(metadata_roles).items():
        if node in listing.metadata_lines:
            operands = ", ".join(_operand_text(code, operand, role.is_list) for operand in role.operands)
            titles = "; also ".join(dict.fromkeys(each.title for each in (role, *others)))
            plain[listing.metadata_lines[node]] = f"{code.printer.metadata(node)} = {decoded(titles)} {{{operands}}}"
    return _bounded(plain)


def _label_text(code: Code, block: BasicBlock) -> str:
    flow, blocks, label = code.control_flow(block.function), block.function.blocks, code.printer.block_label
    loop = flow.innermost_loop[block.index]
    role = (
        "loop header"
        if loop and loop.header == block.index
        else ""
        if flow.is_reachable(block.index)
        else "unreachable"
    )
    sources = ", ".join(label(blocks[source]) for source in flow.predecessors[block.index])
    return f"{label(block)}:{f' {decoded(role)}' if role else ''}{f'  from {sources}' if sources else ''}"


def _operand_text(code: Code, operand: Operand, is_in_list: bool) -> str:
    metadata = operand.metadata
    value = metadata.value if isinstance(metadata, MDValue) else None
    text = code.printer.value(value) if isinstance(value, ConstantInt) else code.printer.metadata(metadata)
    meaning = f" {decoded(operand.meaning)}" if operand.meaning else ""
    name = "" if is_in_list else f"{operand.slot.name.replace(' ', '_').replace('-', '_')}="
    return f"{name}{text}{meaning}"
