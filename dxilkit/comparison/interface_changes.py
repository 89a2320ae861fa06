"""What changed in all that a shader declares, and in its container."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator

import pandas as pd

from dxilkit.common.phrases import counted
from dxilkit.comparison.change import Change, changed, changes_between, pair_up
from dxilkit.comparison.resources import ResourcePairs
from dxilkit.container.file import Container, Part
from dxilkit.container.pdb import is_pdb
from dxilkit.container.small_parts import read_compiler_version
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.properties import entry_properties
from dxilkit.dxil.subobjects import subobjects_of
from dxilkit.dxil.wording import mask_letters, resource_details, resource_kind
from dxilkit.errors import DxilError
from dxilkit.ir.metadata import MDString, MDTuple
from dxilkit.loading.content import Content
from dxilkit.spec.flags import ShaderFlag, bit_names
from dxilkit.spec.shader_models import version_text
from dxilkit.tables.root_signature import root_signature_table
from dxilkit.tables.subobjects import subobject_fields

Facts = dict[str, str]
# These follow from the module, whose meaning is compared instead.
_DERIVED_FROM_MODULE = ("DXIL", "STAT", "HASH")
_DEBUG_PARTS = ("ILDB", "ILDN", "SRCI", "PDBI")


def interface_changes(before: Program, after: Program) -> Iterator[Change]:
    areas: dict[str, Callable[[Program], Facts]] = {
        "signatures": _signatures,
        "profile": _profile,
        "properties": _properties,
        "flags": lambda program: dict.fromkeys(bit_names(ShaderFlag, program.flags), "set"),
        "compiler": _compiler,
        "data layout": lambda program: {
            "the data layout": program.module.data_layout,
            "the triple": program.module.triple,
        },
    }
    for area, facts in areas.items():
        # What is new or gone is most often why the rest moved.
        found = sorted(changes_between(area, facts(before), facts(after)), key=lambda change: not _is_lone(change))
        yield from _with_signature_causes(found) if area == "signatures" else found


def _is_lone(change: Change) -> bool:
    return change.before is None or change.after is None


def _with_signature_causes(changes: list[Change]) -> Iterator[Change]:
    """An element that has only another register follows from the first one in its signature that came or went."""
    causes: dict[str, str] = {}
    for change in changes:
        signature = change.subject.partition(" of stream")[0].rpartition(" ")[0]
        kinds = {(each or "").partition(" in register")[0] for each in (change.before, change.after)}
        if _is_lone(change):
            causes.setdefault(signature, change.subject)
        yield _following(change, causes.get(signature) if len(kinds) == 1 else None)


def _following(change: Change, cause: str | None) -> Change:
    return change._replace(summary=f"because of {cause}, {change.summary}", cause=cause) if cause else change


def finding_changes(before: Content, after: Content) -> Iterator[Change]:
    """What one form cannot have, such as a digest or reflection, makes no difference."""
    is_alike = (before.container is None) == (after.container is None)
    old, new = (Counter(finding.rule for finding in content.outcome.findings) for content in (before, after))
    for rule in sorted(old | new, key=lambda rule: (rule.severity != "error", rule.id)):
        if old[rule] != new[rule] and (is_alike or rule.category not in ("Container", "Advice")):
            counts = (counted(times, "finding") if times else None for times in (old[rule], new[rule]))
            yield changed("findings", rule.id, *counts)


def container_changes(before: Content, after: Content) -> Iterator[Change]:
    """A listing has no parts and loses the root signature, so these are compared only between like forms."""
    if (before.container is None) == (after.container is None):
        yield from changes_between("root signature", _root_signature(before), _root_signature(after))
    if before.container is None or after.container is None:
        return
    yield from changes_between("compiler", _compiler_part(before), _compiler_part(after))
    yield from changes_between(
        "parts", *({"the digest": each.digest_state} for each in (before.container, after.container))
    )
    for old, new in pair_up(
        _compared_parts(before.container), _compared_parts(after.container), lambda part: part.fourcc
    ):
        name = next(part.fourcc for part in (old, new) if part)
        sizes = [counted(part.size, "byte") if part else None for part in (old, new)]
        if old is None or new is None:
            yield changed("parts", name, *sizes)
        elif old.data != new.data and name not in _DERIVED_FROM_MODULE:
            yield Change("parts", name, sizes[0], sizes[1], f"{name} has other contents")


def _compared_parts(container: Container) -> list[Part]:
    """`-Qpdb_in_private` puts the debug information into PRIV."""
    parts = (part for part in container.parts if part.fourcc not in _DEBUG_PARTS)
    return [part for part in parts if part.fourcc != "PRIV" or not is_pdb(part.data)]


def subobject_changes(before: Content, after: Content) -> Iterator[Change]:
    """A container's listing loses them, so they are compared only between like forms."""
    if (before.container is None) == (after.container is None):
        yield from changes_between("subobjects", _subobjects(before), _subobjects(after))


