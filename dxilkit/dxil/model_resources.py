"""A bound resource, as the metadata declares it."""

from dataclasses import dataclass
from typing import Literal

from dxilkit.ir.metadata import MDTuple
from dxilkit.ir.types import ArrayType, PointerType, Type
from dxilkit.ir.values import Value
from dxilkit.spec.enums import ComponentType, ResourceClass, ResourceKind, SamplerFeedbackType, SamplerKind

# As a range's size it means "unbounded", and as its first register "not bound yet".
UNBOUNDED = 0xFFFFFFFF

NameOrigin = Literal["module", "reflection", "comments", "none"]


@dataclass(slots=True, eq=False)
class Resource:
    """Numbers are raw and unsigned. `name` is this module's own, often "": see `Program.name_of`.

    `index` is the position in its class's list, which `createHandle` refers to; `id` should equal it.
    `symbol` is the global variable, or an `undef` pointer that only gives the type.
    """

    resource_class: ResourceClass
    index: int
    id: int = 0
    symbol: Value | None = None
    name: str = ""
    space: int = 0
    lower_bound: int = 0
    range_size: int = 1
    kind: ResourceKind = ResourceKind.Invalid
    element_type: ComponentType = ComponentType.Invalid
    stride: int = 0
    sample_count: int = 0
    feedback_type: SamplerFeedbackType = SamplerFeedbackType.MinMip
    is_globally_coherent: bool = False
    is_reorder_coherent: bool = False
    has_counter: bool = False
    is_rasterizer_ordered: bool = False
    has_atomic64: bool = False
    # Of a cbuffer, in bytes.
    size: int = 0
    sampler_kind: SamplerKind = SamplerKind.Default
    # From 6.6 a library's symbol is a handle cast to the declared type; this is that type's pointer.
    hlsl_type: Type | None = None
    node: MDTuple | None = None

    @property
    def register(self) -> int | None:
        return None if self.lower_bound == UNBOUNDED else self.lower_bound

    @property
    def register_space(self) -> int | None:
        """None where a library leaves the space to the linker."""
        return None if self.space == UNBOUNDED and self.register is None else self.space

    @property
    def count(self) -> int | None:
        return None if self.range_size == UNBOUNDED else self.range_size

    @property
    def upper_bound(self) -> int:
        """The last register, in the 32-bit arithmetic that the runtime uses."""
        return UNBOUNDED if self.range_size == UNBOUNDED else (self.lower_bound + self.range_size - 1) & UNBOUNDED

    @property
    def declared_type(self) -> Type | None:
        """The type of one resource of the range: `%"class.Texture2D<float>"`, or a cbuffer's struct."""
        found = self.hlsl_type.pointee if isinstance(self.hlsl_type, PointerType) else None
        while isinstance(found, ArrayType):
            found = found.element
        return found

    @property
    def binding(self) -> str:
        """`t3`, `u0, space1`, or `unbound`."""
        if self.register is None:
            return "unbound"
        space = f", space{self.space}" if self.space not in (0, UNBOUNDED) else ""
        return f"{self.resource_class.register_letter}{self.register}{space}"

    @property
    def short_id(self) -> str:
        """As in a listing's table of bindings: `T0`, `CB1`."""
        return f"{('T', 'U', 'CB', 'S')[self.resource_class]}{self.id}"
