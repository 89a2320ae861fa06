"""ISG1, OSG1 and PSG1 from an entry's signatures."""

from collections.abc import Iterator

from dxilkit.container.cursor import align
from dxilkit.container.signature import (
    ElementRows,
    MinPrecision,
    RegisterType,
    SignatureRow,
    SystemValue,
    write_signature,
)
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.spec.enums import ComponentType, Interpretation, SemanticKind, ShaderKind, TessellatorDomain
from dxilkit.spec.shader_models import validator_at_least

_REGISTER_TYPES = {
    ComponentType.I1: RegisterType.UInt32,
    ComponentType.I16: RegisterType.SInt16,
    ComponentType.U16: RegisterType.UInt16,
    ComponentType.I32: RegisterType.SInt32,
    ComponentType.U32: RegisterType.UInt32,
    ComponentType.I64: RegisterType.SInt64,
    ComponentType.U64: RegisterType.UInt64,
    ComponentType.F16: RegisterType.Float16,
    ComponentType.F32: RegisterType.Float32,
    ComponentType.F64: RegisterType.Float64,
}
_MIN_PRECISIONS = {
    ComponentType.I16: MinPrecision.SInt16,
    ComponentType.U16: MinPrecision.UInt16,
    ComponentType.F16: MinPrecision.Float16,
}
_TESSELLATION_FACTORS = {
    (SemanticKind.TessFactor, TessellatorDomain.IsoLine): SystemValue.FinalLineDensityTessfactor,
    (SemanticKind.TessFactor, TessellatorDomain.Tri): SystemValue.FinalTriEdgeTessfactor,
    (SemanticKind.TessFactor, TessellatorDomain.Quad): SystemValue.FinalQuadEdgeTessfactor,
    (SemanticKind.InsideTessFactor, TessellatorDomain.Tri): SystemValue.FinalTriInsideTessfactor,
    (SemanticKind.InsideTessFactor, TessellatorDomain.Quad): SystemValue.FinalQuadInsideTessfactor,
}
_WITHOUT_SYSTEM_VALUE = (
    *(SemanticKind.Arbitrary, SemanticKind.Invalid),
    *(SemanticKind.TessFactor, SemanticKind.InsideTessFactor),
)


def signatures_by_part(entry: Entry) -> dict[str, Signature]:
    return {"ISG1": entry.inputs, "OSG1": entry.outputs, "PSG1": entry.patch_constants}


def derive_signature(program: Program, entry: Entry, fourcc: str) -> bytes:
    is_input = fourcc == "ISG1" or (fourcc == "PSG1" and program.stage == "ds")
    is_compact = validator_at_least(program.validator_version, (1, 7))
    elements = [
        ElementRows(
            name=element.canonical_name,
            shares_name=is_compact or element.kind not in (SemanticKind.Arbitrary, SemanticKind.Invalid),
            rows=list(_rows(program, entry, element, is_input)),
        )
        for element in signatures_by_part(entry)[fourcc].elements
    ]
    data = write_signature(elements)
    return align(data) if is_compact else data


def register_type(program: Program, element: SignatureElement) -> RegisterType:
    if element.component_type == ComponentType.I1 and not validator_at_least(program.validator_version, (1, 5)):
        return RegisterType.Unknown
    return _REGISTER_TYPES.get(element.component_type, RegisterType.Unknown)


def _rows(program: Program, entry: Entry, element: SignatureElement, is_input: bool) -> Iterator[SignatureRow]:
    if element.interpretation in (Interpretation.NA, Interpretation.NotInSig):
        return
    system_value = _system_value(element.kind, entry)
    precision = _MIN_PRECISIONS.get(element.component_type) if program.uses_min_precision else None
    # With more indices than rows, which some compilers wrote, they all land in one register.
    step = element.rows // (len(element.semantic_indices) or 1) if element.is_allocated else 0
    for row, semantic_index in enumerate(element.semantic_indices):
        yield SignatureRow(
            semantic=element.canonical_name,
            semantic_index=semantic_index,
            system_value=system_value,
            type=register_type(program, element),
            register=None if element.start_row == -1 else element.start_row + row * step,
            mask=element.mask,
            read_write_mask=_read_write_mask(program, element, is_input),
            stream=element.stream,
            min_precision=precision or MinPrecision.Default,
        )
        if system_value == SystemValue.FinalLineDensityTessfactor:
            system_value = SystemValue.FinalLineDetailTessfactor


def _system_value(kind: SemanticKind, entry: Entry) -> SystemValue:
    if kind in _WITHOUT_SYSTEM_VALUE:
        domain = entry.hull.domain if entry.kind == ShaderKind.Hull else entry.domain.domain
        return _TESSELLATION_FACTORS.get((kind, domain), SystemValue.Undefined)
    # DXC gives StencilRef's number to every system value that has none of its own.
    return SystemValue.__members__.get(kind.label, SystemValue.StencilRef)


def _read_write_mask(program: Program, element: SignatureElement, is_input: bool) -> int:
    if not validator_at_least(program.validator_version, (1, 5)):
        return 0 if is_input else ~element.mask & 0xFF
    used = element.usage_mask << (element.start_column & 31 if element.is_allocated else 0)
    return used & 0xFF if is_input else ~used & 0xF
