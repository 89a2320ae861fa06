"""A whole module as HLSL, with the compiler arguments that go with it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dxilkit.cbuffer.identifiers import comment_text
from dxilkit.cbuffer.model import Kind
from dxilkit.common.collector import collector_paused
from dxilkit.common.spans import Span
from dxilkit.decompiler.arguments import arguments_for, is_strict
from dxilkit.decompiler.declaring.globals import global_lines
from dxilkit.decompiler.declaring.heads import Head, plain_head
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.declaring.packing import would_move
from dxilkit.decompiler.declaring.stages import add_stage_parts
from dxilkit.decompiler.flow.branches import join_branches, skip_empty_blocks
from dxilkit.decompiler.flow.jumps import resolve_far_jumps
from dxilkit.decompiler.flow.naming import name_variables
from dxilkit.decompiler.flow.scheduling import schedule
from dxilkit.decompiler.flow.scopes import declare_variables
from dxilkit.decompiler.flow.signs import infer_signs
from dxilkit.decompiler.flow.structuring import structure
from dxilkit.decompiler.flow.tidying import tidy
from dxilkit.decompiler.flow.variables import merge_variables
from dxilkit.decompiler.graph.bits import SPLIT_DOUBLE
from dxilkit.decompiler.graph.nodes import Block
from dxilkit.decompiler.graph.numeric import InexpressibleError
from dxilkit.decompiler.graph.regrouping import regroup
from dxilkit.decompiler.lifting.function import FunctionLifter
from dxilkit.decompiler.writing.bodies import body_lines
from dxilkit.decompiler.writing.words import INDENT, Line, comment, line
from dxilkit.dxil.code import Code
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Function

# A layout that does not fit becomes plain words, and those may in turn have to be narrower ones.
_MAX_ATTEMPTS = 3
_MAX_NOTES = 20
_SPLIT_DOUBLE = (
    f"uint2 {SPLIT_DOUBLE.op}(double value) {{ uint2 words; asuint(value, words.x, words.y); return words; }}"
)


class Gap(NamedTuple):
    """Something that the text does not express. `instruction` is None where that is more than one instruction."""

    reason: str
    function: Function | None = None
    instruction: Instruction | None = None


class Decompiled(NamedTuple):
    lines: list[Line]
    args: list[str]
    gaps: list[Gap]


def decompiled(code: Code) -> Decompiled:
    """Worked out once for each module."""
    with collector_paused():
        return code.shared(_decompile)


def _decompile(code: Code) -> Decompiled:
    program = code.program
    if program.profile is None or not (program.entries or program.is_library):
        reason = program.faults[0].message if program.faults else "it has no entry point"
        raise DxilError(f"this module cannot be decompiled: {reason}")
    plain: dict[object, Kind] = {}
    try:
        for _ in range(_MAX_ATTEMPTS):
            attempt = _Attempt(code, plain)
            if attempt.misfits.items() <= plain.items():
                break
            plain = {**plain, **attempt.misfits}
        return attempt.finish()
    except InexpressibleError as error:
        raise DxilError(f"this module cannot be decompiled: {error}") from None


class _Attempt:
    """Lifts every function. `misfits` then has the layouts that a further attempt should give up."""

    def __init__(self, code: Code, plain: dict[object, Kind]) -> None:
        self._code = code
        self._declarations = Declarations(code, plain)
        self._gaps = [Gap(fault.message) for fault in (*code.module.damage(), *code.program.faults)]
        self._heads: dict[Function, Head] = {}
        self._bodies: dict[Function, list[Block] | str] = {}
        self.misfits: dict[object, Kind] = {}
        self._make_heads()
        strict = is_strict(code)
        for function in self._heads:
            if not function.is_declaration:
                self._lift(function, strict)

    def _make_heads(self) -> None:
        """Callees come before their callers, and a patch constant function before its hull shader."""
        declarations, program = self._declarations, self._code.program
        functions = [each for group in self._code.call_graph.components for each in group]
        functions.sort(key=lambda function: program.entry_of(function) is not None)
        for function in functions:
            is_used = not function.is_declaration or self._code.call_graph.callers[function]
            if function in declarations.function_names and is_used:
                try:
                    self._heads[function] = plain_head(declarations, function)
                except InexpressibleError as error:
                    self._gaps.append(Gap(f"{declarations.function_names[function]} is left out: {error}", function))
        for entry in program.entries:
            if entry.function not in self._heads:
                raise InexpressibleError(f"the {entry.title} has no function that HLSL can declare")
            for moved in filter(None, map(would_move, entry.signatures)):
                self._gaps.append(Gap(f"DXC packs {moved.label} elsewhere than at {moved.place}"))
            patch_function = entry.hull.patch_constant_function
            patch_head = self._heads.get(patch_function) if patch_function else None
            add_stage_parts(declarations, self._heads[entry.function], entry, patch_head)

    def _lift(self, function: Function, strict: bool) -> None:
        try:
            lifter = FunctionLifter(self._declarations, self._heads, function, strict)
            self._bodies[function] = lifter.run()
        except InexpressibleError as error:
            self._bodies[function] = str(error)
            return
        self._gaps += [Gap(reason, function, instruction) for instruction, reason in lifter.gaps]
        for misfit in lifter.misfits:
            kind = misfit.kind if misfit.kind is Kind.FLOAT else Kind.UINT16 if misfit.kind.size == 2 else Kind.UINT
            if isinstance(misfit.source, tuple) and isinstance(misfit.source[-1], str):
                self.misfits[misfit.source] = misfit.kind
            elif misfit.source is not None and kind.size <= self.misfits.get(misfit.source, kind).size:
                self.misfits[misfit.source] = kind

    def finish(self) -> Decompiled:
        declarations = self._declarations
        functions = [self._function_lines(function, head) for function, head in self._heads.items()]
        spans = [span for lines in functions for each in lines for span in each.spans]
        used = {span.text for span in spans if span.kind in ("value", "operation")}
        variables = [each for each, (name, _) in declarations.globals.items() if name in used]
        args = arguments_for(declarations, self._heads)
        notes = [f"Not HLSL: {gap.reason}" for gap in self._gaps if gap.function not in self._bodies]
        sections = [
            *declarations.resources.blocks,
            declarations.resources.lines,
            [each for variable in variables for each in global_lines(declarations, variable)],
            [line(_SPLIT_DOUBLE)] * (SPLIT_DOUBLE.op in used),
            *functions,
        ]
        types = {span.text for lines in sections for each in lines for span in each.spans if span.kind == "type"}
        sections[:0] = [
            [line(comment(comment_text(text))) for text in (" ".join(["dxc", *args]), *notes[:_MAX_NOTES])],
            *(each.lines() for each in declarations.structs.used_by(types)),
        ]
        lines = [each for section in sections if section for each in (Line(), *section)][1:]
        return Decompiled(lines, args, self._gaps)

    def _function_lines(self, function: Function, head: Head) -> list[Line]:
        if function.is_declaration:
            return head.lines(";")
        blocks = self._bodies[function]
        if isinstance(blocks, str):
            self._gaps.append(Gap(blocks, function))
            note = comment(f"Not HLSL: {comment_text(blocks)}.")
            body = [
                Line(line(INDENT, Span("__function_body", "note"), "();  ", note).spans, tuple(function.instructions))
            ]
        else:
            body = _with_every_instruction(_written(blocks, head))
        return [*head.lines(" {"), *body, line("}")]


def _written(blocks: Sequence[Block], head: Head) -> list[Line]:
    regroup(blocks)
    schedule(blocks)
    skip_empty_blocks(blocks)
    merge_variables(blocks)
    skip_empty_blocks(blocks)
    join_branches(blocks)
    body = structure(blocks)
    tidy(body)
    resolve_far_jumps(body)
    infer_signs(body)
    declare_variables(body)
    name_variables(body, head.names)
    return body_lines(body)


def _with_every_instruction(lines: list[Line]) -> list[Line]:
    """An instruction that has left no trace of its own, such as a load from a cbuffer, goes with those that use it."""
    held: list[Iterable[Instruction]] = []
    shown = {instruction for each in lines for instruction in each.instructions}
    for each in lines:
        found = list(dict.fromkeys(each.instructions))
        seen = set(found)
        for instruction in found:
            for operand in instruction.operands if len(found) < 1000 else ():
                if isinstance(operand, Instruction) and operand not in shown and operand not in seen:
                    seen.add(operand)
                    found.append(operand)
        held.append(sorted(found, key=lambda instruction: instruction.index))
    return [each._replace(instructions=tuple(found)) for each, found in zip(lines, held, strict=True)]
