"""A FUNCTION block: one body."""

from dxilkit.bitcode.codes import BlockId, FunctionCode
from dxilkit.bitcode.constants import ConstantReader
from dxilkit.bitcode.context import BadRecord, Context, require
from dxilkit.bitcode.fast_instructions import fast_decoders
from dxilkit.bitcode.instructions import DECODERS, NEWER_FNEG, NEWER_FREEZE
from dxilkit.bitcode.linking import BodyLinker
from dxilkit.bitcode.metadata import MetadataReader
from dxilkit.bitcode.operands import Operands
from dxilkit.bitcode.record_names import NEWER_HINT, newer_record, record_name
from dxilkit.bitcode.symbols import check_use_lists, read_symbols
from dxilkit.bitstream.reader import SUB_BLOCK, Block
from dxilkit.common.phrases import counted
from dxilkit.errors import LimitError
from dxilkit.ir import types
from dxilkit.ir.instructions import BasicBlock, Instruction, Invoke, OperandNamer, Phi, Terminator
from dxilkit.ir.metadata import DINode
from dxilkit.ir.module import Function
from dxilkit.ir.values import InvalidValue, Value
from dxilkit.ir.wording import brief

_Code = FunctionCode
# What a record stands for even when its operands are unusable. The plain numbers are newer LLVM's.
_ENDS_BLOCK = frozenset({
    _Code.RET, _Code.BR, _Code.SWITCH, _Code.INDIRECTBR, _Code.INVOKE, _Code.RESUME, _Code.UNREACHABLE, 48, 49, 52, 57,
})  # fmt: skip
_HAS_NO_RESULT = _ENDS_BLOCK - {52} | {
    _Code.STORE, _Code.STORE_OLD, _Code.STOREATOMIC, _Code.STOREATOMIC_OLD, _Code.FENCE,
}  # fmt: skip
_NOT_INSTRUCTIONS = frozenset({55, 60, 61, 62, 63, 64, 65})
_REWRITES = {
    NEWER_FNEG: "LLVM 3.7 writes a negation as fsub -0.0, x. ",
    NEWER_FREEZE: "LLVM 3.7 has no poison to freeze: use the operand itself. ",
}


