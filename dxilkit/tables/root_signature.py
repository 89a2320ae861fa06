"""Root signatures, one row for each root constant, root descriptor, table range and static sampler."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

import pandas as pd

from dxilkit.container.decode import root_signature, subobject_root_signatures
from dxilkit.container.root_signature import (
    DescriptorRange,
    DescriptorTable,
    RootConstants,
    RootSignature,
    StaticSampler,
    Supplier,
    read_root_signature,
)
from dxilkit.dxil.model import Program
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.spec.enums import OpenEnum
from dxilkit.spec.shader_models import version_text
from dxilkit.tables.frame import OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.validation.root_signature_checks import supplier_for

_SCHEMA = {
    "parameter": OPTIONAL_INTEGER,
    "kind": TEXT,
    "resource_class": TEXT,
    "space": OPTIONAL_INTEGER,
    "register": OPTIONAL_INTEGER,
    "count": OPTIONAL_INTEGER,
    "visibility": TEXT,
    "resources": TEXT,
    "constants": OPTIONAL_INTEGER,
    "table_offset": OPTIONAL_INTEGER,
    "flags": TEXT,
    "sampler": TEXT,
    "root_signature": TEXT,
    "version": TEXT,
    "root_flags": TEXT,
}
_NOT_SETTINGS = ("visibility", "register", "space", "flags")


def root_signature_table(content: Content) -> pd.DataFrame:
    """`root_signature` names a library's subobject or entry, and `resources` what the row supplies to the shader."""
    program = _readable_program(content)
    rows = []
    for name, root in root_signatures(content).items():
        supplied, offsets = _supplied_resources(root, program), _table_offsets(root)
        shared = name or None, version_text(root.version), root.flags.label if root.flags else None
        rows += [(*_row(each, supplied[each], offsets), *shared) for each in root.suppliers]
    return from_rows(_SCHEMA, rows)


def root_signatures(content: Content) -> dict[str, RootSignature]:
    """A shader's own root signature has the name ""."""
    found: dict[str, RootSignature] = {}
    if content.container is not None:
        own = root_signature(content.container)
        found = ({"": own} if own else {}) | subobject_root_signatures(content.container)
    if program := _readable_program(content):
        embedded = {"": program.root_signature}
        embedded |= {each.name: each.root_signature for each in program.subobjects}
        embedded |= {each.name: each.root_signature for each in program.entries}
        found |= {
            name: read_root_signature(data, None) for name, data in embedded.items() if data and name not in found
        }
    return found


def _readable_program(content: Content) -> Program | None:
    try:
        return content.runtime_code.program
    except DxilError:
        return None  # A root signature needs no module.


def _supplied_resources(root: RootSignature, program: Program | None) -> dict[Supplier, list[str]]:
    names: dict[Supplier, list[str]] = defaultdict(list)
    if program is None:
        return names
    for resource in program.resources:
        if supplier := supplier_for(root, resource, program.stage):
            names[supplier].append(program.label_of(resource))
    return names


def _table_offsets(root: RootSignature) -> dict[tuple[int, int | None], int | None]:
    return {
        (index, position): offset
        for index, parameter in enumerate(root.parameters)
        if isinstance(parameter, DescriptorTable)
        for position, offset in enumerate(parameter.offsets)
    }


def _row(each: Supplier, resources: list[str], offsets: dict[tuple[int, int | None], int | None]) -> tuple[Any, ...]:
    source = each.source
    return (
        None if isinstance(source, StaticSampler) else each.index,
        each.kind,
        each.type.label,
        each.space,
        each.register,
        each.count,
        each.visibility.label,
        ", ".join(resources) or None,
        source.constants if isinstance(source, RootConstants) else None,
        offsets[each.index, each.range_index] if isinstance(source, DescriptorRange) else None,
        None if isinstance(source, RootConstants) or not source.flags else source.flags.label,
        _settings(source) if isinstance(source, StaticSampler) else None,
    )


def _settings(sampler: StaticSampler) -> str:
    values = {each.name: getattr(sampler, each.name) for each in fields(sampler) if each.name not in _NOT_SETTINGS}
    return ", ".join(
        f"{name}={value.label}" if isinstance(value, OpenEnum) else f"{name}={value:g}"
        for name, value in values.items()
    )
