"""The readers that statements are built from, wired together."""

from dxilkit.assembly.parsing.attributes import AttributeReader
from dxilkit.assembly.parsing.constants import ConstantReader
from dxilkit.assembly.parsing.metadata import MetadataReader
from dxilkit.assembly.parsing.state import State
from dxilkit.assembly.parsing.tokens import Cursor
from dxilkit.assembly.parsing.types import TypeReader
from dxilkit.ir.instructions import OperandNamer


class Readers:
    def __init__(self, text: str, operand_name: OperandNamer | None) -> None:
        self.operand_name = operand_name
        self.cursor = Cursor(text)
        self.state = State(self.cursor)
        self.types = TypeReader(self.state)
        self.attributes = AttributeReader(self.state, self.types)
        self.constants = ConstantReader(self.state, self.types)
        self.metadata = MetadataReader(self.state, self.constants.read_typed)
