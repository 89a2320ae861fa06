"""Bitcode.Valid for metadata other than debug info: local values, llvm.ident, module flags and profiles."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from dxilkit.ir.debug_fields import operands_of
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode, MDString, MDTuple, MDValue, Metadata, MetadataOperand
from dxilkit.ir.module import Function, Module
from dxilkit.ir.values import Argument, Value, int_value
from dxilkit.ir.wording import brief, describe, symbol
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.instructions import unusual_operands
from dxilkit.validation.rules.llvm.validity import VALID
from dxilkit.validation.subjects import the_module

_ERROR, _WARNING, _REQUIRE, _OVERRIDE, _APPEND, _APPEND_UNIQUE = range(1, 7)
_LOCAL = (Instruction, Argument, BasicBlock)


class Reachable(NamedTuple):
    nodes: list[MDNode]
    # The function-local values that those nodes hold.
    locals: list[Value]


def reachable_metadata(ctx: Context) -> Reachable:
    """What LLVM's verifier visits, which leaves out instructions' attachments but `!dbg`. Use through `ctx.shared`."""
    module = ctx.module
    roots: list[Metadata | None] = [node for nodes in module.named_metadata.values() for node in nodes]
    roots += [node for function in module.functions for node in function.metadata.values()]
    roots += [location for inventory in ctx.inventories.values() for location in inventory.locations]
    roots += [used.metadata for used in ctx.shared(unusual_operands) if isinstance(used, MetadataOperand)]
    found = Reachable([root for root in dict.fromkeys(roots) if isinstance(root, MDNode)], [])
    seen: set[Metadata] = set(found.nodes)
    for node in found.nodes:
        for operand in node.operands if isinstance(node, MDTuple) else operands_of(node):
            if operand is None or operand in seen:
                continue
            seen.add(operand)
            if isinstance(operand, MDNode):
                found.nodes.append(operand)
            elif isinstance(operand, MDValue) and isinstance(operand.value, _LOCAL):
                found.locals.append(operand.value)
    return found


@check(VALID, over=the_module, needs=Needs.WHOLE_MODULE)
def metadata_is_well_formed(ctx: Context, module: Module) -> None:
    for local in ctx.shared(reachable_metadata).locals:
        message = f"a metadata node holds {describe(local)}, which is local to a function"
        ctx.report(VALID, message, hint="A local value can be metadata only as a debug call's own argument.")
    for position, node in enumerate(module.named_metadata.get("llvm.ident", ())):
        if [type(member) for member in _members(node)] != [MDString]:
            hint = 'Its form is !{!"compiler and version"}.'
            ctx.report(
                VALID, f"entry {position} of !llvm.ident is not a node with exactly one string", hint=hint, at=node
            )
    for problem in _flag_problems(module.named_metadata.get("llvm.module.flags", [])):
        ctx.report(VALID, problem, hint='A module flag is !{i32 behaviour, !"name", value}.')
    for function in module.functions:
        if "prof" in function.metadata and not _is_entry_count(function):
            message = f'the !prof of {symbol(function)} is not !{{!"function_entry_count", i64 count}}'
            ctx.report(VALID, message, at=function)


def _members(node: Metadata | None) -> list[Metadata | None]:
    return node.operands if isinstance(node, MDTuple) else []


def _plain(item: Metadata | None) -> Hashable:
    """A string's text or an integer's value; otherwise the item itself."""
    number = int_value(item.value) if isinstance(item, MDValue) else None
    return item.text if isinstance(item, MDString) else item if number is None else number


def module_flag(module: Module, name: str) -> Hashable:
    flags = map(_members, module.named_metadata.get("llvm.module.flags", ()))
    return next((_plain(flag[2]) for flag in flags if len(flag) == 3 and _plain(flag[1]) == name), None)


def _flag_problems(nodes: list[MDNode]) -> Iterator[str]:
    values: dict[Hashable, Hashable] = {}
    required = []
    for position, flag in enumerate(map(_members, nodes)):
        behaviour, name, value = map(_plain, flag) if len(flag) == 3 else (None, None, None)
        if behaviour not in range(_ERROR, _APPEND_UNIQUE + 1) or not isinstance(name, str):
            yield f"module flag {position} must have three operands: a behaviour from 1 to 6, a name and a value"
        elif behaviour == _REQUIRE:
            required.append((name, [*map(_plain, _members(flag[2]))]))
        elif name in values:
            yield f"there are two module flags named '{brief(name)}'"
        else:
            values[name] = value
            if behaviour in (_APPEND, _APPEND_UNIQUE) and not isinstance(value, MDNode):
                yield f"module flag '{brief(name)}' appends, so its value must be a node"
    for name, pair in required:
        if len(pair) != 2 or pair[0] not in values or values[pair[0]] != pair[1]:
            yield f"module flag '{brief(name)}' must name another flag and the value that it has"


def _is_entry_count(function: Function) -> bool:
    members = _members(function.metadata["prof"])
    return len(members) == 2 and _plain(members[0]) == "function_entry_count" and isinstance(members[1], MDValue)
