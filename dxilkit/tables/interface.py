"""Tables of what a shader declares: resources, signatures, entry properties and flags."""

import pandas as pd

from dxilkit.dxil.code import Code
from dxilkit.dxil.model import Program
from dxilkit.dxil.properties import entry_properties
from dxilkit.dxil.wording import mask_letters, resource_element, scalar_name
from dxilkit.spec.enums import InterpolationMode, ResourceKind, SemanticKind
from dxilkit.spec.flags import ShaderFlag, bit_names
from dxilkit.tables.frame import FLAG, INTEGER, OPTIONAL_INTEGER, TEXT, from_rows

RESOURCES = {
    "name": TEXT,
    "resource_class": TEXT,
    "kind": TEXT,
    "element_type": TEXT,
    "space": OPTIONAL_INTEGER,
    "register": OPTIONAL_INTEGER,
    "count": OPTIONAL_INTEGER,
    "stride": OPTIONAL_INTEGER,
    "name_origin": TEXT,
    "label": TEXT,
}
SIGNATURES = {
    "entry": TEXT,
    "signature": TEXT,
    "semantic": TEXT,
    "semantic_index": INTEGER,
    "system_value": TEXT,
    "type": TEXT,
    "row": OPTIONAL_INTEGER,
    "column": OPTIONAL_INTEGER,
    "mask": TEXT,
    "interpolation": TEXT,
    "stream": INTEGER,
    "element": INTEGER,
}
PROPERTIES = {"entry": TEXT, "property": TEXT, "value": TEXT}
FLAGS = {
    "flag": TEXT,
    "bit": INTEGER,
    "is_declared": FLAG,
    "is_needed": FLAG,
    "cause": TEXT,
    "function": TEXT,
    "instruction": OPTIONAL_INTEGER,
}


def resources_table(program: Program) -> pd.DataFrame:
    return from_rows(RESOURCES, resource_rows(program))


def resource_rows(program: Program) -> list[tuple[object, ...]]:
    return [
        (
            program.name_of(resource) or None,
            resource.resource_class.label,
            resource.kind.label,
            resource_element(program, resource),
            resource.register_space,
            resource.register,
            resource.count,
            resource.stride if resource.kind == ResourceKind.StructuredBuffer else None,
            program.name_origin(resource),
            program.label_of(resource),
        )
        for resource in program.resources
    ]


def signatures_table(program: Program) -> pd.DataFrame:
    rows = [
        (
            entry.name,
            signature.title,
            element.name,
            semantic_index,
            None if element.kind == SemanticKind.Arbitrary else element.kind.label,
            scalar_name(element.component_type, program.uses_min_precision),
            element.start_row + step if element.is_allocated else None,
            element.start_column if element.is_allocated else None,
            mask_letters(element.mask),
            None if element.interpolation == InterpolationMode.Undefined else element.interpolation.label,
            element.stream,
            element.index,
        )
        for entry in program.entries
        for signature in entry.signatures
        for element in signature.elements
        for step, semantic_index in enumerate(element.semantic_indices or (0,))
    ]
    return from_rows(SIGNATURES, rows)


def properties_table(program: Program) -> pd.DataFrame:
    return from_rows(PROPERTIES, [(entry.name, *row) for entry in program.entries for row in entry_properties(entry)])


def flags_table(code: Code) -> pd.DataFrame:
    declared, needed = code.program.flags, int(code.requirements.flags)
    rows = []
    for bit in range((declared | needed).bit_length()):
        mask = 1 << bit
        if (declared | needed) & mask:
            cause = code.requirements.causes.get(ShaderFlag(mask))
            at = cause.instruction if cause else None
            place = (at.block.function.name, at.index) if at else (None, None)
            name = bit_names(ShaderFlag, mask)[0]
            rows.append((name, bit, bool(declared & mask), bool(needed & mask), cause.text if cause else None, *place))
    return from_rows(FLAGS, rows)
