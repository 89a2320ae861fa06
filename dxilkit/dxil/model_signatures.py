"""Input, output and patch constant signatures."""

from dataclasses import dataclass, field

from dxilkit.ir.metadata import MDTuple
from dxilkit.spec.enums import (
    ComponentType,
    InterpolationMode,
    Interpretation,
    SemanticKind,
    SignatureKind,
    SigPointKind,
)
from dxilkit.spec.semantics import SYSTEM_VALUE_NAMES


@dataclass(slots=True, eq=False)
class SignatureElement:
    """`start_row` and `start_column` are -1 when it is not packed.

    `index` is the position in its signature, which `loadInput` refers to; DXC ignores `id`.
    `kind` and `interpretation` are as DXC works them out on loading; `stored_kind` is the metadata's number.
    """

    index: int
    id: int = 0
    name: str = ""
    component_type: ComponentType = ComponentType.Invalid
    kind: SemanticKind = SemanticKind.Arbitrary
    stored_kind: SemanticKind = SemanticKind.Arbitrary
    interpretation: Interpretation = Interpretation.Invalid
    semantic_indices: tuple[int, ...] = ()
    interpolation: InterpolationMode = InterpolationMode.Undefined
    rows: int = 1
    columns: int = 1
    start_row: int = -1
    start_column: int = -1
    stream: int = 0
    dynamic_mask: int = 0
    # Which components the code touches, from the element's own first column.
    usage_mask: int = 0
    node: MDTuple | None = None

    @property
    def is_allocated(self) -> bool:
        return self.start_row != -1 and self.start_column != -1

    @property
    def canonical_name(self) -> str:
        """A system value's own spelling, which is what DXC writes into a container's parts."""
        return SYSTEM_VALUE_NAMES.get(self.kind, self.name)

    @property
    def semantic_index(self) -> int:
        return self.semantic_indices[0] if self.semantic_indices else 0

    @property
    def mask(self) -> int:
        """The components of its rows that it occupies."""
        return (((1 << min(self.columns, 4)) - 1) << min(max(self.start_column, 0), 4)) & 0xF

    @property
    def label(self) -> str:
        """`TEXCOORD2`, `SV_Position`."""
        return f"{self.name}{self.semantic_index or ''}"

    @property
    def place(self) -> str:
        """`row 2.zw`, `rows 4-6.x`."""
        rows = f"rows {self.start_row}-{self.start_row + self.rows - 1}" if self.rows > 1 else f"row {self.start_row}"
        first, end = self.start_column, self.start_column + self.columns
        return f"{rows}.{'xyzw'[first:end]}" if 0 <= first < end <= 4 else f"{rows}, columns {first} to {end - 1}"

    def type_name(self, min_precision: bool = False) -> str:
        """`float4`, `uint`, `float[3]`."""
        columns = "" if self.columns == 1 else self.columns
        return f"{self.component_type.hlsl_name(min_precision)}{columns}{'' if self.rows == 1 else f'[{self.rows}]'}"


@dataclass(slots=True, eq=False)
class Signature:
    kind: SignatureKind
    point: SigPointKind = SigPointKind.Invalid
    elements: list[SignatureElement] = field(default_factory=list)

    @property
    def title(self) -> str:
        """`input`, `output`, `patch constant` or `primitive`."""
        if self.kind == SignatureKind.PatchConstOrPrim:
            return "primitive" if self.point == SigPointKind.MSPOut else "patch constant"
        return self.kind.label.lower()

    @property
    def scalars(self) -> int:
        return sum(element.rows * element.columns for element in self.elements)

    def rows_used(self, stream: int = 0) -> int:
        ends = (each.start_row + each.rows for each in self.elements if each.is_allocated and each.stream == stream)
        return max(ends, default=0)
