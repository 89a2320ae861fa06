"""Stages, shader models, and the versions that go with them."""

from typing import TypeAlias

from dxilkit.spec.enums import ShaderKind

Version: TypeAlias = tuple[int, int]

LATEST_SHADER_MODEL: Version = (6, 9)
LATEST_VALIDATOR: Version = (1, 9)
# `lib_6_x`: a library for offline linking only.
OFFLINE_MINOR = 15

STAGE_NAMES = {
    ShaderKind.Pixel: "ps",
    ShaderKind.Vertex: "vs",
    ShaderKind.Geometry: "gs",
    ShaderKind.Hull: "hs",
    ShaderKind.Domain: "ds",
    ShaderKind.Compute: "cs",
    ShaderKind.Library: "lib",
    ShaderKind.RayGeneration: "raygeneration",
    ShaderKind.Intersection: "intersection",
    ShaderKind.AnyHit: "anyhit",
    ShaderKind.ClosestHit: "closesthit",
    ShaderKind.Miss: "miss",
    ShaderKind.Callable: "callable",
    ShaderKind.Mesh: "ms",
    ShaderKind.Amplification: "as",
    ShaderKind.Node: "node",
}
STAGE_KINDS = {name: kind for kind, name in STAGE_NAMES.items()}

RAY_STAGES = frozenset(ShaderKind(kind) for kind in range(ShaderKind.RayGeneration, ShaderKind.Callable + 1))
THREAD_GROUP_STAGES = frozenset(STAGE_KINDS[name] for name in ("cs", "ms", "as", "node"))

# The first 6.x minor of each stage that can be a module's profile.
_FIRST_MINOR = {"ps": 0, "vs": 0, "gs": 0, "hs": 0, "ds": 0, "cs": 0, "lib": 1, "ms": 5, "as": 5}
PROFILE_STAGES = tuple(_FIRST_MINOR)


def stage_name(kind: ShaderKind) -> str:
    """`ps`, `lib`, `closesthit`."""
    return STAGE_NAMES.get(kind) or kind.label.lower()


def stage_title(kind: ShaderKind) -> str:
    """For sentences: `pixel shader`, `library`."""
    if kind == ShaderKind.Library:
        return "library"
    if kind not in STAGE_NAMES:
        return f"shader of unknown kind {int(kind)}"
    return f"{STAGE_NAMES[kind] if kind in RAY_STAGES else kind.label.lower()} shader"


def version_text(version: Version) -> str:
    return f"{version[0]}.{'x' if version == (6, OFFLINE_MINOR) else version[1]}"


def profile_name(stage: str, model: Version) -> str:
    return f"{stage}_{version_text(model).replace('.', '_')}"


def is_dxil_profile(stage: str, model: Version) -> bool:
    """Whether DXC 1.9 accepts this stage and model as DXIL."""
    if stage not in _FIRST_MINOR:
        return False
    return (6, _FIRST_MINOR[stage]) <= model <= LATEST_SHADER_MODEL or (stage, model) == ("lib", (6, OFFLINE_MINOR))


def dxil_version_of(model: Version) -> Version:
    return (1, LATEST_SHADER_MODEL[1] if model[1] == OFFLINE_MINOR else model[1])


def validator_at_least(version: Version, wanted: Version) -> bool:
    """Version 0.0 marks a module that is not to be validated, and behaves as the newest."""
    return version[0] == 0 or version >= wanted
