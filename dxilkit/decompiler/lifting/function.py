"""One function's blocks and instructions as a graph. What cannot be lifted becomes a marked pseudo-call."""

import re

from dxilkit.cbuffer.model import Opaque, Type
from dxilkit.decompiler.declaring.heads import Head
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.nodes import Block, Node
from dxilkit.decompiler.graph.numeric import BOOL, UINT, InexpressibleError, is_integer, numeric
from dxilkit.decompiler.lifting import (
    arithmetic,
    buffers,
    handles,
    intrinsics,
    pointers,
    rays,
    signatures,
    textures,
    work_graphs,
)
from dxilkit.decompiler.lifting.addresses import Address, MisfitError
from dxilkit.decompiler.lifting.blocks import blocks_of
from dxilkit.decompiler.lifting.debug_names import name_from_debug_info
from dxilkit.decompiler.lifting.state import Handler, Lifted, Lifting, Use, parts_of
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.dxil.precision import is_precise
from dxilkit.ir import types as ir
from dxilkit.ir.evaluation import evaluate
from dxilkit.ir.instructions import AggregateAccess, Call, Compare, Instruction, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantInt, Undef, Value

_INSTRUCTIONS = {**arithmetic.INSTRUCTIONS, **pointers.INSTRUCTIONS}
_OPERATIONS: dict[str, Handler] = {
    name: handler
    for module in (handles, buffers, textures, intrinsics, signatures, rays, work_graphs)
    for name, handler in module.OPERATIONS.items()
}
_MARKERS = ("llvm.dbg.", "llvm.lifetime.", "llvm.donothing", "dx.noop")


