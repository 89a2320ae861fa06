"""Which resource of one shader is which of the other."""

from dxilkit.comparison.change import pair_up
from dxilkit.dxil.handles import Handle
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import Resource


class ResourcePairs:
    """Paired by name, and else by register. Both of a pair have one number and one label."""

    def __init__(self, before: Program, after: Program) -> None:
        self.owners = {resource: program for program in (before, after) for resource in program.resources}
        self.names = {resource: program.name_of(resource) for resource, program in self.owners.items()}
        self.pairs = pair_up(
            before.resources,
            after.resources,
            lambda resource: self.names[resource] or None,
            lambda resource: (resource.resource_class, resource.space, resource.lower_bound),
        )
        self.numbers: dict[Resource, int] = {}
        self.labels: dict[Resource, str] = {}
        for number, pair in enumerate(self.pairs):
            newest_first = [resource for resource in reversed(pair) if resource]
            label = next(filter(None, map(self.names.get, newest_first)), newest_first[-1].binding)
            self.numbers |= dict.fromkeys(newest_first, number)
            self.labels |= dict.fromkeys(newest_first, label)

    def label_of(self, handle: Handle | None) -> str:
        """What both shaders call a handle's resource or heap; "" if that is unknown."""
        if handle is None:
            return ""
        return " or ".join(self.labels[each] for each in handle.resources) or handle.name
