"""What the metadata remembers of HLSL's types, and a library's subobjects."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.ir.module import Function
from dxilkit.ir.types import StructType, Type
from dxilkit.spec.enums import (
    ComponentType,
    HitGroupType,
    InterpolationMode,
    MatrixOrientation,
    ParameterQualifier,
    PayloadAccess,
    PayloadStage,
    SubobjectKind,
)


class MatrixShape(NamedTuple):
    rows: int
    columns: int
    orientation: MatrixOrientation


@dataclass(slots=True, eq=False)
class FieldAnnotation:
    """One member of a struct. `offset` counts from that struct's start, as laid out in a cbuffer.

    A storage unit of bitfields has them in `bitfields`, lowest bits first, each with its `bit_width`.
    """

    name: str = ""
    offset: int | None = None
    component_type: ComponentType = ComponentType.Invalid
    matrix: MatrixShape | None = None
    vector_size: int = 0
    semantic: str = ""
    interpolation: InterpolationMode = InterpolationMode.Undefined
    is_precise: bool = False
    # Reflection's claim, which can be wrong either way.
    is_used: bool = False
    resource_properties: tuple[int, int] | None = None
    bitfields: list["FieldAnnotation"] = field(default_factory=list)
    bit_width: int = 0


@dataclass(slots=True, eq=False)
class StructAnnotation:
    """`fields[i]` describes `type.members[i]`, but an empty struct has none. `size` is its size in a cbuffer."""

    type: StructType
    size: int = 0
    fields: list[FieldAnnotation] = field(default_factory=list)
    template_arguments: list[Type | int] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class ParameterAnnotation:
    qualifier: ParameterQualifier
    field: FieldAnnotation
    semantic_indices: tuple[int, ...] = ()


@dataclass(slots=True, eq=False)
class FunctionAnnotation:
    function: Function
    result: ParameterAnnotation
    parameters: list[ParameterAnnotation]


class PayloadQualifiers(NamedTuple):
    """Which ray tracing stages may read and write one field of a payload."""

    mask: int

    def access(self, stage: PayloadStage) -> PayloadAccess:
        return PayloadAccess(self.mask >> 4 * stage & 3)


@dataclass(slots=True, eq=False)
class Subobject:
    """A piece of a ray tracing pipeline declared in a library. Only the fields of its `kind` are set."""

    name: str
    kind: SubobjectKind
    flags: int = 0
    root_signature: bytes = b""
    root_signature_text: str = ""
    associated_subobject: str = ""
    exports: tuple[str, ...] = ()
    max_payload_size: int = 0
    max_attribute_size: int = 0
    max_recursion_depth: int = 0
    hit_group_type: HitGroupType = HitGroupType.Triangle
    any_hit: str = ""
    closest_hit: str = ""
    intersection: str = ""
