"""Everything that differs between two shaders, causes first."""

from collections.abc import Iterator

from dxilkit.common.collector import collector_paused
from dxilkit.comparison.alignment import Alignment
from dxilkit.comparison.behaviour_changes import effect_changes, non_uniform_changes, precise_changes
from dxilkit.comparison.buffer_changes import BufferChanges, MovedReads, buffer_changes
from dxilkit.comparison.change import Change, changes_between
from dxilkit.comparison.code_changes import align_functions, code_changes, cost_changes
from dxilkit.comparison.handle_making import HandleMaking
from dxilkit.comparison.interface_changes import (
    binding_changes,
    container_changes,
    finding_changes,
    interface_changes,
    subobject_changes,
)
from dxilkit.comparison.offsets import raw_buffer_changes
from dxilkit.comparison.resources import ResourcePairs
from dxilkit.dxil.code import Code
from dxilkit.loading.content import Content

# What most often explains a change in behaviour comes first.
_AREAS = (
    "cbuffer layout", "buffer layout", "cbuffer reads", "buffer accesses", "marks", "side effects", "findings",
    "bindings", "signatures", "profile", "properties", "root signature", "subobjects", "flags", "control flow", "code",
    "globals", "costs", "operations", "compiler", "data layout", "parts",
)  # fmt: skip


class Comparison:
    @collector_paused()
    def __init__(self, before: Content, after: Content) -> None:
        self.contents = before, after
        self.buffers: list[BufferChanges] = []
        self.alignments: list[Alignment] = []
        changes = [*finding_changes(before, after), *container_changes(before, after)]
        if before.has_code and after.has_code:
            changes += subobject_changes(before, after)
            changes += self._module_changes(before.runtime_code, after.runtime_code)
        else:
            before.refuse_fxc()
            after.refuse_fxc()
            changes += changes_between("code", *({"the module": ""} if each.has_code else {} for each in self.contents))
        self.changes = sorted(changes, key=lambda change: _AREAS.index(change.area))

    @property
    def changed_lines(self) -> int:
        return sum(alignment.changed_lines for alignment in self.alignments)

    def _module_changes(self, before: Code, after: Code) -> Iterator[Change]:
        resources = ResourcePairs(before.program, after.program)
        self.buffers = buffer_changes(before, after)
        handles = HandleMaking(before, after), HandleMaking(after, before)
        self.alignments = align_functions(before, after, handles, resources)
        yield from (change for buffer in self.buffers for change in buffer.changes)
        yield from binding_changes(resources)
        yield from interface_changes(before.program, after.program)
        in_code = list(code_changes(before, after, self.alignments, MovedReads(before, after, self.buffers)))
        yield from in_code
        # Costs count the instructions that make handles too, which alone are no change.
        if in_code:
            yield from cost_changes(before, after)
        edited = [alignment for alignment in self.alignments if not alignment.is_same]
        if edited:
            yield from raw_buffer_changes(before, after, resources)
            yield from non_uniform_changes(handles, resources)
        for alignment in edited:
            if alignment.before and alignment.after:
                yield from precise_changes(alignment)
                yield from effect_changes(before, after, alignment, resources)
