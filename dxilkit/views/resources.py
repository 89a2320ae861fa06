"""Resources by space and register, with the root parameter that supplies each."""

from dxilkit.cbuffer.root_constants import own_root_signature
from dxilkit.container.root_signature import RootSignature
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import UNBOUNDED, Resource
from dxilkit.dxil.wording import resource_details, resource_kind
from dxilkit.loading.content import Content
from dxilkit.spec.enums import ResourceClass
from dxilkit.views.html import Html, badge, code, escape, muted, shorten, tag

_CLASS_COLOURS = {ResourceClass.SRV: 0, ResourceClass.UAV: 5, ResourceClass.CBV: 2, ResourceClass.Sampler: 3}


def resources_html(content: Content, limit: int = 200, root: RootSignature | None = None) -> Html:
    """`root` stands in for the shader's own root signature."""
    program = content.runtime_code.program
    if not program.resources:
        return muted("This shader binds no resources.")
    root = root or own_root_signature(content.container, program)
    ordered = sorted(
        enumerate(program.resources),
        key=lambda item: (item[1].space, item[1].resource_class.register_letter, item[1].lower_bound),
    )
    rows = [
        tag("tr", (tag("td", cell) for cell in _cells(program, resource, root)), data_resource=number)
        for number, resource in ordered[:limit]
    ]
    header = ["register", "space", "name", "kind", "holds", *(["supplied by"] if root else [])]
    head = tag("thead", tag("tr", (tag("th", name) for name in header)))
    rest = muted(f"\u2026 {len(ordered) - limit:,} more in the resources table") if len(ordered) > limit else None
    from_comments = any(program.name_origin(resource) == "comments" for resource in program.resources)
    origin = tag("div", muted("The names come from the listing's comments.")) if from_comments else None
    return escape(
        [tag("div", tag("table", head, tag("tbody", rows), class_="dk-table"), class_="dk-scroll"), rest, origin]
    )


def _cells(program: Program, resource: Resource, root: RootSignature | None) -> list[object]:
    name = program.name_of(resource)
    colour = f"--dk-tone:var(--dk-c{_CLASS_COLOURS[resource.resource_class]})"
    cells: list[object] = [
        tag("span", _registers(resource), class_="dk-badge", style=colour, title=resource.resource_class.label),
        None if resource.space == UNBOUNDED else resource.space,
        code(shorten(name, 60)) if name else muted("no name"),
        resource_kind(resource),
        muted(", ".join(resource_details(program, resource))),
    ]
    if root and resource.register is not None:
        binding = resource.resource_class.label, resource.space, resource.register, resource.count
        supplier = root.supplier_of(*binding, program.stage)
        cells.append(supplier.label if supplier else badge("nothing", "bad"))
    return cells


def _registers(resource: Resource) -> str:
    if resource.register is None:
        return "unbound"
    first = f"{resource.resource_class.register_letter}{resource.register}"
    if resource.count is None:
        return f"{first}\u2026"
    return first if resource.count == 1 else f"{first}\u2013{resource.upper_bound}"
