"""The settings and output limits of geometry and mesh shaders."""

from dxilkit.analysis.sizes import round_up
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_signatures import Signature
from dxilkit.spec.enums import MeshOutputTopology, PrimitiveTopology, ShaderKind
from dxilkit.spec.tags import EntryTag
from dxilkit.validation.context import Context
from dxilkit.validation.declared import entries, property_of, record_of
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.rules.metadata import MEANINGLESS_VALUE

VERTEX_COUNT = rule(
    "Sm.GSOutputVertexCountRange",
    summary="A geometry shader emits at most 1,024 vertices.",
    why="Hardware reserves room for the declared maximum before each invocation runs.",
    fix="Lower [maxvertexcount], and spread the work with [instance(n)].",
)
OUTPUT_SCALARS = rule(
    "Sm.GSTotalOutputVertexDataRange",
    summary="A geometry shader's vertex count times the scalars in a vertex is at most 1,024.",
    why="That is the size of the buffer that one invocation writes to.",
    fix="Lower [maxvertexcount] or output fewer values, and spread the work with [instance(n)].",
)
INSTANCE_COUNT = rule(
    "Sm.GSInstanceCountRange",
    summary="A geometry shader runs from 1 to 32 times for each primitive.",
    why="Direct3D requires hardware to support no more instances than that.",
    fix="Use [instance(n)] with n from 1 to 32.",
)
INPUT_PRIMITIVE = rule(
    "Sm.GSValidInputPrimitive",
    summary="A geometry shader takes a kind of primitive that exists.",
    why="The primitive decides how many vertices the shader can read.",
    fix="Use point, line, triangle, lineadj, triangleadj or an InputPatch.",
)
OUTPUT_TOPOLOGY = rule(
    "Sm.GSValidOutputPrimitiveTopology",
    summary="A geometry shader has an active stream of points, line strips or triangle strips.",
    why="Emitted vertices are joined into strips, and a list is made by cutting the strip.",
    fix="Take a PointStream, LineStream or TriangleStream.",
)
MESH_VERTEX_COUNT = rule(
    "Sm.MeshShaderMaxVertexCount",
    summary="A mesh shader outputs at most 256 vertices.",
    why="A meshlet is held on the chip, and its indices fit in a byte.",
    fix="Split the meshlet.",
)
MESH_PRIMITIVE_COUNT = rule(
    "Sm.MeshShaderMaxPrimitiveCount",
    summary="A mesh shader outputs at most 256 primitives.",
    why="A meshlet is held on the chip until it has been rasterized.",
    fix="Split the meshlet.",
)
MESH_VERTEX_ROWS = rule(
    "Sm.MeshVSigRowCount",
    summary="A mesh shader's vertex outputs take at most 32 rows.",
    why="They feed the pixel shader, which has 32 input rows.",
    fix="Output fewer values for each vertex, or pack them into fewer rows.",
)
MESH_PRIMITIVE_ROWS = rule(
    "Sm.MeshPSigRowCount",
    summary="A mesh shader's primitive outputs take at most 32 rows.",
    why="They feed the pixel shader, which has 32 input rows.",
    fix="Output an index for each primitive, and let the pixel shader read the rest from a buffer.",
)
MESH_TOTAL_ROWS = rule(
    "Sm.MeshTotalSigRowCount",
    summary="A mesh shader's vertex and primitive outputs take at most 32 rows together.",
    why="Both kinds share the pixel shader's 32 input rows.",
    fix="Output fewer values, or pack them into fewer rows.",
)
MESH_OUTPUT_SIZE = rule(
    "Sm.MeshShaderOutputSize",
    summary="A mesh shader's outputs take at most 32,768 bytes.",
    why="They are held on the chip: 4 bytes a scalar, with the vertex and primitive counts rounded up to 32.",
    fix="Output fewer vertices or primitives, or fewer values for each.",
)
MESH_TOTAL_SIZE = rule(
    "Sm.MeshShaderInOutSize",
    summary="A mesh shader's payload and outputs take at most 48,128 bytes together.",
    why="Both are held in the same memory on the chip while the group runs.",
    fix="Shrink the payload or the outputs.",
)

_MAX_GEOMETRY_OUTPUT = 1024
_MAX_INSTANCES = 32
_STREAM_TOPOLOGIES = (PrimitiveTopology.PointList, PrimitiveTopology.LineStrip, PrimitiveTopology.TriangleStrip)
_MAX_MESH_ITEMS = 256
_MAX_MESH_ROWS = 32
_MAX_MESH_OUTPUT_BYTES = 32 * 1024
_MAX_MESH_TOTAL_BYTES = 47 * 1024


