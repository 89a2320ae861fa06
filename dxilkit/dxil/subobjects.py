"""A library's subobjects, wherever its form keeps them."""

from dataclasses import asdict

from dxilkit.container.file import Container
from dxilkit.container.rdat import SubobjectRecord, read_runtime_data
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_annotations import Subobject

_FIELD_NAMES = {"data": "root_signature", "subobject": "associated_subobject", "type": "hit_group_type"}


def subobjects_of(container: Container | None, program: Program) -> list[Subobject]:
    """A compiler moves them from the module's metadata into the RDAT part."""
    part = container.part("RDAT") if container else None
    records = read_runtime_data(part.data, part.data_offset).subobjects if part else ()
    return list(map(_subobject, records)) or program.subobjects


def _subobject(record: SubobjectRecord) -> Subobject:
    fields = {} if isinstance(record.content, int) else asdict(record.content)
    return Subobject(record.name, record.kind, **{_FIELD_NAMES.get(name, name): fields[name] for name in fields})
