"""Whether a host struct puts each value where the shader looks for it.

Members are paired by name, and the rest by their order. Only bytes and number types are compared,
so `float[4]` serves for a `float4`, and `float4 w[8]` for a `float w[8]`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from dxilkit.cbuffer.fields import Field, Run, flatten
from dxilkit.cbuffer.model import Kind, Layout, Struct

Status: TypeAlias = Literal["ok", "misplaced", "wrong type", "missing"]

_PADDING = re.compile(r"(?:^|_)(?i:pad|padding|unused|reserved|dummy)(?![a-z])|[a-z](?:Pad|Padding)\d*$|^_+\d*$")


@dataclass(frozen=True, slots=True)
class Match:
    """What the host has for one field of the shader. The offsets are of the first component that differs."""

    field: Field
    status: Status
    offset: int
    host: Field | None = None
    host_offset: int | None = None
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Comparison:
    """A shader's buffer against a host struct."""

    layout: Layout
    host: Layout
    host_fields: list[Field]
    matches: list[Match]
    # For the path of each host field that serves one, the shader's field.
    partners: dict[str, Field]

    @property
    def first_mismatch(self) -> Match | None:
        """The mismatch at the lowest offset, which usually causes the others."""
        return min((match for match in self.matches if match.status != "ok"), key=lambda m: m.offset, default=None)


class _Component(NamedTuple):
    offset: int
    field: Field
    run: Run
    lane: int

    @property
    def name(self) -> str:
        return self.field.path + self.field.selector(self.run, self.lane)


@dataclass(eq=False)
class _Node:
    """A member's name, whatever the array element, and the host components that go by that name."""

    children: dict[str, "_Node"] = field(default_factory=dict)
    by_plain_name: dict[str, "_Node"] = field(default_factory=dict)
    supplied: list[_Component] = field(default_factory=list)
    at_offset: dict[int, _Component] = field(default_factory=dict)
    # How many of the shader's components under this name have been compared.
    compared: int = 0

    def child(self, name: str) -> "_Node | None":
        return self.children.get(name) or self.by_plain_name.get(_plain(name))


def is_padding(field: Field) -> bool:
    """Whether its name says that it only fills a gap."""
    return not field.member.name or bool(_PADDING.search(field.member.name))


def compare(layout: Layout, host: Struct) -> Comparison:
    """Pair every field of the buffer with the host's, and judge each pair."""
    host_layout = Layout(host.name, "ConstantBuffer", None, None, host.size, host.members, "declared")
    fields, host_fields = flatten(layout), flatten(host_layout)
    root = _Node()
    nodes = [_insert(root, shader_field) for shader_field in fields]
    unnamed = _Unnamed(_supply(root, host_fields), fields)
    partners: dict[str, Field] = {}
    matches = {}
    for index in sorted(range(len(fields)), key=lambda index: fields[index].offset):
        shader_field, node = fields[index], nodes[index]
        wanted = list(_components(shader_field))
        if not wanted or (is_padding(shader_field) and not node.supplied and not unnamed.is_next(wanted[0])):
            matches[index] = Match(shader_field, "ok", shader_field.offset)
            continue
        in_order, at_offset = _by_name(node, len(wanted)) if node.supplied else unnamed.take(wanted)
        matches[index] = _judge(wanted, in_order, at_offset)
        served = [at_offset[part.offset] for part in wanted] if matches[index].status == "ok" else in_order
        partners.update((component.field.path, shader_field) for component in served)
    return Comparison(layout, host_layout, host_fields, [matches[index] for index in range(len(fields))], partners)


