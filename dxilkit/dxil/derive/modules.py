"""The modules that a container holds, as bitcode: with debug information, without it, and for reflection."""

from dataclasses import replace

from dxilkit.bitcode.reader import read_module
from dxilkit.dxil.code import Code
from dxilkit.dxil.model import Program
from dxilkit.dxil.program import read_program
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.metadata import MDNode, MDString, MDTuple, MDValue
from dxilkit.ir.module import Module
from dxilkit.ir.types import I32
from dxilkit.ir.values import ConstantInt
from dxilkit.spec.shader_models import LATEST_VALIDATOR

# Narrower than `is_debug_call`: another `llvm.dbg.*` function may have a result that the code uses.
_STRIPPED_INTRINSICS = ("llvm.dbg.declare", "llvm.dbg.value")
DEBUG_METADATA = ("llvm.dbg.", "dx.source.", "dx.binding.table")
_DEBUG_FLAGS = ("Dwarf Version", "Debug Info Version")
_MODULE_FLAGS = "llvm.module.flags"
_RESOURCE_NAME = 2


def with_validator_version(module: Module) -> Module:
    """A module that names no validator is assembled for the newest."""
    if "dx.valver" in module.named_metadata:
        return module
    version = MDTuple([MDValue(ConstantInt(I32, number)) for number in LATEST_VALIDATOR])
    return replace(module, named_metadata={**module.named_metadata, "dx.valver": [version]})


def as_assembled(code: Code) -> Code:
    """The code as it would be judged once it is in a container."""
    module = code.module
    if "dx.valver" in module.named_metadata or code.program.stage is None or module.damage():
        return code
    return Code(with_validator_version(module))


def without_moved_metadata(program: Program) -> Module:
    """A shader's root signature moves to RTS0, and a library's subobjects to RDAT."""
    moved = "dx.subobjects" if program.is_library else "dx.rootSignature"
    kept = {name: nodes for name, nodes in program.module.named_metadata.items() if name != moved}
    return replace(program.module, named_metadata=kept)


def has_debug_info(module: Module) -> bool:
    return (
        any(name.startswith(DEBUG_METADATA) for name in module.named_metadata)
        or any(map(_is_debug_flag, module.named_metadata.get(_MODULE_FLAGS, ())))
        or any(each.location for function in module.definitions for each in function.instructions)
    )


# These two edit a copy read from the bitcode, since the caller's module lives on in its shader.
def strip_debug_info(bitcode: bytes) -> bytes:
    module = read_module(bitcode)
    for function in module.definitions:
        for block in function.blocks:
            block.instructions[:] = [each for each in block.instructions if not _is_stripped(each)]
        function.instructions[:] = [each for block in function.blocks for each in block.instructions]
        for index, instruction in enumerate(function.instructions):
            instruction.index, instruction.location = index, None
    module.functions = [function for function in module.functions if function.name not in _STRIPPED_INTRINSICS]
    named = {name: nodes for name, nodes in module.named_metadata.items() if not name.startswith(DEBUG_METADATA)}
    if flags := [flag for flag in named.pop(_MODULE_FLAGS, ()) if not _is_debug_flag(flag)]:
        named[_MODULE_FLAGS] = flags
    module.named_metadata = named
    return _written(module)


def reflection_bitcode(bitcode: bytes, program: Program) -> bytes:
    """The module without its code, and with every resource name that `program` knows."""
    module = read_module(bitcode)
    for function in module.definitions:
        function.read_body, function.is_declaration, function.linkage = None, True, "external"
        function.blocks.clear()
        function.instructions.clear()
        function.metadata = {}
    for copy, original in zip(read_program(module).resources, program.resources, strict=False):
        if copy.node is not None:
            copy.node.operands[_RESOURCE_NAME] = MDString(program.name_of(original))
    return _written(module)


def _written(module: Module) -> bytes:
    # Validation imports this file, and needs no writer.
    from dxilkit.bitcode.writer.module import write_module

    return write_module(module)


def _is_stripped(instruction: Instruction) -> bool:
    return isinstance(instruction, Call) and getattr(instruction.callee, "name", "") in _STRIPPED_INTRINSICS


def _is_debug_flag(flag: MDNode) -> bool:
    key = flag.operands[1] if isinstance(flag, MDTuple) and len(flag.operands) > 1 else None
    return isinstance(key, MDString) and key.text in _DEBUG_FLAGS
