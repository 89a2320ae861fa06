"""Seeded properties, on modules that are built as objects and so owe nothing to the parser."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dxilkit.assembly.parser import parse_module
from dxilkit.bitcode.reader import read_module
from dxilkit.bitcode.writer.module import write_module
from dxilkit.errors import DxilError
from dxilkit.ir import names, types
from dxilkit.ir.attributes import Attribute, AttributeList
from dxilkit.ir.instructions import BasicBlock, Call, Compare, Instruction, Phi, Terminator
from dxilkit.ir.metadata import DINode, MDString, MDTuple, MDValue
from dxilkit.ir.module import Function, GlobalVariable, Module
from dxilkit.ir.values import ConstantAggregate, ConstantFloat, ConstantInt, Undef, Zero
from tests.support.ir_text import EVERY_CONSTRUCT, TODAYS_LLVM, printed

SCALARS = [types.I1, types.I8, types.I32, types.I64, types.integer(70), types.HALF, types.FLOAT, types.DOUBLE]
TEXTS = st.binary(max_size=6).map(names.decode)
NAMES = TEXTS.filter(lambda text: "\0" not in text)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


def draw_name(draw, number):
    """Unique by its number, or empty."""
    return (name := draw(NAMES)) and f"{name}.{number}"


def draw_type(draw, structs, depth=2):
    form = draw(st.sampled_from(["scalar", "scalar", "vector", "array", "literal", "pointer"] if depth else ["scalar"]))
    if form == "scalar":
        return draw(st.sampled_from(SCALARS))
    if form == "vector":
        return types.vector(draw_type(draw, structs, 0), draw(st.integers(1, 3)))
    if form == "pointer":
        return types.pointer(draw(st.sampled_from([*structs, types.I8])), draw(st.integers(0, 3)))
    if form == "array":
        return types.array(draw_type(draw, structs, depth - 1), draw(st.integers(1, 3)))
    members = [draw_type(draw, structs, depth - 1) for _ in range(draw(st.integers(1, 3)))]
    return types.literal_struct(members, draw(st.booleans()))


def draw_constant(draw, type_):
    """Never zero or undef inside an aggregate, where LLVM would fold it."""
    if isinstance(type_, types.IntType | types.FloatType):
        bits = draw(st.integers(1, (1 << type_.bits) - 1))
        return ConstantInt(type_, bits) if isinstance(type_, types.IntType) else ConstantFloat(type_, bits)
    if isinstance(type_, types.PointerType):
        return Zero(type_)
    members = type_.children * (type_.count if isinstance(type_, types.SequenceType) else 1)
    parts = [draw_constant(draw, member) for member in members]
    return Zero(type_) if all(isinstance(part, Zero) for part in parts) else ConstantAggregate(type_, parts)


def draw_nodes(draw, constants):
    """Distinct, so that none merge; they may form any cycle."""
    nodes = [MDTuple([], is_distinct=True) for _ in range(draw(st.integers(1, 4)))]
    leaves = st.none() | TEXTS.map(MDString) | st.sampled_from([*nodes, *map(MDValue, constants)])
    for node in nodes:
        node.operands = draw(st.lists(leaves, max_size=4))
    return nodes


def draw_instruction(draw, type_, callee, operand):
    is_float = isinstance(type_, types.FloatType)
    form = draw(st.sampled_from(["binary", "compare", "select", "call"]))
    if form == "compare":
        opcode, predicate = ("fcmp", "ule") if is_float else ("icmp", "sgt")
        return Compare(opcode, types.I1, predicate, [operand(type_), operand(type_)])
    if form == "select":
        return Instruction("select", type_, [operand(types.I1), operand(type_), operand(type_)])
    if form == "call":
        return Call(callee.value_type, callee, [operand(types.I32), operand(type_)], callee.attributes)
    flags = draw(st.sampled_from([(), ("fast",), ("nnan", "nsz")] if is_float else [(), ("nuw", "nsw")]))
    return Instruction("fmul" if is_float else "shl", type_, [operand(type_), operand(type_)], flags)


def draw_body(draw, function, callee, nodes):
    values = list(function.arguments)
    blocks, instructions = function.blocks, function.instructions
    blocks += [BasicBlock(function, index, draw_name(draw, f"b{index}")) for index in range(draw(st.integers(1, 4)))]
    scope = DINode("DISubprogram", {"name": draw(TEXTS), "line": draw(st.integers(0, 2**32 - 1))}, is_distinct=True)

    def operand(type_):
        return draw(
            st.sampled_from([Undef(type_), draw_constant(draw, type_), *(v for v in values if v.type is type_)])
        )

    for block in blocks:
        block.instructions.append(Phi(draw(st.sampled_from(SCALARS)), [], []))
        for _ in range(draw(st.integers(0, 3))):
            values.append(block.instructions[-1])
            block.instructions.append(draw_instruction(draw, draw(st.sampled_from(SCALARS)), callee, operand))
        targets = draw(st.lists(st.sampled_from(blocks), min_size=1, max_size=3))
        cases = [ConstantInt(types.I32, -number) for number in range(1, len(targets))]
        block.instructions.append(Terminator("switch", [operand(types.I32), *cases], targets))
        for instruction in block.instructions:
            instruction.block, instruction.index, instruction.origin = block, len(instructions), 0
            instructions.append(instruction)
            if instruction.type is not types.VOID:
                instruction.name = draw_name(draw, instruction.index)
            if draw(st.booleans()):
                instruction.location = DINode("DILocation", {"line": instruction.index + 1, "scope": scope})
                instruction.metadata = {"dx.precise": draw(st.sampled_from(nodes))}
    # Filled last, so that they refer forward too.
    for phi in (block.instructions[0] for block in blocks):
        phi.sources = draw(st.lists(st.sampled_from(blocks), min_size=1, max_size=2))
        phi.operands = [operand(phi.type) for _ in phi.sources]


@st.composite
def modules(draw):
    module = Module(triple="dxil-ms-dx")
    module.structs = [types.named_struct(draw_name(draw, number)) for number in range(draw(st.integers(0, 2)))]
    for struct in module.structs:
        struct.define([draw_type(draw, module.structs)], draw(st.booleans()))
    for number in range(draw(st.integers(1, 3))):
        type_ = draw(st.sampled_from([draw_type(draw, module.structs), *module.structs]))
        module.globals.append(GlobalVariable(draw_name(draw, number), types.pointer(type_), type_))
        module.globals[-1].initializer = draw_constant(draw, type_)
    nodes = draw_nodes(draw, [*module.globals, module.globals[0].initializer])
    module.named_metadata[draw_name(draw, 0) or "name"] = nodes
    callee = Function("callee", types.function(types.FLOAT, [types.I32], is_variadic=True))
    callee.attributes = AttributeList((Attribute("nounwind"), Attribute(draw(NAMES), draw(NAMES), is_string=True)))
    function = Function("main", types.function(types.VOID, draw(st.lists(st.sampled_from(SCALARS), max_size=3))))
    function.is_declaration = False
    draw_body(draw, function, callee, nodes)
    module.functions = [function, callee]
    return module


@seeded(120)
@given(modules())
def test_text_and_bitcode_both_read_back(module):
    text = printed(module)
    for copy in (parse_module(text), read_module(write_module(module))):
        assert printed(copy) == text
        assert (copy.faults, copy.modern_constructs) == ([], {})


PIECES = [re.findall(r'\s+|[%@!#]?[\w.$-]+:?|"[^"]*"|.', text) for text in (EVERY_CONSTRUCT, TODAYS_LLVM)]
WORDS = sorted({"", '"', *PIECES[0], *PIECES[1]})


@seeded(400)
@given(
    st.sampled_from(PIECES), st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from(WORDS)), min_size=1, max_size=2)
)
def test_edited_text_gives_a_listing_or_a_placed_error(pieces, edits):
    pieces = list(pieces)
    for fraction, word in edits:
        pieces[int(fraction * len(pieces))] = word
    text = "".join(pieces)
    try:
        module = parse_module(text)
    except DxilError as error:
        assert error.source_line == text.split("\n")[error.line - 1]
        return
    assert all(f"ERROR: {fault.message}" in printed(module) for fault in module.faults[:1])
    with contextlib.suppress(DxilError):
        assert write_module(module).startswith(b"BC")


@pytest.mark.parametrize("following", ["\x7f", "7F", "\x85", "\udcff", "\u2028", '"', "\\", "n"])
def test_a_backslash_in_a_string_attribute_reads_back(following):
    function = Function("f", types.function(types.VOID, []))
    function.attributes = AttributeList((Attribute("key", f"\\{following}", is_string=True),))
    again = parse_module(printed(Module(functions=[function])))
    assert again.functions[0].attributes.function == function.attributes.function
