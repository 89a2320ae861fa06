"""Whether a host struct puts each value where the shader looks for it.

Members are paired by name, and the rest by position. Bytes, number types and strides are compared,
so `float[4]` serves for a `float4`, and `float4 w[8]` for a `float w[8]`.
"""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.host.names import is_named_alike, is_padding, may_be_padding, plain_name
from dxilkit.cbuffer.host.pairing import Component, Name, Pairing, components, named_steps
from dxilkit.cbuffer.host.shapes import Boundaries, Clash, Strides
from dxilkit.cbuffer.model import ROW_BYTES, Kind, Layout, Struct

Status: TypeAlias = Literal["ok", "misplaced", "wrong type", "missing", "wrong size"]
PairedBy: TypeAlias = Literal["name", "position", "padding"]


@dataclass(frozen=True, slots=True)
class Match:
    """What the host has for one field of the shader. The offsets are of the first component that differs."""

    field: Field
    status: Status
    offset: int
    host: Field | None = None
    host_offset: int | None = None
    problem: str = ""
    paired_by: PairedBy | None = None


@dataclass(frozen=True, slots=True)
class Comparison:
    """A shader's buffer against a host struct."""

    layout: Layout
    host: Layout
    host_fields: list[Field]
    matches: list[Match]
    # For the path of each host field that serves one, the shader's field.
    partners: dict[str, Field]
    # The host's fields that serve none, and are not padding.
    extras: list[Field]
    size_problem: str

    @property
    def first_mismatch(self) -> Match | None:
        """The mismatch at the lowest offset, which usually causes the others."""
        return min((match for match in self.matches if match.status != "ok"), key=lambda m: m.offset, default=None)


def compare(layout: Layout, host: Struct, used: Collection[str] = ()) -> Comparison:
    """Pair every field of the buffer with the host's, and judge each pair. `used` are paths that the code touches."""
    host_layout = Layout(host.name, "ConstantBuffer", None, None, host.size, host.members, "declared")
    fields, host_fields = flatten(layout), flatten(host_layout)
    judge = _Judge(layout, fields, host_fields)
    order = sorted(range(len(fields)), key=lambda index: fields[index].offset)
    matches = {index: judge.match(index, fields[index].path in used) for index in order}
    # The other members of a union are no extras.
    served = {part.offset for each in host_fields if each.path in judge.partners for part in components(each)}
    extras = [each for each in host_fields if each.offset not in served and not may_be_padding(each.member.name)]
    size_problem = _size_problem(layout, host, [matches[index] for index in order], extras)
    if size_problem and order and all(match.status == "ok" for match in matches.values()):
        matches[order[-1]] = replace(matches[order[-1]], status="wrong size", problem=size_problem)
    in_order = [matches[index] for index in range(len(fields))]
    return Comparison(layout, host_layout, host_fields, in_order, judge.partners, extras, size_problem)


def _size_problem(layout: Layout, host: Struct, matches: list[Match], extras: list[Field]) -> str:
    sizes = f"{layout.size:,} bytes in the shader, but {host.size:,} on the host"
    if not layout.has_rows:
        return f"{'it has' if layout.is_payload else 'the stride is'} {sizes}" if host.size != layout.size else ""
    # A shader may declare only the start of a buffer. But without names, the extra member could be any of them.
    last = next((match for match in reversed(matches) if match.paired_by != "padding"), None)
    beyond = [each for each in extras if each.offset >= round_up(layout.size, ROW_BYTES)]
    is_unsure = last is not None and last.paired_by == "position" and layout.origin != "inferred"
    if beyond and is_unsure and all(match.status == "ok" for match in matches):
        return f"it has {sizes}, and the names do not show that {beyond[0].path} is the extra member"
    return ""


