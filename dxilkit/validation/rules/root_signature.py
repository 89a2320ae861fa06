"""The root signature that a container or a module carries."""

from itertools import islice
from typing import TYPE_CHECKING

from dxilkit.container.decode import decode_root_signature
from dxilkit.errors import DxilError
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check, rule

# The model and the checks are slow to import, and most shaders carry no root signature.
if TYPE_CHECKING:
    from dxilkit.container.root_signature import RootSignature

INCOMPATIBLE = rule(
    "Container.RootSignatureIncompatible",
    summary="A root signature must be valid, and must supply every resource of the shader to its stage.",
    why="A shader reaches resources only through the root signature, so a pipeline that lacks one cannot be created.",
    fix="Add the missing range to the root signature, or change the resource's `register` to match it.",
)

_MOST_FINDINGS = 100


def _serialized(ctx: Context) -> list[bytes]:
    part = ctx.container.part("RTS0") if ctx.container else None
    return [part.data] if part else []


def _embedded(ctx: Context) -> list[bytes]:
    """In text and bare bitcode it is still metadata."""
    return [ctx.program.root_signature] if ctx.container is None and ctx.program.root_signature else []


def _readable(ctx: Context) -> list["RootSignature"]:
    if ctx.program.is_library:
        return []
    try:
        return [decode_root_signature(data) for data in _serialized(ctx) or _embedded(ctx)]
    except DxilError:
        return []  # `is_valid_in_itself` reports it.


@check(INCOMPATIBLE, over=_embedded, needs=Needs.METADATA)
@check(INCOMPATIBLE, over=_serialized, needs=Needs.NOTHING)
def is_valid_in_itself(ctx: Context, data: bytes) -> None:
    from dxilkit.validation.root_signature_checks import own_problems

    try:
        root = decode_root_signature(data)
    except DxilError as error:
        ctx.report(INCOMPATIBLE, error.message, hint=error.hint)
        return
    if root.version > (1, 1):
        message = "the root signature is version 1.2, and DXC's validator reads only 1.0 and 1.1"
        hint = "A recent Direct3D 12 runtime takes it as a separate blob. To embed it in a shader, serialize it as 1.1."
        ctx.report(INCOMPATIBLE, message, hint=hint)
    for problem in islice(own_problems(root), _MOST_FINDINGS):
        ctx.report(INCOMPATIBLE, problem.message, hint=problem.hint)


@check(INCOMPATIBLE, over=_readable, needs=Needs.METADATA)
def supplies_the_resources(ctx: Context, root: "RootSignature") -> None:
    from dxilkit.validation.root_signature_checks import shader_problems

    for problem in shader_problems(root, ctx.program):
        ctx.report(INCOMPATIBLE, problem.message, hint=problem.hint)
