"""The attributes, signatures and parameters that each stage's entry point has."""

import re
from collections.abc import Sequence

from dxilkit.cbuffer.model import Array, Kind, Member, Opaque, Type, type_text
from dxilkit.decompiler.declaring.heads import Head, Port
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.declaring.packing import in_packing_order
from dxilkit.decompiler.declaring.work_graphs import add_node_parts
from dxilkit.decompiler.graph.numeric import UINT, InexpressibleError, float_bits, is_float, numeric
from dxilkit.decompiler.names import Names, camel_case, debug_name
from dxilkit.decompiler.writing.literals import literal
from dxilkit.decompiler.writing.words import Words, attribute, modifiers, number, semantic
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.dxil.variables import variable_names
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import InputPrimitive, InterpolationMode, Interpretation, SemanticKind, ShaderKind
from dxilkit.spec.flags import ShaderFlag
from dxilkit.spec.shader_models import THREAD_GROUP_STAGES

_PRIMITIVES = {
    InputPrimitive.Point: "point",
    InputPrimitive.Line: "line",
    InputPrimitive.Triangle: "triangle",
    InputPrimitive.LineWithAdjacency: "lineadj",
    InputPrimitive.TriangleWithAdjacency: "triangleadj",
}
# System values that are in a signature, though operations of their own read them.
_PARAMETERS = {SemanticKind.SampleIndex: "sampleIndex", SemanticKind.PrimitiveID: "primitiveId"}
# The roles that are keywords.
_NAMES = {"vertices": "verts", "primitives": "prims"}


def add_stage_parts(declarations: Declarations, head: Head, entry: Entry, patch_head: Head | None) -> None:
    """`patch_head` is that of a hull shader's patch constant function."""
    stage = _Stage(declarations, head, entry)
    if declarations.program.is_library:
        head.attributes.append(attribute("shader", entry.kind.label.lower()))
    match entry.kind:
        case ShaderKind.Vertex | ShaderKind.Pixel:
            stage.take("input", stage.inputs())
            stage.give(head, "Output", entry.outputs.elements)
        case ShaderKind.Geometry:
            stage.geometry()
        case ShaderKind.Hull:
            stage.hull(patch_head)
        case ShaderKind.Domain:
            stage.domain()
        case ShaderKind.Mesh:
            stage.mesh()
        case ShaderKind.Node:
            add_node_parts(declarations, head, entry)
    if entry.kind in THREAD_GROUP_STAGES and any(entry.thread_group):
        head.attributes.append(attribute("numthreads", *entry.thread_group))
    if entry.wave_size.minimum:
        head.attributes.append(attribute("WaveSize", *filter(None, entry.wave_size)))
    if entry.kind == ShaderKind.Pixel and entry.flags & ShaderFlag.ForceEarlyDepthStencil:
        head.attributes.append(attribute("earlydepthstencil"))
    if entry.function and entry.function.attributes.find("waveops-include-helper-lanes"):
        head.attributes.append(attribute("WaveOpsIncludeHelperLanes"))


