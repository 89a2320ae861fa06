"""The lazy public face of one shader. Each table and view imports its own layer when it is first used."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dxilkit.common.collector import collector_paused
from dxilkit.common.limits import MAX_RUN_STEPS
from dxilkit.common.saving import write_new
from dxilkit.container.digest import sign
from dxilkit.container.file import read_container
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.loading.forms import Found
from dxilkit.report import Report

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from dxilkit.views.bitstream import BitstreamView
    from dxilkit.views.cbuffer import CBufferView
    from dxilkit.views.graphs.cfg import CfgView
    from dxilkit.views.graphs.view import GraphView
    from dxilkit.views.hlsl.source import DecompiledHlsl
    from dxilkit.views.parts import PartView
    from dxilkit.views.run.run import Run
    from dxilkit.views.view import View
    from dxilkit.widgets.explorer import Explorer


class Shader:
    """A compiled shader: its tables, listing, views and validation. `load`, `parse` and `sample` make one."""

    def __init__(self, content: Content) -> None:
        self._content = content

    @property
    def name(self) -> str:
        """The name of the file or sample that it came from, or ""."""
        return self._content.name

    @property
    def stage(self) -> str | None:
        """As in a profile name: "ps", "cs", "lib". None if the file does not say."""
        return self._content.profile[0]

    @property
    def shader_model(self) -> tuple[int, int] | None:
        """Such as `(6, 2)`. None if the file does not say."""
        return self._content.profile[1]

    @property
    def validator_version(self) -> tuple[int, int] | None:
        """The validator that the shader was made for, such as `(1, 8)`. None if it has no DXIL metadata."""
        program = self._content.runtime_code.program if self._content.has_code else None
        return program.validator_version if program and program.stage else None

    @property
    def digest_state(self) -> str | None:
        """One of "valid", "unsigned", "stale", "bypass" and "preview"; None without a container."""
        return self._content.container.digest_state if self._content.container else None

    @property
    def is_partial(self) -> bool:
        """True if damage stopped the reading, so that the tables and the listing hold only part of the code."""
        return bool(
            self._content.has_code and (module := self._content.runtime_code.module).damage() and module.is_partial
        )

    @cached_property
    def parts(self) -> "pd.DataFrame":
        """The container's parts, in the order of its table."""
        from dxilkit.tables.container import parts_table

        return parts_table(self._content)

    @cached_property
    def functions(self) -> "pd.DataFrame":
        """Every function, defined or declared."""
        from dxilkit.tables.code import functions_table

        return functions_table(self._content.shown_code)

    @cached_property
    def blocks(self) -> "pd.DataFrame":
        """Every basic block, with its dominator and loop depth."""
        from dxilkit.tables.code import blocks_table

        return blocks_table(self._content.shown_code)

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """Every edge of the control flow graphs; a `switch` has one for each case."""
        from dxilkit.tables.code import edges_table

        return edges_table(self._content.shown_code)

    @cached_property
    def instructions(self) -> "pd.DataFrame":
        """Every instruction, in the order of the listing."""
        from dxilkit.tables.code import instructions_table

        return instructions_table(self._content)

    @cached_property
    def operands(self) -> "pd.DataFrame":
        """Every operand of every instruction, with its DXIL name and meaning where it has them."""
        from dxilkit.tables.code import operands_table

        return operands_table(self._content.shown_code)

    @cached_property
    def resources(self) -> "pd.DataFrame":
        """Every declared binding."""
        from dxilkit.tables.interface import resources_table

        return resources_table(self._content.runtime_code.program)

    @cached_property
    def signatures(self) -> "pd.DataFrame":
        """Every row of every input, output, patch constant and primitive signature element."""
        from dxilkit.tables.interface import signatures_table

        return signatures_table(self._content.runtime_code.program)

    @cached_property
    def properties(self) -> "pd.DataFrame":
        """Each entry point's stage and properties, such as its thread group or payload size."""
        from dxilkit.tables.interface import properties_table

        return properties_table(self._content.runtime_code.program)

    @cached_property
    def flags(self) -> "pd.DataFrame":
        """The shader flags that are declared or that the code needs, each with its cause."""
        from dxilkit.tables.interface import flags_table

        return flags_table(self._content.shown_code)

    @cached_property
    def cbuffers(self) -> "pd.DataFrame":
        """Every cbuffer and tbuffer, with its size and padding."""
        from dxilkit.tables.cbuffers import cbuffers_table

        return cbuffers_table(self._content.runtime_code)

    @cached_property
    def cbuffer_fields(self) -> "pd.DataFrame":
        """Every cbuffer member that is not a struct, with its offset and whether the code reads it."""
        from dxilkit.tables.cbuffers import fields_table

        return fields_table(self._content.runtime_code)

    @cached_property
    def cbuffer_reads(self) -> "pd.DataFrame":
        """Every component that the code takes from a cbuffer load, with its field."""
        from dxilkit.tables.cbuffers import reads_table

        return reads_table(self._content.shown_code)

    @cached_property
    def buffers(self) -> "pd.DataFrame":
        """Every structured buffer and payload, with its size and padding."""
        from dxilkit.tables.cbuffers import elements_table

        return elements_table(self._content.shown_code)

    @cached_property
    def buffer_fields(self) -> "pd.DataFrame":
        """Their members that are not structs, each with its offset and whether the code reads and writes it."""
        from dxilkit.tables.cbuffers import element_fields_table

        return element_fields_table(self._content.shown_code)

    @cached_property
    def root_signature(self) -> "pd.DataFrame":
        """The parameters, ranges and static samplers of the root signatures that the file has."""
        from dxilkit.tables.root_signature import root_signature_table

        return root_signature_table(self._content)

    @cached_property
    def subobjects(self) -> "pd.DataFrame":
        """A library's hit groups, configurations, root signatures and associations."""
        from dxilkit.tables.subobjects import subobjects_table

        return subobjects_table(self._content)

    @cached_property
    def records(self) -> "pd.DataFrame":
        """Every block, abbreviation and record of the bitstream. Empty for a shader read from text."""
        from dxilkit.tables.records import records_table

        return records_table(self._content.bitcode or b"")

    @cached_property
    def sources(self) -> "pd.DataFrame":
        """The HLSL that the file embeds, or that came with a sample or from `compile`."""
        from dxilkit.tables.container import sources_table

        return sources_table(self._content)

    @cached_property
    def values(self) -> "pd.DataFrame":
        """Every instruction that has a result: how uniform that is and why, its range, and how many values are live."""
        from dxilkit.tables.facts import values_table

        return values_table(self._content.shown_code)

    @cached_property
    def loops(self) -> "pd.DataFrame":
        """Every loop, with its size, its trip count if that is known, and whether threads may leave it apart."""
        from dxilkit.tables.facts import loops_table

        return loops_table(self._content.shown_code)

    @cached_property
    def globals(self) -> "pd.DataFrame":
        """Every global variable, with its address space and size."""
        from dxilkit.tables.facts import globals_table

        return globals_table(self._content.shown_code)

    @cached_property
    def costs(self) -> "pd.DataFrame":
        """What each entry point costs, as counts on DXIL: not a GPU's cycles or registers."""
        from dxilkit.tables.facts import costs_table

        return costs_table(self._content.shown_code)

    @cached_property
    def line_costs(self) -> "pd.DataFrame":
        """The same counts for each line of HLSL, in a debug build."""
        from dxilkit.tables.facts import line_costs_table

        return line_costs_table(self._content)

    def slice(
        self,
        *,
        output: str | None = None,
        value: str | int | None = None,
        field: str | None = None,
        resource: str | None = None,
        function: str | None = None,
        forward: bool | None = None,
    ) -> "pd.DataFrame":
        """The rows of `instructions` that feed one output, value, field or resource; with `forward`, that it affects.

        What the shader only reads is followed forward. `function` says where a value is, by default the entry point.
        """
        from dxilkit.tables.facts import slice_table

        subjects = {"output": output, "value": value, "field": field, "resource": resource}
        return slice_table(self._content.shown_code, self.instructions, subjects, function, forward)

    def plot_live(self, function: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Plot how many 32-bit values are live along a function, by default the entry point."""
        from dxilkit.views.live_plot import plot_live

        return plot_live(self._content, function, ax)

    def disassemble(self) -> str:
        """The listing, as `dxc -dumpbin` gives it from `target datalayout` on, with our own comments."""
        return self._content.listing.text

    def validate(self) -> Report:
        """Check every rule of DXC's validator, and give our own advice."""
        return Report(self._content)

    def to_bytes(self) -> bytes:
        """A container: the original one, or else one assembled from the module and signed only if it is valid."""
        if self._content.container is not None:
            return self._content.container.data
        from dxilkit.dxil.assembler import assemble

        unsigned = assemble(self._content.runtime_code.program)
        is_valid = Content("", Found("container", read_container(unsigned))).outcome.ok
        return sign(unsigned) if is_valid else unsigned

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `to_bytes()`. A file that exists is a `FileExistsError` unless `overwrite` is set."""
        write_new(path, self.to_bytes(), overwrite=overwrite)

    def part(self, fourcc: str) -> "PartView":
        """One part of the container, decoded: `shader.part("PSV0")`."""
        from dxilkit.views.parts import PartView

        container = self._content.container
        if container is None:
            raise DxilError(f"a shader read from {self._content.form} has no parts", hint="to_bytes() assembles them.")
        return PartView(container, fourcc)

    def bitstream(self) -> "BitstreamView":
        """The bitcode as a folding tree of blocks and records. Its `record` shows the bits of one."""
        from dxilkit.views.bitstream import BitstreamView

        return BitstreamView(self._content)

    def listing(self, function: str | None = None, *, raw: bool = False) -> "View":
        """A function's code in colour, with its HLSL lines where there is debug info. `raw` keeps DXC's text."""
        from dxilkit.views.listings.view import listing_view

        return listing_view(self._content, function, raw)

    def decompile(self) -> "DecompiledHlsl":
        """The shader as HLSL that compiles and computes the same."""
        from dxilkit.views.hlsl.source import DecompiledHlsl

        return DecompiledHlsl(self._content)

    def cfg(self, function: str | None = None, *, shade: str | None = None) -> "CfgView":
        """The control flow graph of a function, by default the entry point. `shade="live"` shows live values."""
        from dxilkit.views.graphs.cfg import cfg_view

        return cfg_view(self._content.shown_code, function, shade)

    def call_graph(self) -> "GraphView":
        """Which function calls which."""
        from dxilkit.views.graphs.calls import call_graph_view

        return call_graph_view(self._content.shown_code)

    def cbuffer(self, name: str | None = None) -> "CBufferView":
        """The register layout of a cbuffer. The name may be left out if there is only one."""
        from dxilkit.views.cbuffer import cbuffer_view

        return cbuffer_view(self._content.shown_code, name)

    def buffer(self, name: str | None = None) -> "CBufferView":
        """The layout of a structured buffer's element, or of a payload. The name may be left out if there is one."""
        from dxilkit.views.cbuffer import buffer_view

        return buffer_view(self._content.shown_code, name)

    def run(
        self,
        bindings: Mapping[str, object] | None = None,
        *,
        groups: int | Sequence[int] | None = None,
        size: Sequence[int] | None = None,
        vertices: int | None = None,
        inputs: Mapping[str, object] | None = None,
        wave_size: int | None = None,
        check: bool = True,
        max_steps: int = MAX_RUN_STEPS,
        progress: bool = True,
    ) -> "Run":
        """Run on the CPU, over `groups` of threads, an image of `size`, or `vertices`. What is left out is made up.

        `bindings` go by name or slot, and `inputs` by semantic. A wave has 32 lanes unless the shader demands another
        size. `check` looks for NaNs, races and accesses out of bounds. `max_steps` stops an endless loop.
        """
        from dxilkit.execution.launch import Options
        from dxilkit.views.run.starting import start_run

        options = Options(groups, size, vertices, inputs, wave_size, check, max_steps, progress)
        return start_run(self._content, bindings, options)

    def plot_efficiency(self, ax: "Axes | None" = None) -> "Axes":
        """Plot how much of each cbuffer is padding."""
        from dxilkit.views.cbuffer.efficiency import plot_efficiency

        return plot_efficiency(self.cbuffers, ax)

    @collector_paused()
    def explore(self, *views: str) -> "Explorer":
        """Every view in one widget, linked by one selection; or only the named ones: `explore("cfg")`."""
        from dxilkit.widgets.explorer import Explorer

        return Explorer(self, views)

    def _repr_html_(self) -> str:
        from dxilkit.views.html import styled
        from dxilkit.views.summary import summary_html

        return str(styled(summary_html(self._content), "overview"))

    def __repr__(self) -> str:
        from dxilkit.views.summary import summary_line

        return f"<Shader {summary_line(self._content)}>"


def content_of(shader: Shader) -> Content:
    """The way in for dxilkit's own layers, which a member without an underscore would make public."""
    return shader._content  # noqa: SLF001