class _Judge:
    """Judges the shader's fields, in the order of their offsets."""

    def __init__(self, layout: Layout, fields: list[Field], host_fields: list[Field]) -> None:
        self._fields = fields
        self._pairing = Pairing(fields, host_fields)
        unnamed = [each for each, _ in self._pairing.unnamed]
        self._strides = Strides(fields, [each for each in host_fields if not may_be_padding(each.member.name)])
        # An inferred layout has only what is read, so its gaps and its shapes mean nothing.
        self._boundaries = None if layout.origin == "inferred" else Boundaries(fields, unnamed)
        self._unnamed: dict[int, list[tuple[Component, Name]]] = {}
        for each, owner in self._pairing.unnamed:
            for part in components(each):
                self._unnamed.setdefault(part.offset, []).append((part, owner))
        self._unnamed_offsets = sorted(self._unnamed)
        # The offset of the last host component that served.
        self._served = -1
        self.partners: dict[str, Field] = {}

    def match(self, index: int, is_used: bool) -> Match:
        field, chain = self._fields[index], self._pairing.chains[index]
        wanted = components(field)
        if not wanted or (is_padding(field.member.name) and not is_used):
            return Match(field, "ok", field.offset, paired_by="padding")
        start = chain[-1].host_start(field.offset)
        named = [] if start is None else chain[-1].supplied[start]
        if named:
            match = replace(self._by_name(wanted, named, chain), paired_by="name")
            self.partners.update((part.field.path, field) for part in named)
        else:
            match = self._by_position(wanted, chain)
            match = replace(match, paired_by="position" if match.host else None)
        is_explained = match.status == "wrong type" or (named and match.status == "misplaced")
        if not is_explained and self._boundaries and (clash := self._strides.clash(field)):
            moved = self._unnamed.get(clash.host_offset)
            return _drifted(replace(match, host=moved[0][0].field) if moved and not named else match, clash)
        return match

    def _by_name(self, wanted: list[Component], named: list[Component], chain: list[Name]) -> Match:
        first = min(named, key=lambda part: part.offset)
        if first.offset != wanted[0].offset:
            return _misplaced(wanted[0], first.field, first.offset, is_same_name=True)
        if _are_the_same_bits(wanted, named):
            return Match(wanted[0].field, "ok", first.offset, first.field, first.offset)
        at_offset: dict[int, list[Component]] = {}
        for part in named:
            at_offset.setdefault(part.offset, []).append(part)
        for part in wanted:
            offered = at_offset.get(part.offset) or self._continuation(part, wanted, named, chain)
            if not offered and len(named) == len(wanted):
                # An earlier number is misplaced too if a later one of the host's stands at its offset.
                ours, theirs = next((a, b) for a, b in zip(wanted, named, strict=True) if a.offset != b.offset)
                return _misplaced(ours, theirs.field, theirs.offset, is_same_name=True)
            if problem := self._serve(part, offered):
                return problem
        return Match(wanted[0].field, "ok", first.offset, first.field, first.offset)

    def _continuation(
        self, part: Component, wanted: list[Component], named: list[Component], chain: list[Name]
    ) -> list[Component]:
        """Where the member of the same name ends early, as `basis[2]` does before `basis2`."""
        offered = self._offered(part, chain) if part.offset > named[-1].offset else []
        if len(named) < len(wanted):
            return offered
        # With as many numbers as the shader's it looks whole, so only a name can show that another carries on.
        stem = plain_name(part.field.member.name)
        return [each for each in offered if any(stem in plain_name(name) for name, _ in named_steps(each.field))]

    def _by_position(self, wanted: list[Component], chain: list[Name]) -> Match:
        field = wanted[0].field
        for name, (_, offset) in zip(chain[1:-1], named_steps(field), strict=False):
            if (start := name.host_start(offset)) is not None and start != offset:
                moved = self._unnamed.get(start + field.offset - offset)
                return _misplaced(wanted[0], moved[0][0].field, moved[0][0].offset) if moved else _missing(wanted[0])
        offers = [self._offered(part, chain) for part in wanted]
        for part, offered in zip(wanted, offers, strict=True):
            if not offered:
                return self._nearest(part, chain)
            if problem := self._serve(part, offered):
                return problem
        return Match(field, "ok", field.offset, offers[0][0].field, field.offset)

    def _offered(self, part: Component, chain: list[Name]) -> list[Component]:
        """The components at its offset that no name claims, and that are fit to serve."""
        here = [each for each, owner in self._unnamed.get(part.offset, ()) if owner in chain]
        return [each for each in here if not self._boundaries or self._boundaries.astray(each.field) is None]

    def _nearest(self, part: Component, chain: list[Name]) -> Match:
        """Blame the host's next unnamed member, which is probably the one meant."""
        following = bisect_right(self._unnamed_offsets, self._served)
        for offset in [part.offset, *self._unnamed_offsets[following : following + 1]]:
            for host, owner in self._unnamed.get(offset, ()):
                if owner not in chain:
                    continue
                self.partners.setdefault(host.field.path, part.field)
                self._served = max(self._served, host.field.offset + host.field.size - 1)
                start = self._boundaries.astray(host.field) if self._boundaries and offset == part.offset else offset
                if start == part.offset:
                    problem = f"{host.field.path} starts with {_label(part)}, but ends inside another member"
                    return Match(part.field, "wrong type", part.offset, host.field, start, problem)
                return _misplaced(part, host.field, offset if start is None else start)
        return _missing(part)

    def _serve(self, part: Component, offered: Sequence[Component]) -> Match | None:
        """Take one of these, of which a union gives several; or else say what is wrong."""
        if not offered:
            return _missing(part)
        host = next((each.field for each in offered if not _type_problem(part.field, each.field)), offered[0].field)
        self.partners[host.path] = part.field
        self._served = part.offset
        problem = _type_problem(part.field, host)
        return Match(part.field, "wrong type", part.offset, host, part.offset, problem) if problem else None


def _are_the_same_bits(wanted: list[Component], named: list[Component]) -> bool:
    """Whether unsigned integers fill the same bytes in other pieces, as `uint64_t` does for a `uint2`."""
    parts = (*wanted, *named)
    if any(part.field.kind.category != "uint" or part.field.bits for part in parts):
        return False
    ours, theirs = (
        {part.offset + byte for part in side for byte in range(part.field.kind.size)} for side in (wanted, named)
    )
    return ours == theirs


def _label(part: Component) -> str:
    return part.field.path if part.offset == part.field.offset else part.name


def _missing(part: Component) -> Match:
    return Match(
        part.field, "missing", part.offset, problem=f"the host has nothing for {_label(part)} at byte {part.offset}"
    )


def _misplaced(part: Component, host: Field, host_offset: int, is_same_name: bool = False) -> Match:
    other = "it" if is_same_name else host.path
    reads = f"the shader reads {_label(part)} at byte {part.offset}"
    problem = f"{reads}, but the host writes {other} at byte {host_offset}"
    return Match(part.field, "misplaced", part.offset, host, host_offset, problem)


def _drifted(match: Match, clash: Clash) -> Match:
    ours, theirs = clash.shader, clash.host
    where = "on the host" if is_named_alike(ours.name, theirs.name) else f"in the host's {theirs.name}"
    problem = f"{ours.name} has a stride of {ours.stride} bytes in the shader, but {theirs.stride} {where}"
    return replace(match, status="misplaced", offset=clash.offset, host_offset=clash.host_offset, problem=problem)


def _type_problem(shader: Field, host: Field) -> str:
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