class FunctionLifter:
    """After `run`, `gaps` has each instruction that became a pseudo-call, with the reason."""

    def __init__(
        self, declarations: Declarations, heads: dict[Function, Head], function: Function, is_strict: bool
    ) -> None:
        """`is_strict` says that the compiler's arguments make all arithmetic precise."""
        self._function = function
        self._is_strict = is_strict
        self._flow = declarations.code.control_flow(function)
        self._blocks = blocks_of(function, self._flow)
        self._builder = Builder(self._blocks[0], self._flow.dominators.dominates)
        self._state = Lifting(declarations, heads, heads[function], self._builder)
        self._phis: list[tuple[Phi, list[Node]]] = []
        self._constants: dict[Value, Value] = {}
        self.gaps: list[tuple[Instruction, str]] = []
        self.misfits: list[MisfitError] = []

    def run(self) -> list[Block]:
        state, builder = self._state, self._builder
        self._note_taken_parts()
        self._bind_arguments()
        for block in self._blocks:
            builder.enter(block)
            for instruction in self._function.blocks[block.index].instructions:
                builder.source = instruction
                try:
                    state.values[instruction] = self._lift(instruction)
                except InexpressibleError as error:
                    state.values[instruction] = self._pseudo_call(instruction, error)
        self._complete_phis()
        name_from_debug_info(state, self._function)
        return self._blocks

    def _note_taken_parts(self) -> None:
        """-1 stands for every part."""
        taken = self._state.taken
        for instruction in self._function.instructions:
            if instruction.opcode == "extractvalue" and isinstance(instruction, AggregateAccess):
                taken.setdefault(instruction.operands[0], set()).update(instruction.indices[:1])
            elif instruction.opcode in ("phi", "select") and isinstance(instruction.type, ir.StructType):
                for operand in instruction.operands:
                    taken.setdefault(operand, set()).add(-1)

    def _bind_arguments(self) -> None:
        state, head = self._state, self._state.head
        for role, port in head.ports.items():
            if port.is_local:
                state.locals[role] = self._builder.local(port.type, port.name)
        for argument, parameter in zip(self._function.arguments, head.arguments, strict=True):
            if head.has_result_argument and not argument.index:
                state.locals["result"] = self._builder.local(parameter.type, parameter.name)
                state.values[argument] = Address(state.locals["result"])
            elif parameter.is_place:
                state.values[argument] = Address(state.parameter(parameter))
            else:
                state.values[argument] = pointers.received(state, state.parameter(parameter), argument.type)

    def _lift(self, instruction: Instruction) -> Lifted:
        state, opcode = self._state, instruction.opcode
        self._builder.is_precise = (
            not self._is_strict and _is_kept_precise(instruction) and not self._is_narrow(instruction)
        )
        if isinstance(instruction, Phi):
            return self._start_phi(instruction)
        self._check_operands(instruction)
        if constant := self._folded(instruction):
            return state.lifted(constant)
        if opcode in _INSTRUCTIONS:
            return arithmetic.within_width(state, instruction, _INSTRUCTIONS[opcode](state, instruction))
        if isinstance(instruction, Terminator):
            self._end_block(instruction)
            return None
        if not isinstance(instruction, Call):
            raise InexpressibleError("HLSL has no such instruction")
        if operation := complete_operation_of(instruction):
            if operation.name not in _OPERATIONS:
                raise InexpressibleError("HLSL has no such operation")
            if (operation.returns == "v") != (instruction.type is ir.VOID):
                raise InexpressibleError("its result is not that of its operation")
            return _OPERATIONS[operation.name](Use(state, instruction, operation))
        if isinstance(instruction.callee, Function) and instruction.callee.name.startswith(_MARKERS):
            return None
        return pointers.call_function(state, instruction)

    def _is_narrow(self, instruction: Instruction) -> bool:
        """DXC refuses `precise` at minimum precision."""
        return instruction.type is ir.HALF and self._state.declarations.program.uses_min_precision

    def _folded(self, instruction: Instruction) -> Value | None:
        """Some compilers leave arithmetic on constants, even in the index of a cbuffer's row."""
        first = instruction.operands[0] if instruction.operands else None
        if isinstance(instruction, Call) or not (isinstance(first, ConstantInt) or first in self._constants):
            return None
        operands = [self._constants.get(each, each) for each in instruction.operands]
        predicate = instruction.predicate if isinstance(instruction, Compare) else ""
        if isinstance(found := evaluate(instruction.opcode, instruction.type, operands, predicate), ConstantInt):
            self._constants[instruction] = found
        return self._constants.get(instruction)

    def _check_operands(self, instruction: Instruction) -> None:
        block = instruction.block
        for operand in instruction.operands:
            if (
                isinstance(operand, Instruction)
                and operand.block is not block
                and not self._reaches(operand, block.index)
            ):
                raise InexpressibleError("an operand is not computed on every path to it")

    def _reaches(self, value: Value, block: int) -> bool:
        return not isinstance(value, Instruction) or self._flow.dominators.dominates(value.block.index, block)

    def _end_block(self, terminator: Terminator) -> None:
        state, block = self._state, self._builder.block
        if block.edges and (block.is_switch or len(block.edges) > 1):
            value = state.scalar(terminator.operands[0])
            if not (is_integer(value.kind) if block.is_switch else value.type is BOOL):
                raise InexpressibleError("what it tests is of the wrong type")
            block.value = value
        elif terminator.opcode == "ret" and terminator.operands and state.head.result:
            block.value = pointers.passed(state, terminator.operands[0], state.head.result)
        elif terminator.opcode == "ret" and state.head.result:
            block.value = self._result()

    def _result(self) -> Node | None:
        """The local that the function returns, or the value that has just been stored to all of it."""
        block, result = self._builder.block, next(iter(self._state.locals.values()), None)
        last = block.effects[-1] if block.effects else None
        if result and last and last.form is forms.STORE and last.args[0] is result:
            block.effects.pop()
            block.end_sources += last.sources
            return last.args[1]
        return result

    def _start_phi(self, phi: Phi) -> Lifted:
        state, builder = self._state, self._builder
        only = phi.operands[0] if len(set(phi.operands)) == 1 else None
        if only and only.type is phi.type and not builder.block.is_header and self._reaches(only, phi.block.index):
            return state.lifted(only)
        known = next(
            (each for each in map(state.values.get, phi.operands) if isinstance(each, Node) and not each.width), None
        )
        types: list[Type | None]
        if known:
            if known.is_place:
                raise InexpressibleError("it chooses among ray queries")
            types = [known.type]
        elif isinstance(phi.type, ir.PointerType):
            raise InexpressibleError("it chooses among pointers")
        else:
            types = [numeric(state.declarations.kind_of(part)) for part in parts_of(phi.type)]
        nodes = [builder.fresh(forms.PHI, type_) for type_ in types]
        self._phis.append((phi, nodes))
        return nodes if phi.type.children and not known else nodes[0]

    def _complete_phis(self) -> None:
        for phi, nodes in self._phis:
            block = nodes[0].block
            operands = {
                getattr(source, "index", None): operand
                for source, operand in zip(phi.sources, phi.operands, strict=False)
            }
            rows = [
                self._incoming(phi, nodes, operands.get(edge.source.index), edge.source)
                for edge in (block.incoming if block else ())
            ]
            for node, *args in zip(nodes, *rows, strict=True):
                node.args = args

    def _incoming(self, phi: Phi, nodes: list[Node], operand: Value | None, source: Block) -> list[Node]:
        try:
            if operand is None or not self._reaches(operand, source.index):
                raise InexpressibleError("it has no value for one of the ways to it")
            if isinstance(operand, Undef) and not nodes[0].width:
                raise InexpressibleError("it chooses an undefined object")
            lanes = self._state.lanes(operand)
            if [lane.width for lane in lanes] != [node.width for node in nodes] or operand.type is not phi.type:
                raise InexpressibleError("an operand is of the wrong type")
        except InexpressibleError as error:
            self.gaps.append((phi, str(error)))
            self._builder.enter(source)
            return [self._builder.make(forms.PSEUDO_CALL, node.type, (), ("__phi", str(error))) for node in nodes]
        return lanes

    def _pseudo_call(self, instruction: Instruction, error: InexpressibleError) -> Lifted:
        state, builder = self._state, self._builder
        if isinstance(error, MisfitError):
            self.misfits.append(error)
        reason = re.sub(r"[^\w <>%*\[\],.'-]", "_", str(error)[:200], flags=re.ASCII)
        self.gaps.append((instruction, reason))
        operation = complete_operation_of(instruction)
        args: list[Node] = []
        for operand in instruction.operands[bool(operation) :][:16]:
            try:
                if self._reaches(operand, instruction.block.index) and not isinstance(instruction, Phi):
                    found = state.lifted(operand)
                    args.append(
                        found.base
                        if isinstance(found, Address)
                        else found
                        if isinstance(found, Node)
                        else builder.pack(state.lanes(operand))
                    )
            except InexpressibleError:
                args.append(builder.name("__unknown", UINT))
        block = builder.block
        is_test = isinstance(instruction, Terminator) and (block.is_switch or len(block.edges) > 1)
        type_ = (UINT if block.is_switch else BOOL) if is_test else self._result_type(instruction.type)
        node = builder.make(
            forms.PSEUDO_CALL, type_, args, (f"__{operation.name if operation else instruction.opcode}", reason)
        )
        if is_test:
            block.value = node
        return builder.lanes(node) if node.width and instruction.type.children else node

    def _result_type(self, type_: ir.Type) -> Type | None:
        if type_ is ir.VOID:
            return None
        try:
            kinds = [self._state.declarations.kind_of(part) for part in parts_of(type_)]
        except InexpressibleError:
            return Opaque("__unknown")
        return numeric(kinds[0], len(kinds))


def _is_kept_precise(instruction: Instruction) -> bool:
    """LLVM drops `fast` from some instructions that it rewrites. `precise` would have taken it from their operands."""
    if instruction.opcode == "fcmp" or not is_precise(instruction):
        return False
    nearby = [
        each
        for operand in instruction.operands
        for each in (operand.operands if isinstance(operand, Phi) else (operand,))
    ]
    return isinstance(instruction, Call) or not any(
        isinstance(each, Instruction) and "fast" in each.flags for each in nearby
    )
