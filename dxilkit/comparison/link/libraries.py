"""The names and root signatures of a state object."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from dxilkit.common.phrases import first_few, listed
from dxilkit.comparison.link.problem import Problem, error
from dxilkit.comparison.link.roots import binding_problems, overlap_problems, root_problems
from dxilkit.comparison.link.state_object import Export, StateObject, distinct, export_name
from dxilkit.container.root_signature import RootFlag, RootSignature, StaticSampler, read_root_signature
from dxilkit.spec.enums import ShaderKind, SubobjectKind

GLOBAL, LOCAL = SubobjectKind.GlobalRootSignature, SubobjectKind.LocalRootSignature
_LINK_IT = "Correct the name, or link the library that defines it too."
_MOST_NAMED = 4


def name_problems(state: StateObject) -> Iterator[Problem]:
    shaders = [export.name for export in state.exports if export.entry.kind != ShaderKind.Library]
    groups = [each.name for each in state.of_kind(SubobjectKind.HitGroup)]
    for name, times in Counter(shaders + groups).items():
        if times > 1:
            hint = "Rename one, in its source or with `ExportToRename`."
            yield error("Link.DuplicateExport", "", name, f"{times} shaders or hit groups are named {name}", hint)
    for code in state.codes:
        for resource in code.program.resources:
            if resource.register is None:
                name = code.program.label_of(resource)
                hint = "Give it a `register`, or compile the library with `-auto-binding-space`."
                yield error("Link.Unbound", "lib", name, f"{name} has no register, so nothing can supply it", hint)
    if not state.may_be_incomplete:
        yield from _unresolved(state)


def _unresolved(state: StateObject) -> Iterator[Problem]:
    for name in dict.fromkeys(export_name(function.name) for function in state.undefined):
        yield error("Link.Unresolved", "", name, f"{name} is called, but no library defines it", _LINK_IT)
    for association in state.of_kind(SubobjectKind.SubobjectToExportsAssociation):
        unknown = [name for name in association.exports if name and not state.has_export(name)]
        if association.associated_subobject not in state.subobject_named:
            unknown.append(association.associated_subobject)
        for name in unknown:
            message = f"the association {association.name} names {name}, which no library defines"
            yield error("Link.Unresolved", "", association.name, message, _LINK_IT)


class Roots:
    """Each shader's global and local root signature. One that is `given` overrides those of its kind in libraries."""

    def __init__(self, state: StateObject, given: RootSignature | None) -> None:
        self._state = state
        self._given: dict[SubobjectKind, RootSignature] = {}
        if given:
            self._given[LOCAL if RootFlag.LOCAL_ROOT_SIGNATURE in given.flags else GLOBAL] = given
        self._read = cache(lambda data: read_root_signature(data, None))

    def of(self, export: Export, kind: SubobjectKind) -> dict[str, RootSignature]:
        """By name. More than one is a conflict."""
        if kind in self._given:
            return {"": self._given[kind]}
        found = {each.name: self._read(each.root_signature) for each in export.associated(kind)}
        if not found and kind == GLOBAL and export.entry.root_signature:
            return {export.name: self._read(export.entry.root_signature)}
        return found

    def problems(self) -> Iterator[Problem]:
        exports = self._state.exports
        for kind in (GLOBAL, LOCAL):
            declared = {each.name: self._read(each.root_signature) for each in self._state.of_kind(kind)}
            used = {name: root for export in exports for name, root in self.of(export, kind).items()}
            roots = {"": self._given[kind]} if kind in self._given else declared | used
            for name, root in roots.items():
                yield from root_problems(root, name, is_local=kind == LOCAL)
            yield from self._conflicts(kind)
            if kind == LOCAL:
                yield from _sampler_problems(used)
        for export in exports:
            yield from self._export_problems(export)
        yield from self._hit_group_problems()

    def _conflicts(self, kind: SubobjectKind) -> Iterator[Problem]:
        shaders: dict[str, list[str]] = {}
        for export in self._state.exports:
            if len(roots := self.of(export, kind)) > 1:
                shaders.setdefault(listed(list(roots)), []).append(export.name)
        for rivals, names in shaders.items():
            message = f"the root signatures {rivals} differ, and are associated with {first_few(names, _MOST_NAMED)}"
            hint = "A subobject that no association names applies to its whole library. Name the exports of each."
            yield error("Link.Association", "", names[0], message, hint)

    def _export_problems(self, export: Export) -> Iterator[Problem]:
        roots, locals_ = self.of(export, GLOBAL), self.of(export, LOCAL)
        if len(roots) > 1 or len(locals_) > 1:
            return
        root, local = next(iter(roots.values()), None), next(iter(locals_.values()), None)
        if root and local:
            yield from overlap_problems(root, local, next(iter(locals_)) or "the local root signature")
        for part in export.parts:
            yield from binding_problems(part, export.name, root, local)

    def _hit_group_problems(self) -> Iterator[Problem]:
        for group in self._state.of_kind(SubobjectKind.HitGroup):
            for kind in {GLOBAL, LOCAL} - self._given.keys():
                associated = [export.associated(kind) for export in self._state.shaders_of(group.name)]
                rivals = distinct([own[0] for own in associated if len(own) == 1])
                if len(rivals) > 1:
                    names = listed([each.name for each in rivals])
                    message = f"the shaders of the hit group {group.name} have different root signatures: {names}"
                    hint = "They share one shader record. Associate the root signature with the hit group."
                    yield error("Link.Association", "", group.name, message, hint)


def _sampler_problems(local_roots: dict[str, RootSignature]) -> Iterator[Problem]:
    seen: dict[tuple[int, int], tuple[str, StaticSampler]] = {}
    for name, root in local_roots.items():
        for sampler in root.static_samplers:
            owner, first = seen.setdefault((sampler.space, sampler.register), (name, sampler))
            if first != sampler and owner != name:
                slot = f"s{sampler.register}, space {sampler.space}"
                message = f"the local root signatures {owner} and {name} have different static samplers at {slot}"
                yield error("Link.RootsDiffer", "", name, message, "Define it alike in both, or move one.")