@check(
    VERTEX_COUNT,
    OUTPUT_SCALARS,
    INSTANCE_COUNT,
    INPUT_PRIMITIVE,
    OUTPUT_TOPOLOGY,
    MEANINGLESS_VALUE,
    over=entries(ShaderKind.Geometry),
    needs=Needs.METADATA,
)
def geometry_shader(ctx: Context, entry: Entry) -> None:
    state, declaration = entry.geometry, property_of(entry, EntryTag.GEOMETRY)
    vertices, scalars = state.max_vertex_count, entry.outputs.scalars
    if vertices > _MAX_GEOMETRY_OUTPUT:
        ctx.report(VERTEX_COUNT, f"{entry.title} emits up to {vertices:,} vertices", at=declaration)
    if vertices * scalars > _MAX_GEOMETRY_OUTPUT:
        message = f"{entry.title} emits up to {vertices:,} vertices of {scalars} scalars, {vertices * scalars:,} in all"
        ctx.report(OUTPUT_SCALARS, message, at=declaration)
    if not 1 <= state.instance_count <= _MAX_INSTANCES:
        ctx.report(INSTANCE_COUNT, f"{entry.title} has {state.instance_count} instances", at=declaration)
    if not state.input_primitive.vertex_count:
        message = f"the input primitive of {entry.title} is {state.input_primitive.label}"
        broken = INPUT_PRIMITIVE if state.input_primitive else MEANINGLESS_VALUE
        ctx.report(broken, message, hint=INPUT_PRIMITIVE.fix, at=declaration)
    if not state.stream_mask & 0xF:
        ctx.report(OUTPUT_TOPOLOGY, f"{entry.title} has no active output stream", at=declaration)
    elif state.topology not in _STREAM_TOPOLOGIES:
        ctx.report(OUTPUT_TOPOLOGY, f"the output topology of {entry.title} is {state.topology.label}", at=declaration)


@check(
    MESH_VERTEX_COUNT,
    MESH_PRIMITIVE_COUNT,
    MESH_OUTPUT_SIZE,
    MESH_TOTAL_SIZE,
    MEANINGLESS_VALUE,
    over=entries(ShaderKind.Mesh),
    needs=Needs.METADATA,
)
def mesh_sizes(ctx: Context, entry: Entry) -> None:
    mesh, declaration = entry.mesh, property_of(entry, EntryTag.MESH)
    if mesh.max_vertex_count > _MAX_MESH_ITEMS:
        ctx.report(MESH_VERTEX_COUNT, f"{entry.title} outputs up to {mesh.max_vertex_count} vertices", at=declaration)
    if mesh.max_primitive_count > _MAX_MESH_ITEMS:
        message = f"{entry.title} outputs up to {mesh.max_primitive_count} primitives"
        ctx.report(MESH_PRIMITIVE_COUNT, message, at=declaration)
    if mesh.topology not in (MeshOutputTopology.Line, MeshOutputTopology.Triangle):
        message = f"the output topology of {entry.title} is {mesh.topology.label}"
        ctx.report(MEANINGLESS_VALUE, message, hint='Use [outputtopology("triangle")] or "line".', at=declaration)
    vertex_bytes = 4 * entry.outputs.scalars * round_up(mesh.max_vertex_count, 32)
    primitive_bytes = 4 * entry.patch_constants.scalars * round_up(mesh.max_primitive_count, 32)
    output = vertex_bytes + primitive_bytes
    if output > _MAX_MESH_OUTPUT_BYTES:
        message = (
            f"{entry.title} outputs {output:,} bytes: {vertex_bytes:,} for vertices "
            f"and {primitive_bytes:,} for primitives; the limit is {_MAX_MESH_OUTPUT_BYTES:,}"
        )
        ctx.report(MESH_OUTPUT_SIZE, message, at=declaration)
    if output + entry.payload_size > _MAX_MESH_TOTAL_BYTES:
        message = (
            f"{entry.title} has {output:,} bytes of outputs and {entry.payload_size:,} of payload; "
            f"the limit for both is {_MAX_MESH_TOTAL_BYTES:,}"
        )
        ctx.report(MESH_TOTAL_SIZE, message, at=declaration)


def _row_count(signature: Signature) -> int:
    return max([0, *(element.start_row + element.rows for element in signature.elements)])


@check(MESH_VERTEX_ROWS, MESH_PRIMITIVE_ROWS, MESH_TOTAL_ROWS, over=entries(ShaderKind.Mesh), needs=Needs.METADATA)
def mesh_rows(ctx: Context, entry: Entry) -> None:
    vertex, primitive = _row_count(entry.outputs), _row_count(entry.patch_constants)
    for broken, what, rows in (
        (MESH_VERTEX_ROWS, "vertex", vertex),
        (MESH_PRIMITIVE_ROWS, "primitive", primitive),
        (MESH_TOTAL_ROWS, "vertex and primitive", vertex + primitive),
    ):
        if rows > _MAX_MESH_ROWS:
            ctx.report(broken, f"the {what} outputs of {entry.title} take {rows} rows", at=record_of(entry))