def _components(field: Field) -> Iterator[_Component]:
    for run in field.runs():
        for lane in range(run.size // field.kind.size):
            yield _Component(run.offset + lane * field.kind.size, field, run, lane)


def _names(field: Field) -> list[str]:
    return [step.member.name for step in field.parents if not step.member.is_base] + [field.member.name]


def _plain(name: str) -> str:
    """A name without the prefixes, case and underscores in which two languages' styles differ."""
    return re.sub(r"^[mgu]_|^[mg](?=[A-Z])|[\W_]", "", name).lower()


def _insert(root: _Node, shader_field: Field) -> _Node:
    node = root
    for name in _names(shader_field):
        if name not in node.children:
            node.children[name] = _Node()
            node.by_plain_name.setdefault(_plain(name), node.children[name])
        node = node.children[name]
    return node


def _supply(root: _Node, host_fields: Iterable[Field]) -> list[_Component]:
    """File the host's components under the shader's names, and return those that fit none."""
    unnamed: list[_Component] = []
    for host_field in host_fields:
        node, is_named = root, False
        # Names that the shader lacks are wrappers, such as the `value` of a padded element.
        for name in _names(host_field):
            child = node.child(name)
            node, is_named = child or node, child is not None
        if is_padding(host_field) and not is_named:
            continue
        components = list(_components(host_field))
        if node.children or node is root:
            unnamed += components
        else:
            node.supplied += components
            node.at_offset.update((component.offset, component) for component in components)
    return unnamed


def _by_name(node: _Node, count: int) -> tuple[Sequence[_Component], dict[int, _Component]]:
    node.compared += count
    return node.supplied[node.compared - count : node.compared], node.at_offset


class _Unnamed:
    """The host components that no name claims, handed out in the order of their offsets."""

    def __init__(self, components: list[_Component], fields: Iterable[Field]) -> None:
        self._components = sorted(components, key=lambda component: component.offset)
        self._offsets = [component.offset for component in self._components]
        self._read = {component.offset for field in fields for component in _components(field)} if components else set()
        self._next = 0

    def is_next(self, wanted: _Component) -> bool:
        return self._offsets[self._next : self._next + 1] == [wanted.offset]

    def take(self, wanted: list[_Component]) -> tuple[Sequence[_Component], dict[int, _Component]]:
        """The next components in order, and those that are at the wanted offsets in their own right."""
        if wanted[0].field.bits and (shared := self._take_bits(wanted[0])):
            return [shared], {shared.offset: shared}
        start = self._start(wanted[0].offset)
        in_order = self._components[start : start + len(wanted)]
        end = bisect_left(self._offsets, wanted[-1].offset + 1, start)
        offsets = {component.offset for component in wanted}
        # A member that begins in one of the field's gaps reaches the later offsets only by accident.
        at_offset = {
            component.offset: component
            for component in self._components[start:end]
            if component.field.offset in offsets or component.field.offset < wanted[0].offset
        }
        is_aligned = bool(in_order) and in_order[0].offset == wanted[0].offset
        self._next = end if is_aligned and offsets <= at_offset.keys() else start + len(in_order)
        return in_order, at_offset if is_aligned else {}

    def _take_bits(self, wanted: _Component) -> _Component | None:
        """Several bitfields may be served by one unit."""
        start, end = (bisect_left(self._offsets, wanted.offset + step) for step in (0, 1))
        unit = self._components[start:end]
        if not unit:
            return None
        self._next = max(self._next, end)
        return next((part for part in unit if part.field.bits in (None, wanted.field.bits)), unit[0])

    def _start(self, offset: int) -> int:
        """Where a field's components begin: past whatever merely fills a gap, if that lands on it."""
        exact = bisect_left(self._offsets, offset, self._next)
        if self._offsets[exact : exact + 1] != [offset]:
            return self._next
        member_start = self._components[exact].field.offset
        fills_gap = self._read.isdisjoint(self._offsets[self._next : exact])
        return exact if fills_gap and member_start in self._read else self._next


def _judge(wanted: list[_Component], in_order: Sequence[_Component], at_offset: dict[int, _Component]) -> Match:
    shader_field = wanted[0].field
    is_covered = all(component.offset in at_offset for component in wanted)
    for index, component in enumerate(wanted):
        partner = in_order[index] if index < len(in_order) else None
        # A wider host member may hold more components, but it must start where the shader's does.
        if is_covered and not (index == 0 and _starts_earlier(at_offset[component.offset], component)):
            partner = at_offset[component.offset]
        name, offset = component.name if index else shader_field.path, component.offset
        if partner is None:
            return Match(shader_field, "missing", offset, problem=f"the host has nothing for {name} at byte {offset}")
        if partner.offset != offset:
            other = "it" if _plain(partner.field.path) == _plain(shader_field.path) else partner.field.path
            problem = f"the shader reads {name} at byte {offset}, but the host writes {other} at byte {partner.offset}"
            return Match(shader_field, "misplaced", offset, partner.field, partner.offset, problem)
        if problem := _type_problem(shader_field, partner.field):
            return Match(shader_field, "wrong type", offset, partner.field, offset, problem)
    first = at_offset.get(shader_field.offset) or in_order[0]
    return Match(shader_field, "ok", shader_field.offset, first.field, first.offset)


def _starts_earlier(host: _Component, wanted: _Component) -> bool:
    is_same_member = _plain(host.field.member.name) == _plain(wanted.field.member.name)
    return is_same_member and host.field.offset < wanted.offset


def _type_problem(shader: Field, host: Field) -> str:
    if is_padding(shader):
        return ""
    if host.bits and host.bits != shader.bits:
        return f"{shader.path} is {_bits_text(shader)} in the shader, but {_bits_text(host)} on the host"
    if host.kind.size != shader.kind.size:
        sizes = f"{shader.kind.size}-byte {shader.kind.text}", f"{host.kind.size}-byte {host.kind.text}"
        return f"{shader.path} is a {sizes[0]} in the shader, but a {sizes[1]} on the host"
    # Hosts without a half type keep its bits in a 16-bit integer.
    is_stored_half = shader.kind is Kind.HALF and host.kind is Kind.UINT16
    if (host.kind.category == "float") != (shader.kind.category == "float") and not is_stored_half:
        return f"{shader.path} is {shader.kind.text} in the shader, but {host.kind.text} on the host"
    return ""


def _bits_text(field: Field) -> str:
    bits = field.bits
    return f"bits {bits.offset} to {bits.offset + bits.width - 1}" if bits else f"a whole {field.kind.text}"
