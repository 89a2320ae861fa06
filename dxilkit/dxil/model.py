"""A module together with what its DXIL metadata means."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from dxilkit.dxil.model_annotations import FunctionAnnotation, PayloadQualifiers, StructAnnotation, Subobject
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import NameOrigin, Resource
from dxilkit.dxil.resource_names import join_names
from dxilkit.errors import Fault
from dxilkit.ir.module import Function, Module
from dxilkit.ir.types import StructType
from dxilkit.spec.enums import ResourceClass, ShaderKind
from dxilkit.spec.shader_models import STAGE_KINDS, Version, profile_name

_NATIVE_LOW_PRECISION = 1 << 23


@dataclass(eq=False)
class Program:
    """Holds whatever could be read; `faults` says what could not.

    `entries` has a shader's one entry, or a library's entry points without its nameless first record.
    `resources` are in the metadata's order: SRVs, UAVs, cbuffers, samplers.
    """

    module: Module
    stage: str | None = None
    shader_model: Version | None = None
    dxil_version: Version | None = None
    # A module that states none was made for the first validator.
    validator_version: Version = (1, 0)
    # The declared shader flags: the entry's, or those of a library's first record.
    flags: int = 0
    auto_binding_space: int | None = None
    entries: list[Entry] = field(default_factory=list)
    # A library's first record.
    library_record: Entry | None = None
    resources: list[Resource] = field(default_factory=list)
    struct_annotations: dict[StructType, StructAnnotation] = field(default_factory=dict)
    function_annotations: dict[Function, FunctionAnnotation] = field(default_factory=dict)
    payload_qualifiers: dict[StructType, list[PayloadQualifiers]] = field(default_factory=dict)
    subobjects: list[Subobject] = field(default_factory=list)
    view_id_state: tuple[int, ...] = ()
    root_signature: bytes = b""
    counters: dict[str, int] = field(default_factory=dict)
    # Metadata that DXC could not load.
    faults: list[Fault] = field(default_factory=list)
    # Tags and fields that DXC loads past but does not know.
    unknown_metadata: list[Fault] = field(default_factory=list)
    # Type and payload annotations that could not be read. DXC drops them all and goes on.
    annotation_faults: list[Fault] = field(default_factory=list)
    load_reflection: "Callable[[], Program | None] | None" = None

    @property
    def kind(self) -> ShaderKind:
        return STAGE_KINDS.get(self.stage or "", ShaderKind.Invalid)

    @property
    def is_library(self) -> bool:
        return self.stage == "lib"

    @property
    def profile(self) -> str | None:
        return profile_name(self.stage, self.shader_model) if self.stage and self.shader_model else None

    def model_at_least(self, major: int, minor: int) -> bool:
        return self.shader_model is not None and self.shader_model >= (major, minor)

    @property
    def uses_min_precision(self) -> bool:
        """False when 16-bit types are real ones (`-enable-16bit-types`)."""
        return not self.flags & _NATIVE_LOW_PRECISION

    @property
    def entry(self) -> Entry | None:
        """The one entry of a shader; None for a library."""
        return self.entries[0] if self.entries and not self.is_library else None

    def entry_of(self, function: Function) -> Entry | None:
        return self._entries_by_function.get(function)

    def hull_entries_of(self, function: Function) -> list[Entry]:
        """The hull shaders whose patch constant function this is."""
        return self._hulls_by_function.get(function, [])

    def resources_of(self, resource_class: ResourceClass | int) -> list[Resource]:
        return self._resources_by_class.get(resource_class, [])

    @cached_property
    def reflection(self) -> "Program | None":
        """The resources and struct annotations of the STAT part, or of separate reflection data."""
        return self.load_reflection() if self.load_reflection else None

    def reflected(self, resource: Resource) -> Resource | None:
        """The same resource in `reflection`."""
        return self._reflected.get(resource)

    def name_of(self, resource: Resource) -> str:
        """The HLSL name, from wherever the file has it; "" if it has none."""
        return resource.name or self._names.get(resource, ("", "none"))[0]

    def name_origin(self, resource: Resource) -> NameOrigin:
        return "module" if resource.name else self._names.get(resource, ("", "none"))[1]

    def label_of(self, resource: Resource) -> str:
        """Never empty: the name, or else the binding."""
        return self.name_of(resource) or (resource.short_id if resource.register is None else resource.binding)

    @cached_property
    def _reflected(self) -> dict[Resource, Resource]:
        others = self.reflection.resources if self.reflection else []
        by_key = {(each.resource_class, each.id, each.space, each.lower_bound): each for each in others}
        found = (
            (each, by_key.get((each.resource_class, each.id, each.space, each.lower_bound))) for each in self.resources
        )
        return {own: other for own, other in found if other is not None}

    @cached_property
    def _names(self) -> dict[Resource, tuple[str, NameOrigin]]:
        return join_names(self.resources, self._reflected, self.module)

    @cached_property
    def _entries_by_function(self) -> dict[Function, Entry]:
        return {entry.function: entry for entry in self.entries if entry.function is not None}

    @cached_property
    def _hulls_by_function(self) -> dict[Function, list[Entry]]:
        found: dict[Function, list[Entry]] = {}
        for entry in self.entries:
            if entry.kind == ShaderKind.Hull and entry.hull.patch_constant_function is not None:
                found.setdefault(entry.hull.patch_constant_function, []).append(entry)
        return found

    @cached_property
    def _resources_by_class(self) -> dict[int, list[Resource]]:
        found: dict[int, list[Resource]] = {}
        for resource in self.resources:
            found.setdefault(resource.resource_class, []).append(resource)
        return found