def _subobjects(content: Content) -> Facts:
    facts = {}
    with contextlib.suppress(DxilError):
        for each in subobjects_of(content.container, content.runtime_code.program):
            fields = [f"{name} {value}" for name, value in subobject_fields(each).items()]
            facts[each.name] = ", ".join([each.kind.label, *fields])
    return facts


def binding_changes(resources: ResourcePairs) -> Iterator[Change]:
    """New and removed resources come first, since the compiler gives the later ones other registers because of them."""
    lone = [each for pair in resources.pairs if None in pair for each in pair if each]
    for pair in sorted(resources.pairs, key=all):
        present = [resource for resource in pair if resource]
        old, new = (_binding(resources.owners[resource], resource) if resource else None for resource in pair)
        if old != new:
            cause = next((resources.labels[each] for each in lone if _displaces(each, *pair)), None)
            yield _following(changed("bindings", resources.labels[present[0]], old, new), cause)
        known = list(dict.fromkeys(filter(None, map(resources.names.get, present))))
        if len(known) == 2:
            yield changed("bindings", f"the name at {present[-1].binding}", *known)


def _displaces(lone: Resource, old: Resource | None, new: Resource | None) -> bool:
    if old is None or new is None or old.lower_bound == new.lower_bound:
        return False
    is_neighbour = (lone.resource_class, lone.space) == (old.resource_class, old.space) and old.space == new.space
    return is_neighbour and lone.lower_bound <= min(old.lower_bound, new.lower_bound)


def _binding(program: Program, resource: Resource) -> str:
    times = "[]" if resource.count is None else f"[{resource.count}]" if resource.count != 1 else ""
    rare = [
        counted(resource.sample_count, "sample") if resource.sample_count else "",
        resource.feedback_type.label if "Feedback" in resource.kind.label else "",
        "reorder coherent" if resource.is_reorder_coherent else "",
    ]
    details = [*resource_details(program, resource), *filter(None, rare)]
    return ", ".join([f"{resource_kind(resource)}{times} at {resource.binding}", *details])


def _prefix(program: Program, entry: Entry) -> str:
    return f"{demangle(entry.name)}: " if program.is_library else ""


def _signatures(program: Program) -> Facts:
    facts = {}
    for entry in program.entries:
        for signature in entry.signatures:
            for element in signature.elements:
                stream = f" of stream {element.stream}" if element.stream else ""
                place = f"in register {element.start_row}.{mask_letters(element.mask)}" if element.is_allocated else ""
                words = element.interpolation.hlsl_name, element.type_name(program.uses_min_precision), place
                facts[f"{_prefix(program, entry)}{signature.title} {element.label}{stream}"] = " ".join(
                    filter(None, words)
                )
    return facts


def _profile(program: Program) -> Facts:
    facts = {
        "the profile": program.profile,
        "the entry point": demangle(program.entry.name) if program.entry else None,
        "the DXIL version": version_text(program.dxil_version) if program.dxil_version else None,
    }
    return {subject: value for subject, value in facts.items() if value}


def _properties(program: Program) -> Facts:
    facts: Facts = {}
    for entry in program.entries:
        for name, value in entry_properties(entry)[0 if program.is_library else 1 :]:
            subject = _prefix(program, entry) + name
            facts[subject] = f"{facts[subject]}; {value}" if subject in facts else value
    return facts


def _compiler(program: Program) -> Facts:
    nodes = [node for node in program.module.named_metadata.get("llvm.ident", []) if isinstance(node, MDTuple)]
    names = sorted({operand.text for node in nodes for operand in node.operands if isinstance(operand, MDString)})
    return {"the compiler": "; ".join(names) or "unnamed", "the validator": version_text(program.validator_version)}


def _compiler_part(content: Content) -> Facts:
    part = content.container.part("VERS") if content.container else None
    # Damage to a part is among the findings.
    with contextlib.suppress(DxilError):
        if part:
            version = read_compiler_version(part.data)
            return {"the compiler's build": version_text(version.version) + f" ({version.commit})"}
    return {}


def _root_signature(content: Content) -> Facts:
    facts: Facts = {}
    with contextlib.suppress(DxilError):
        for record in root_signature_table(content).drop(columns="resources").to_dict("records"):
            row = {str(name): value for name, value in record.items() if pd.notna(value)}
            prefix = f"{row.pop('root_signature')}: " if "root_signature" in row else ""
            facts[f"{prefix}the version"] = row.pop("version")
            facts[f"{prefix}the set of flags"] = row.pop("root_flags", "empty")
            binding = f"{row.pop('resource_class')} {row.pop('register')} of space {row.pop('space')}"
            subject = f"{prefix}{binding} for {row.pop('visibility')}"
            facts[subject] = ", ".join([row.pop("kind"), *(f"{name} {value}" for name, value in row.items())])
    return facts
