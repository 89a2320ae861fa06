"""Identifiers: whatever a shader calls something, it gets a name that HLSL accepts and that nothing else has."""

import re

from dxilkit.cbuffer.hlsl import builtins
from dxilkit.cbuffer.identifiers import Identifiers, is_reserved_in_cpp

_KEYWORDS = frozenset(
    """cbuffer tbuffer interface packoffset in out inout discard vector matrix technique technique10 technique11 pass
    compile compile_fragment stateblock stateblock_state sampler_state asm_fragment fxgroup line lineadj point triangle
    triangleadj dx vk hlsl""".split()  # noqa: SIM905
)
# Words that can name a member, but not a variable without hiding what decompiled code may need.
_FUNCTIONS = re.compile(
    r"""abs|acos|all|and|any|as(?:double|float|int|uint)(?:16)?|asin|atan2?|ceil|clamp|cosh?|countbits|cross
    |dd[xy](?:_fine|_coarse)?|distance|dot|dot2add|dot4add_\w+|exp2?|f16tof32|f32tof16|firstbit(?:high|low)|floor|fma
    |fmod|frac|is(?:finite|inf|nan|normal)|length|lerp|log(?:2|10)?|mad|max|min|msad4|mul|normalize|or|(?:un)?pack_\w+
    |pow|reflect|reversebits|round|rsqrt|saturate|select|sign|sinh?|smoothstep|splitDouble|sqrt|step|tanh?|transpose
    |trunc|(?:Wave(?:Active|Get|Is|Match|Multi|Prefix|Read)|Quad(?:Read|Any|All)|Interlocked|EvaluateAttribute)\w*
    |(?:Group|Device|All)MemoryBarrier\w*|Barrier|CheckAccessFullyMapped|Get(?:AttributeAtVertex|RenderTarget\w+)
    |GetRemainingRecursionLevels|IsHelperLane|NonUniformResourceIndex|DispatchMesh|SetMeshOutputCounts|TraceRay
    |ReportHit|CallShader|IgnoreHit|AcceptHitAndEndSearch|DispatchRays\w+|(?:World|Object)Ray(?:Origin|Direction)
    |(?:ObjectToWorld|WorldToObject)3x4|Ray(?:TMin|TCurrent|Flags)|Instance(?:ID|Index)|(?:Primitive|Geometry)Index
    |HitKind|(?:Resource|Sampler)DescriptorHeap|(?:Constant|Texture)Buffer|vertices|indices|primitives
    |(?:RAY_FLAG|RAYQUERY_FLAG|COMMITTED|CANDIDATE|HIT_KIND)(?:_\w+)?|\w+_(?:MEMORY|SCOPE)|GROUP_SYNC""",
    re.VERBOSE,
)
_MAX_LENGTH = 200


def _is_keyword(name: str) -> bool:
    if name in _KEYWORDS or name in builtins.MODIFIERS or is_reserved_in_cpp(name):
        return name != "center"
    return bool(builtins.NUMERIC.fullmatch(name) or builtins.OBJECT.fullmatch(name))


def _is_reserved(name: str) -> bool:
    return _is_keyword(name) or name in builtins.STRUCTS or bool(_FUNCTIONS.fullmatch(name))


class Names:
    """The names of one scope. None hides a name of the `outer` scope."""

    def __init__(self, outer: "Names | None" = None, *, of_members: bool = False) -> None:
        self._outer = outer
        self._is_reserved = _is_keyword if of_members else _is_reserved
        self._taken: set[str] = set()
        self._stems: dict[str, str] = {}
        self._last_number: dict[str, int] = {}

    def has(self, name: str) -> bool:
        return name in self._taken or (self._outer is not None and self._outer.has(name))

    def claim(self, wanted: str, *, is_numbered: bool = False) -> str:
        """The name itself, or else `name2`, `name3` and so on. Those that are always numbered start at `name1`."""
        if wanted not in self._stems:
            self._stems[wanted] = Identifiers(self._is_reserved).claim(wanted[:_MAX_LENGTH])
        name = stem = self._stems[wanted]
        while is_numbered or self.has(name) or (name is not stem and self._is_reserved(name)):
            count = self._last_number[stem] = self._last_number.get(stem, 0 if is_numbered else 1) + 1
            name, is_numbered = f"{stem}{'_' * stem[-1].isdigit()}{count}", False
        self._taken.add(name)
        return name


def camel_case(text: str) -> str:
    """`worldPos` for `WORLD_POS` and for `WorldPos`."""
    parts = [part.capitalize() if part.isupper() else part[0].upper() + part[1:] for part in text.split("_") if part]
    name = "".join(parts)
    return re.sub(r"^[A-Z]+(?![a-z])|^[A-Z]", lambda start: start[0].lower(), name)


def debug_name(path: str) -> str:
    """`colour` for what debug information calls `light.colour.x`."""
    parts = [part for part in re.sub(r"\[\d+\]", "", path).split(".") if not part.isdigit()] or [path]
    return parts[-2] if len(parts) > 1 and re.fullmatch(r"[xyzw]|_m?\d\d", parts[-1]) else parts[-1]
