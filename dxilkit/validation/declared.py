"""Subjects for checks of what the metadata declares: entry points, signatures and resources."""

from collections.abc import Callable
from typing import NamedTuple

from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.spec.enums import ResourceClass, SemanticKind, ShaderKind, SigPointKind
from dxilkit.spec.shader_models import RAY_STAGES, version_text
from dxilkit.spec.tags import EntryTag
from dxilkit.validation.context import Context, Declaration


class EntrySignature(NamedTuple):
    entry: Entry
    signature: Signature


class Element(NamedTuple):
    entry: Entry
    signature: Signature
    element: SignatureElement

    def __str__(self) -> str:
        title = "primitive output" if self.signature.point == SigPointKind.MSPOut else self.signature.title
        return f"{title} '{self.element.label}' of {self.entry.title}"

    @property
    def declaration(self) -> Declaration:
        return element_of(self.entry, self.element)


def record_of(entry: Entry) -> Declaration:
    return Declaration(entry.function, entry.record)


def element_of(entry: Entry, element: SignatureElement) -> Declaration:
    return Declaration(entry.function, element.node)


def property_of(entry: Entry, *tags: EntryTag) -> Declaration:
    """The first of these properties that the entry point has, or else its record."""
    nodes = (entry.property_nodes[tag] for tag in tags if tag in entry.property_nodes)
    return Declaration(entry.function, next(nodes, entry.record))


def all_entries(ctx: Context) -> list[Entry]:
    """Where several records name one function, only the last counts."""
    program = ctx.program
    return [entry for entry in program.entries if entry.function and program.entry_of(entry.function) is entry]


def entries(*kinds: ShaderKind) -> Callable[[Context], list[Entry]]:
    return lambda ctx: [entry for entry in ctx.shared(all_entries) if entry.kind in kinds]


def all_signatures(ctx: Context) -> list[EntrySignature]:
    """Those that have elements. A ray tracing shader may have none at all, which is one finding and not many."""
    others = (entry for entry in ctx.shared(all_entries) if entry.kind not in RAY_STAGES)
    return [EntrySignature(entry, each) for entry in others for each in entry.signatures if each.elements]


def all_elements(ctx: Context) -> list[Element]:
    return [Element(entry, each, element) for entry, each in ctx.shared(all_signatures) for element in each.elements]


def elements(*kinds: SemanticKind) -> Callable[[Context], list[Element]]:
    return lambda ctx: [found for found in ctx.shared(all_elements) if found.element.kind in kinds]


def signatures_with(*kinds: SemanticKind) -> Callable[[Context], list[EntrySignature]]:
    return lambda ctx: list(dict.fromkeys(EntrySignature(each.entry, each.signature) for each in elements(*kinds)(ctx)))


def resources(
    *classes: ResourceClass, where: Callable[[Resource], bool] = lambda _: True
) -> Callable[[Context], list[Resource]]:
    return lambda ctx: [each for each in ctx.program.resources if each.resource_class in classes and where(each)]


def provenance(ctx: Context) -> str:
    """For a finding whose cause may be another validator version."""
    made_for = f"This file was made for validator {version_text(ctx.program.validator_version)}"
    if ctx.container is None:
        return f"{made_for}."
    state = ctx.container.digest_state
    return f"{made_for}, and its {'signature is intact' if state == 'valid' else f'digest is {state}'}."


def resource_title(ctx: Context, resource: Resource) -> str:
    """`SRV 'albedo' (t0)`."""
    name, kind = ctx.program.name_of(resource), ("SRV", "UAV", "cbuffer", "sampler")[resource.resource_class]
    return f"{kind} '{name}' ({resource.binding})" if name else f"{kind} {ctx.program.label_of(resource)}"
