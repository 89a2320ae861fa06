"""Which of the host's members goes by which of the shader's names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.cbuffer.fields import Field, Run
from dxilkit.cbuffer.host.names import may_be_padding, plain_name, without_type_prefix


class Component(NamedTuple):
    """One number of a field."""

    offset: int
    field: Field
    run: Run
    lane: int

    @property
    def name(self) -> str:
        return self.field.path + self.field.selector(self.run, self.lane)


def components(of: Field) -> list[Component]:
    size = of.kind.size
    return [Component(run.offset + lane * size, of, run, lane) for run in of.runs() for lane in range(run.size // size)]


def named_steps(of: Field) -> list[tuple[str, int]]:
    """The name and offset of each member on the way to a field, and of the field."""
    parents = [(step.member.name, step.offset) for step in of.parents if not step.member.is_base]
    return [*parents, (of.member.name, of.offset)]


@dataclass(eq=False)
class Name:
    """A member of the shader, whatever the array elements around it."""

    children: dict[str, "Name"] = field(default_factory=dict)
    by_plain_name: dict[str, "Name"] = field(default_factory=dict)
    # Where each instance of the member starts in the shader, and its rank among them.
    instances: dict[int, int] = field(default_factory=dict)
    # By where each of the host's instances starts: its components, if this is no struct.
    supplied: dict[int, list[Component]] = field(default_factory=dict)
    host_starts: list[int] = field(default_factory=list)

    def child(self, name: str) -> "Name | None":
        return self.children.get(name) or self.by_plain_name.get(plain_name(name))

    def allow_for_type_prefixes(self) -> None:
        """Let `jitter` serve for `fJitter`, but not `scale` for one of `uScale` and `vScale`."""
        counts = Counter(map(without_type_prefix, self.children))
        for text, child in self.children.items():
            if counts[without_type_prefix(text)] == 1:
                self.by_plain_name.setdefault(without_type_prefix(text), child)

    def host_start(self, shader_start: int) -> int | None:
        """Where the host has the instance that the shader has at this offset."""
        if shader_start in self.supplied:
            return shader_start
        rank = self.instances[shader_start]
        return self.host_starts[rank] if rank < len(self.host_starts) else None


class Pairing:
    """Files the host's fields under the shader's names. Either side may have structs that the other lacks."""

    def __init__(self, fields: Sequence[Field], host_fields: Sequence[Field]) -> None:
        self._root = Name()
        # For each of the shader's fields, the names on the way to it.
        self.chains = [self._insert(each) for each in fields]
        self._chain_at = {
            run.offset: chain for each, chain in zip(fields, self.chains, strict=True) for run in each.runs()
        }
        names = {name for chain in self.chains for name in chain}
        for name in names:
            name.allow_for_type_prefixes()
        self._structs: dict[str, set[Name]] = {}
        for name in {name for chain in self.chains for name in chain[1:-1]}:
            for plain in name.by_plain_name:
                self._structs.setdefault(plain, set()).add(name)
        # The host's fields that no name claims, each with the innermost struct of the shader that it is in.
        self.unnamed: list[tuple[Field, Name]] = []
        # A member that is spelled out in full has the first claim on a name.
        self._claimed = {name for each in host_fields for name in self._spelled_out(each)}
        for each in host_fields:
            self._supply(each)
        for name in names:
            name.host_starts = sorted(name.supplied)

    def _insert(self, shader_field: Field) -> list[Name]:
        chain = [self._root]
        for text, offset in named_steps(shader_field):
            parent = chain[-1]
            if text not in parent.children:
                parent.children[text] = Name()
                parent.by_plain_name.setdefault(plain_name(text), parent.children[text])
            chain.append(parent.children[text])
            chain[-1].instances.setdefault(offset, len(chain[-1].instances))
        return chain

    def _spelled_out(self, host_field: Field) -> Iterator[Name]:
        name: Name | None = self._root
        for text, _ in named_steps(host_field):
            if (name := name and name.child(text)) is None:
                return
            yield name

    def _supply(self, host_field: Field) -> None:
        name, start, is_spelled_out, is_named = self._root, 0, True, False
        for text, offset in named_steps(host_field):
            child = name.child(text)
            if child is None or (not is_spelled_out and child in self._claimed and name is self._root):
                child, is_spelled_out = self._inside_a_struct(name, text, offset), False
            is_named = child is not None
            if child is not None:
                name, start = child, offset
                name.supplied.setdefault(start, [])
        if may_be_padding(host_field.member.name) and not is_named:
            return
        if name.children or name is self._root:
            self.unnamed.append((host_field, name))
        else:
            name.supplied[start] += components(host_field)

    def _inside_a_struct(self, outer: Name, text: str, offset: int) -> Name | None:
        """The member of that name in a struct which the host has renamed or done without."""
        owners = self._structs.get(plain_name(text), set())
        here = [name for name in self._chain_at.get(offset, ()) if name in owners]
        if not here and len(owners) == 1:
            here = list(owners)
        for owner in here:
            is_below = outer is self._root or owner in outer.children.values()
            if is_below and (owner not in self._claimed or owner is outer):
                return owner.child(text)
        return None
