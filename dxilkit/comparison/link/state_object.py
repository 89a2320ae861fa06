"""Libraries taken as one state object: its shaders, and the subobjects that are associated with each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dxilkit.comparison.link.roots import Part
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model_annotations import Subobject
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import is_operation_function
from dxilkit.dxil.subobjects import subobjects_of
from dxilkit.ir.module import Function
from dxilkit.loading.content import Content
from dxilkit.spec.enums import ShaderKind, StateObjectFlags, SubobjectKind


@dataclass(eq=False)
class Export:
    """A shader, or an exported function that no shader calls. `parts` starts with that in its own library."""

    entry: Entry
    parts: list[Part]
    explicit: list[Subobject] = field(default_factory=list)
    defaults: list[Subobject] = field(default_factory=list)

    @property
    def name(self) -> str:
        return export_name(self.entry.name)

    def associated(self, kind: SubobjectKind) -> list[Subobject]:
        """More than one is a conflict."""
        explicit, defaults = ([each for each in own if each.kind == kind] for own in (self.explicit, self.defaults))
        return distinct(explicit or defaults)


def export_name(symbol: str) -> str:
    """The runtime knows a function by its innermost name."""
    return demangle(symbol).rpartition("::")[2]


def distinct(subobjects: list[Subobject]) -> list[Subobject]:
    """The first of each definition, whatever it is named."""
    found: dict[str, Subobject] = {}
    for each in subobjects:
        found.setdefault(repr(replace(each, name="", root_signature_text="")), each)
    return list(found.values())


def members_of(group: Subobject) -> dict[ShaderKind, str]:
    """The shaders that a hit group names, by the stage that each must have."""
    named = {
        ShaderKind.Intersection: group.intersection,
        ShaderKind.AnyHit: group.any_hit,
        ShaderKind.ClosestHit: group.closest_hit,
    }
    return {stage: name for stage, name in named.items() if name}


class StateObject:
    def __init__(self, libraries: list[Content]) -> None:
        self.codes = [content.runtime_code for content in libraries]
        self._declared = {
            each.runtime_code: subobjects_of(each.container, each.runtime_code.program) for each in libraries
        }
        self.subobjects = [each for own in self._declared.values() for each in own]
        self.subobject_named = {each.name: each for each in self.subobjects}
        self._owners = {function: code for code in self.codes for function in code.module.functions}
        self._definitions = {
            function.name: function
            for function in self._owners
            if function.linkage == "external" and not function.is_declaration
        }
        self._resources = _resources_by_function(self.codes)
        # Functions that are called, and that no library defines.
        self.undefined: list[Function] = []
        self.exports = self._find_exports()
        self.exports_named: dict[str, list[Export]] = defaultdict(list)
        for export in self.exports:
            for name in {export.name, export.entry.name, export.entry.name.removeprefix("\x01")}:
                self.exports_named[name].append(export)
        self._associate()

    def of_kind(self, *kinds: SubobjectKind) -> list[Subobject]:
        return [each for each in self.subobjects if each.kind in kinds]

    @property
    def may_be_incomplete(self) -> bool:
        """A collection can leave names for the state object around it to define."""
        allows = StateObjectFlags.AllowLocalDependenciesOnExternalDefinitions
        return any(each.flags & allows for each in self.of_kind(SubobjectKind.StateObjectConfig))

    def has_export(self, name: str) -> bool:
        functions = (export_name(symbol) for symbol in self._definitions)
        return name in self.exports_named or self._hit_group(name) is not None or name in functions

    def shaders_of(self, name: str) -> list[Export]:
        """What an association with this name applies to: a shader, or those of a hit group."""
        group = self._hit_group(name)
        names = members_of(group).values() if group else [name]
        return [export for each in names for export in self.exports_named.get(each, ())]

    def _hit_group(self, name: str) -> Subobject | None:
        found = self.subobject_named.get(name)
        return found if found and found.kind == SubobjectKind.HitGroup else None

    def _find_exports(self) -> list[Export]:
        entries = [entry for code in self.codes for entry in code.program.entries]
        exports = [Export(entry, list(self._parts(entry))) for entry in entries if entry.function in self._owners]
        reached = {function for export in exports for part in export.parts for function in part.functions}
        others = [
            Entry(name, each, ShaderKind.Library) for name, each in self._definitions.items() if each not in reached
        ]
        return exports + [Export(entry, list(self._parts(entry))) for entry in others]

    def _parts(self, entry: Entry) -> Iterator[Part]:
        reached: dict[Code, dict[Function, None]] = defaultdict(dict)
        pending = [each for each in (entry.function, entry.hull.patch_constant_function) if each in self._owners]
        for start in filter(None, pending):
            code = self._owners[start]
            fresh = [function for function in code.call_graph.reachable(start) if function not in reached[code]]
            reached[code].update(dict.fromkeys(fresh))
            for function in filter(_is_import, fresh):
                if function.name in self._definitions:
                    pending.append(self._definitions[function.name])
                else:
                    self.undefined.append(function)
        for code, functions in reached.items():
            resources = dict.fromkeys(each for function in functions for each in self._resources[function])
            yield Part(entry, code, list(functions), list(resources))

    def _associate(self) -> None:
        for code, declared in self._declared.items():
            associations = [each for each in declared if each.kind == SubobjectKind.SubobjectToExportsAssociation]
            # A subobject is its library's default, unless that library associates it with named exports.
            named = {each.associated_subobject for each in associations}
            defaults = [each for each in declared if each.name not in named]
            for association in associations:
                subobject = self.subobject_named.get(association.associated_subobject)
                names = list(filter(None, association.exports))
                if subobject and not names:
                    defaults.append(subobject)
                elif subobject:
                    for export in (each for name in names for each in self.shaders_of(name)):
                        export.explicit.append(subobject)
            for export in self.exports:
                if export.parts[0].code is code:
                    export.defaults = defaults


def _is_import(function: Function) -> bool:
    return function.is_declaration and not is_operation_function(function) and not function.name.startswith("llvm.")


def _resources_by_function(codes: list[Code]) -> dict[Function, list[Resource]]:
    found: dict[Function, list[Resource]] = defaultdict(list)
    for code in codes:
        for resource in code.program.resources:
            for user in code.uses.instructions_reaching(resource.symbol) if resource.symbol else ():
                found[user.block.function].append(resource)
        # A library may also make a handle from its binding, with no symbol.
        for call in code.index.calls("CreateHandle", "CreateHandleFromBinding"):
            if handle := code.handles.resolve(call):
                found[call.block.function] += handle.resources
    return found