class _Stage:
    def __init__(self, declarations: Declarations, head: Head, entry: Entry) -> None:
        self._declarations = declarations
        self._head = head
        self._entry = entry
        self._prefix = head.name[0].upper() + head.name[1:] if declarations.program.is_library else ""

    def struct(self, name: str, elements: Sequence[SignatureElement]) -> Port:
        names, known = Names(of_members=True), self._debug_names() if name == "Input" else {}
        elements = in_packing_order(elements)
        members = {
            each.index: Member(names.claim(known.get(each.index) or _member_name(each)), self._type(each), 0)
            for each in elements
        }
        declaration = self._declarations.structs.add(self._prefix + name, list(members.values()))
        for element in elements:
            declaration.before[members[element.index].name] = self._interpolation(element)
            declaration.after[members[element.index].name] = _semantic(element)
        return Port("", declaration.struct, dict(members))

    def _debug_names(self) -> dict[int | None, str]:
        """Of the inputs, by element."""
        code = self._declarations.code
        paths = code.shared(variable_names)
        loads = [each for each in code.index.calls("LoadInput") if each.block.function is self._entry.function]
        return {int_value(each.operands[1]): debug_name(paths[each][0]) for each in reversed(loads) if paths.get(each)}

    def _kind(self, element: SignatureElement) -> Kind:
        is_bool = element.kind in (SemanticKind.IsFrontFace, SemanticKind.CullPrimitive)
        return Kind.BOOL if is_bool else self._declarations.kind_of_component(element.component_type, Kind.FLOAT)

    def _type(self, element: SignatureElement) -> Type:
        if not 0 < element.columns <= 4 or not 0 < element.rows <= 32:
            raise InexpressibleError(f"{element.label} has {element.rows} rows of {element.columns} components")
        row = numeric(self._kind(element), element.columns)
        return row if element.rows == 1 else Array.without_rows(row, element.rows)

    def _interpolation(self, element: SignatureElement) -> Words:
        mode = element.interpolation
        usual = InterpolationMode.Linear if is_float(self._kind(element)) else InterpolationMode.Constant
        if element.kind == SemanticKind.Position:
            usual = InterpolationMode.LinearNoperspective
        return modifiers(mode.hlsl_name) if mode is not usual and 0 <= mode < InterpolationMode.Invalid else []

    def inputs(self) -> Port | None:
        elements = []
        for element in self._entry.inputs.elements:
            if element.interpretation == Interpretation.Shadow and element.kind in _PARAMETERS:
                self._head.system_value(_PARAMETERS[element.kind], UINT, element.canonical_name)
            else:
                elements.append(element)
        is_needed = elements or self._entry.kind not in (ShaderKind.Vertex, ShaderKind.Pixel)
        return self.struct("Input", elements) if is_needed else None

    def take(
        self, role: str, port: Port | None, wrapper: Type | None = None, before: str = "", head: Head | None = None
    ) -> None:
        """Adds the port as a parameter, of the type `wrapper` if there is one of it for each vertex."""
        head = head or self._head
        if port:
            name = head.add(role, _NAMES.get(role, role), wrapper or port.type, modifiers(before)).name
            head.ports[role] = port._replace(name=name)

    def give(self, head: Head, name: str, elements: Sequence[SignatureElement], role: str = "output") -> None:
        """Makes the elements the function's result."""
        only = elements[0] if len(elements) == 1 and self._entry.kind != ShaderKind.Hull else None
        if only and only.rows == 1 and not self._interpolation(only):
            port, head.result_semantic = Port("", self._type(only), {only.index: None}), _semantic(only)
        elif elements:
            port = self.struct(name, elements)
        else:
            return
        head.ports[role], head.result = port._replace(name="output", is_local=True), port.type

    def geometry(self) -> None:
        state, head = self._entry.geometry, self._head
        head.attributes.append(attribute("maxvertexcount", state.max_vertex_count))
        head.attributes += [attribute("instance", state.instance_count)] * (state.instance_count > 1)
        primitive, port = state.input_primitive, self.inputs()
        if port and primitive.is_patch:
            self.take("input", port, _patch("InputPatch", port, primitive.vertex_count))
        elif port:
            self.take("input", port, Array(port.type, primitive.vertex_count, 0, 0), _PRIMITIVES.get(primitive, ""))
        shape = (
            re.sub("List|Strip", "", state.topology.label) if state.topology.is_known and state.topology else "Point"
        )
        count = (state.stream_mask & 0xF).bit_length()
        for stream in range(count):
            suffix = str(stream) * (count > 1)
            port = self.struct(
                f"Output{suffix}", [each for each in self._entry.outputs.elements if each.stream == stream]
            )
            head.ports[f"stream{stream}"] = port._replace(name=f"output{suffix}", is_local=True)
            type_ = Opaque(f"{shape}Stream<{type_text(port.type)}>")
            head.add(f"stream{stream}", f"stream{suffix}", type_, modifiers("inout"))

    def hull(self, patch_head: Head | None) -> None:
        state, head, port = self._entry.hull, self._head, self.inputs()
        head.attributes += [
            attribute("domain", state.domain.label.lower()),
            attribute("partitioning", _snake_case(state.partitioning.label)),
            attribute("outputtopology", _snake_case(state.output_primitive.label)),
            attribute("outputcontrolpoints", state.output_control_points),
            attribute("patchconstantfunc", patch_head.name if patch_head else ""),
        ]
        if state.max_tess_factor != 64:
            head.attributes.append(
                attribute("maxtessfactor", number(literal(float_bits(state.max_tess_factor, Kind.FLOAT), Kind.FLOAT)))
            )
        patch = _patch("InputPatch", port, state.input_control_points) if port else None
        self.take("input", port if state.input_control_points else None, patch)
        self.give(head, "Output", self._entry.outputs.elements)
        if patch_head and not patch_head.ports:
            patch_head.entry, patch_head.prefix = self._entry, ""
            self.take("input", port if state.input_control_points else None, patch, head=patch_head)
            points = head.ports.get("output")
            if points and self._declarations.code.index.calls("LoadOutputControlPoint"):
                wrapper = _patch("OutputPatch", points, state.output_control_points)
                self.take("points", points._replace(is_local=False), wrapper, "const", patch_head)
            self.give(patch_head, "PatchConstants", self._entry.patch_constants.elements, "constants")

    def domain(self) -> None:
        state, port = self._entry.domain, self.inputs()
        self._head.attributes.append(attribute("domain", state.domain.label.lower()))
        self.take("constants", self.struct("PatchConstants", self._entry.patch_constants.elements))
        if port and state.input_control_points:
            self.take("input", port, _patch("OutputPatch", port, state.input_control_points), "const")
        self.give(self._head, "Output", self._entry.outputs.elements)

    def mesh(self) -> None:
        entry, state = self._entry, self._entry.mesh
        self._head.attributes.append(attribute("outputtopology", state.topology.label.lower()))
        for role, name, signature, count in (
            ("vertices", "Vertex", entry.outputs, state.max_vertex_count),
            ("primitives", "Primitive", entry.patch_constants, state.max_primitive_count),
        ):
            if count and (signature.elements or role == "vertices"):
                port = self.struct(name, signature.elements)
                self.take(role, port, Array(port.type, count, 0, 0), f"out {role}")
        if state.max_primitive_count:
            corners = Array(
                numeric(Kind.UINT, 2 if state.topology.label == "Line" else 3), state.max_primitive_count, 0, 0
            )
            self._head.add("indices", "corners", corners, modifiers("out indices"))


def _patch(template: str, port: Port, count: int) -> Opaque:
    return Opaque(f"{template}<{type_text(port.type)}, {count}>")


def _snake_case(label: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", label).lower()


def _member_name(element: SignatureElement) -> str:
    name = camel_case(re.sub("(?i)^SV_", "", element.canonical_name))
    return f"{name}{element.semantic_index or ''}"


def _semantic(element: SignatureElement) -> Words:
    if not re.fullmatch(r"[A-Za-z_](\w*[A-Za-z_])?", element.name, re.ASCII):
        raise InexpressibleError(f"HLSL cannot spell the semantic {element.name!r}")
    return semantic(element.label)