class BodyReader:
    def __init__(
        self,
        context: Context,
        constants: ConstantReader,
        metadata: MetadataReader,
        function: Function,
        blocks: list[BasicBlock],
        instructions: list[Instruction],
    ) -> None:
        self._context = context
        self._constants = constants
        self._metadata = metadata
        self._function = function
        self._blocks = blocks
        self._instructions = instructions
        self._declared = 0
        self._current = 0
        # Instructions that no shortcut took, with their record's code. They are checked when all values are known.
        self._unchecked: list[tuple[Instruction, int]] = []
        self._awaiting: list[Phi] = []
        self._implied: set[Instruction] = set()
        self._locations: dict[tuple[int, ...], DINode | None] = {}
        self._location: DINode | None = None

    def read(self, block: Block, limit: int, operand_name: OperandNamer | None) -> None:
        context = self._context
        value_count, metadata_count = len(context.values), len(context.metadata)
        context.function, context.limit = self._function, min(limit, context.stream.size)
        context.values += self._function.arguments
        block.end = block.end_marker = 0
        try:
            with context.surviving_damage(block):
                self._read_records(block)
        except LimitError as error:
            context.mark_partial()
            context.note(f"the rest of the function is not read: {error.message}", "No real shader comes near this.")
        try:
            self._finish(block, operand_name)
        finally:
            del context.values[value_count:], context.metadata[metadata_count:]
            context.function, context.instruction, context.record, context.is_muted = None, (None, None), None, False

    def _read_records(self, block: Block) -> None:
        """The loop that most of a shader's bits go through, so `_place` is written out in it."""
        fast_decoder_for = fast_decoders(self._context, self._blocks, self._awaiting).get
        values, instructions, void = self._context.values, self._instructions, types.VOID
        current: BasicBlock | None = None
        for code, operands, bit in self._context.stream.entries(block, self._context.limit):
            shortcut = fast_decoder_for(code)
            if shortcut is not None and current is not None:
                try:
                    instruction = shortcut(operands)
                except IndexError:
                    instruction = None
                if instruction is not None:
                    instruction.block = current
                    instruction.index = len(instructions)
                    instruction.origin = bit
                    instructions.append(instruction)
                    current.instructions.append(instruction)
                    if instruction.type is not void:
                        values.append(instruction)
                    elif type(instruction) is Terminator:
                        self._current += 1
                        current = self._open_block()
                    continue
            if code == _Code.DEBUG_LOC_AGAIN and instructions:
                instructions[-1].location = self._location
            elif code == _Code.DEBUG_LOC and instructions and (location := self._locations.get(tuple(operands))):
                instructions[-1].location = self._location = location
            elif code == SUB_BLOCK and block.child is not None:
                self._on_block(block.child)
            else:
                self._on_record(code, operands, bit)
                current = self._open_block()

    def _open_block(self) -> BasicBlock | None:
        return self._blocks[self._current] if self._current < len(self._blocks) else None

    def _on_block(self, block: Block) -> None:
        context = self._context
        match block.id:
            case BlockId.CONSTANTS:
                self._constants.read(block)
            case BlockId.METADATA:
                self._metadata.read(block)
            case BlockId.SYMBOLS:
                read_symbols(context, block, self._blocks)
            case BlockId.ATTACHMENTS:
                numbered = self._instructions
                if self._implied:
                    numbered = [instruction for instruction in numbered if instruction not in self._implied]
                self._metadata.read_attachments(block, self._function, numbered)
            case BlockId.USE_LISTS:
                check_use_lists(context, block)
            case _:
                context.refuse_block(block, "the function")

    def _on_record(self, code: int, operands: list[int], bit: int) -> None:
        context = self._context
        context.record = BlockId.FUNCTION, code, bit
        try:
            if code in (_Code.DEBUG_LOC, _Code.DEBUG_LOC_AGAIN):
                self._set_location(operands)
            elif code == _Code.DECLAREBLOCKS:
                self._declare_blocks(operands, context.limit - bit)
            elif code in _NOT_INSTRUCTIONS:
                context.note_once(f"the function has {_newer(code)}", NEWER_HINT)
            else:
                self._add_instruction(code, operands, bit)
        except BadRecord as bad:
            context.note(bad.message, bad.hint)
        context.instruction = None, None

    def _declare_blocks(self, operands: list[int], bits_left: int) -> None:
        require(operands, 1, None, "a DECLAREBLOCKS", "the number of blocks")
        count, function = operands[0], self._function
        if self._blocks:
            raise BadRecord("a DECLAREBLOCKS record stands after the function's blocks have begun")
        # Every block needs a terminator, which takes at least this many bits.
        if not count or (count * 3 > bits_left and not self._context.is_truncated):
            self._declared = -1
            raise BadRecord(f"the function declares {counted(count, 'block')}, but its body has {bits_left:,} bits")
        self._declared = count
        addressed = self._context.addressed_blocks.get(function, {})
        self._blocks += [addressed.get(index) or BasicBlock(function, index) for index in range(min(count, bits_left))]
        self._context.declared_blocks[function] = self._blocks
        if addressed and max(addressed) >= count:
            raise BadRecord(f"a blockaddress names block {max(addressed)}, but the function declares {count}")

    def _set_location(self, operands: list[int]) -> None:
        if not self._instructions:
            raise BadRecord("a debug location stands before the function's first instruction")
        last, key = self._instructions[-1], tuple(operands)
        if key not in self._locations:
            self._context.instruction = last.block.index, last.index
            require(operands, 4, None, "a debug location's", "line, column, scope and inlined-at")
            self._locations[key] = self._metadata.location(*operands[:4])
        last.location = self._location = self._locations[key]

    def _add_instruction(self, code: int, operands: list[int], bit: int) -> None:
        context = self._context
        context.instruction = self._current, len(self._instructions)
        if self._current == len(self._blocks):
            self._add_undeclared_block()
        record = Operands(context, self._metadata, self._function, self._blocks, code, operands)
        if newer_record(BlockId.FUNCTION, code):
            context.note(f"the instruction is {_newer(code)}", _REWRITES.get(code, "") + NEWER_HINT)
        try:
            instruction = DECODERS[code](record) if code in DECODERS else self._unknown(record)
        except BadRecord as bad:
            context.note(bad.message, bad.hint)
            instruction = self._undecodable(record)
        if record.implied is not None:
            self._implied.add(record.implied)
            self._place(record.implied, code, bit)
        self._place(instruction, code, bit)
        if instruction.type is not types.VOID:
            context.values.append(instruction)
        self._current += isinstance(instruction, Terminator)

    def _add_undeclared_block(self) -> None:
        if self._declared == len(self._blocks):
            self._context.note(
                f"an instruction stands outside any block: the function declares {counted(self._declared, 'block')}",
                "A terminator stands too early, or the DECLAREBLOCKS record is missing or too small.",
            )
        self._blocks.append(BasicBlock(self._function, len(self._blocks)))

    def _place(self, instruction: Instruction, code: int, bit: int) -> None:
        block = self._blocks[self._current]
        for placed in (instruction, instruction.call) if isinstance(instruction, Invoke) else (instruction,):
            placed.block, placed.index, placed.origin = block, len(self._instructions), bit
        self._instructions.append(instruction)
        block.instructions.append(instruction)
        self._unchecked.append((instruction, code))

    def _unknown(self, record: Operands) -> Instruction:
        if not newer_record(BlockId.FUNCTION, record.code):
            raise BadRecord(f"the instruction is function record {record.code}, which means nothing in LLVM 3.7")
        return self._undecodable(record)

    def _undecodable(self, record: Operands) -> Instruction:
        code = record.code
        shown = f"{record_name(BlockId.FUNCTION, code)} {brief(str(record.numbers[:100]))}"
        operands: list[Value] = [InvalidValue(types.INVALID, shown)]
        if record.result is None and (code == _Code.CALL or code not in DECODERS):
            # Whether it defines a value is a guess, and every later operand counts back across it.
            self._context.is_muted = True
            self._context.mark_partial()
        instruction = (
            Terminator("invalid", operands, []) if code in _ENDS_BLOCK else Instruction("invalid", types.VOID, operands)
        )
        instruction.type = record.result or (types.VOID if code in _HAS_NO_RESULT else types.INVALID)
        return instruction

    def _finish(self, block: Block, operand_name: OperandNamer | None) -> None:
        context = self._context
        self._metadata.link()
        is_whole = bool(block.end_marker)
        BodyLinker(context, operand_name, is_whole).link(self._unchecked, self._awaiting)
        is_counted = is_whole and not context.is_muted
        context.is_muted = False
        if is_whole and block.end != block.stated_end:
            context.note_length(block)
        if is_whole and not self._blocks and not self._declared:
            context.note("the function's body has no blocks", bit=block.bit)
        elif is_counted and self._current < self._declared:
            context.note(
                f"the function declares {counted(self._declared, 'block')}, but ends only {self._current}",
                "Each block ends with one terminator. One is missing, or the DECLAREBLOCKS record is too large.",
                bit=block.end_marker,
            )


def _newer(code: int) -> str:
    return f"{newer_record(BlockId.FUNCTION, code)} (function record {code}), which LLVM 3.7 does not have"
