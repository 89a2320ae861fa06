"""Refusing what cannot run, before anything does."""

from functools import lru_cache

from dxilkit.common.phrases import first_few
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.operations import is_operation_function, operation_of
from dxilkit.dxil.overloads import expected_declaration, is_legal_overload, overload_types
from dxilkit.errors import DxilError
from dxilkit.execution.operations.table import PURE, STATEFUL
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function
from dxilkit.ir.types import FunctionType
from dxilkit.ir.values import ConstantInt, Value
from dxilkit.spec.operations import Operation
from dxilkit.spec.shader_models import stage_title

STAGES = ("cs", "ps", "vs")
_VALIDATE = "validate() says what is wrong with it."


def entry_of(code: Code) -> tuple[Entry, Function]:
    program = code.program
    if faults := code.module.damage() or program.faults:
        raise DxilError(f"a damaged module cannot run: {faults[0].message}", hint=_VALIDATE)
    if code.module.modern_constructs:
        raise DxilError("this is the IR of a newer LLVM, and only DXIL runs")
    if program.stage not in STAGES:
        what = f"this {stage_title(program.kind)}" if program.stage else "a module that names no stage"
        raise DxilError(f"{what} does not run on the CPU", hint="Compute, pixel and vertex shaders do.")
    entry = program.entry
    if entry is None or entry.function is None or entry.function.is_declaration or entry.function.arguments:
        raise DxilError("this shader has no entry function that can run", hint=_VALIDATE)
    names = [name for name in code.index.by_operation if not can_run(name)]
    if names:
        raise DxilError(f"this shader uses operations that do not run on the CPU: {first_few(names, 4)}")
    return entry, entry.function


def can_run(operation_name: str) -> bool:
    return operation_name in PURE or operation_name in STATEFUL


def error_at(code: Code, instruction: Instruction, error: DxilError) -> DxilError:
    function = instruction.block.function
    text = code.printer.instruction_texts(function)[instruction.index]
    place = f"instruction {instruction.index} of {code.printer.value(function)}"
    return type(error)(f"{place}: {error.message}", hint=error.hint, source_line=text)


def check_function(code: Code, function: Function) -> None:
    """The readers have checked types. This leaves the shape of the code, and its calls."""
    flow = code.control_flow(function)
    if not function.blocks or flow.predecessors[0] or flow.irreducible_edges:
        flaw = "is irreducible" if function.blocks and not flow.predecessors[0] else "has no proper entry block"
        raise DxilError(f"the control flow of {code.printer.value(function)} {flaw}", hint=_VALIDATE)
    for block in function.blocks:
        if not flow.is_reachable(block.index):
            continue
        if not block.instructions:
            raise DxilError(f"block {code.printer.block_label(block)} is empty", hint=_VALIDATE)
        for instruction in block.instructions:
            if problem := _problem_with(code, instruction):
                raise error_at(code, instruction, DxilError(problem, hint=_VALIDATE))


def _problem_with(code: Code, instruction: Instruction) -> str | None:
    block = instruction.block
    if isinstance(instruction, Terminator) != (instruction is block.instructions[-1]):
        return "a block must end with its only terminator"
    if isinstance(instruction, Phi):
        return _problem_with_phi(code, instruction)
    for operand in instruction.operands:
        if not _is_defined(code, operand, block, instruction.index):
            return f"{code.printer.value(operand)} is used where it may not have been computed"
    if isinstance(instruction, Terminator):
        if instruction.opcode not in ("br", "switch", "ret", "unreachable"):
            return f"the instruction `{instruction.opcode}` does not run on the CPU"
        if len(block.successors) != len(instruction.targets):
            return "it leads to a block that does not exist"
        if instruction.opcode == "switch" and not all(isinstance(c, ConstantInt) for c in instruction.operands[1:]):
            return "a case is not a constant"
    return _problem_with_call(code, instruction) if isinstance(instruction, Call) else None


def _problem_with_phi(code: Code, phi: Phi) -> str | None:
    function = phi.block.function
    incoming = dict(zip(reversed(phi.sources), reversed(phi.operands), strict=True))
    predecessors = code.control_flow(function).predecessors[phi.block.index]
    for source in (function.blocks[index] for index in predecessors):
        if source not in incoming or not _is_defined(code, incoming[source], source, len(function.instructions)):
            return f"the phi has no value from block {code.printer.block_label(source)}"
    return None if predecessors else "a phi cannot be in the entry block"


def _is_defined(code: Code, value: Value, block: BasicBlock, index: int) -> bool:
    if not isinstance(value, Instruction):
        return True
    if value.block is block:
        return value.index < index
    dominators = code.control_flow(block.function).dominators
    return value.block.function is block.function and dominators.dominates(value.block.index, block.index)


def _problem_with_call(code: Code, call: Call) -> str | None:
    callee, operation = call.callee, operation_of(call)
    if operation:
        if operation.stages and code.program.stage not in operation.stages:
            return f"{operation.name} is not allowed in a {stage_title(code.program.kind)}"
        fits = len(call.operands) == len(operation.operands) and _fits(operation, call.function_type)
        return None if fits else f"{operation.name} is declared with the wrong types"
    if not isinstance(callee, Function) or is_operation_function(callee):
        return "it calls neither a function nor a known operation"
    if callee.is_declaration and not is_debug_call(call) and not callee.name.startswith("llvm.lifetime."):
        return f"{code.printer.value(callee)} is defined outside this module"
    return None if len(call.operands) == len(callee.arguments) else "it has the wrong number of arguments"


@lru_cache(maxsize=1024)
def _fits(operation: Operation, type_: FunctionType) -> bool:
    overloads = overload_types(operation, type_)
    if overloads is None or not is_legal_overload(operation, overloads):
        return False
    return any(expected_declaration(operation, overloads, native).type == str(type_) for native in (False, True))
