"""The operations that are HLSL's intrinsic functions, or a little arithmetic."""

from functools import partial, reduce
from typing import NamedTuple

from dxilkit.cbuffer.model import Kind
from dxilkit.decompiler.graph import algebra, bits, forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.idioms import recognised
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import BOOL, UINT, InexpressibleError, bits_of, is_integer, numeric, with_sign
from dxilkit.decompiler.lifting.state import Handler, Lifted, Use
from dxilkit.dxil.barriers import BARRIERS
from dxilkit.dxil.operations import operand_meaning
from dxilkit.spec.enums import BarrierMode


class _Spelling(NamedTuple):
    """`name` may hold `{op}`, the name of that operand's mode. The first `elementwise` operands may be vectors."""

    name: str
    is_signed: bool | None = None
    follows: bool = False
    elementwise: int = forms.EVERY_OPERAND


_SPELLINGS = {
    **{
        operation: _Spelling(name)
        for operation, name in {
            "FAbs": "abs", "Saturate": "saturate", "IsNaN": "isnan", "IsInf": "isinf", "IsFinite": "isfinite",
            "IsNormal": "isnormal", "Cos": "cos", "Sin": "sin", "Tan": "tan", "Acos": "acos", "Asin": "asin",
            "Atan": "atan", "Hcos": "cosh", "Hsin": "sinh", "Htan": "tanh", "Exp": "exp2", "Frc": "frac",
            "Log": "log2", "Sqrt": "sqrt", "Rsqrt": "rsqrt", "Round_ne": "round", "Round_ni": "floor",
            "Round_pi": "ceil", "Round_z": "trunc", "FMax": "max", "FMin": "min", "FMad": "mad", "Fma": "fma",
            "DerivCoarseX": "ddx", "DerivCoarseY": "ddy", "DerivFineX": "ddx_fine", "DerivFineY": "ddy_fine",
            "LegacyF32ToF16": "f32tof16", "LegacyF16ToF32": "f16tof32", "WaveActiveAllEqual": "WaveActiveAllEqual",
        }.items()
    },
    "Bfrev": _Spelling("reversebits", False),
    "Countbits": _Spelling("countbits"),
    "FirstbitLo": _Spelling("firstbitlow", False),
    "IMax": _Spelling("max", True),
    "IMin": _Spelling("min", True),
    "UMax": _Spelling("max", False),
    "UMin": _Spelling("min", False),
    "IMad": _Spelling("mad", True),
    "UMad": _Spelling("mad", False),
    "WaveReadLaneAt": _Spelling("WaveReadLaneAt", follows=True, elementwise=1),
    "WaveReadLaneFirst": _Spelling("WaveReadLaneFirst", follows=True),
    "WaveActiveOp": _Spelling("WaveActive{op}"),
    "WaveActiveBit": _Spelling("WaveActiveBit{op}", False),
    "WavePrefixOp": _Spelling("WavePrefix{op}"),
    "QuadReadLaneAt": _Spelling("QuadReadLaneAt", follows=True, elementwise=1),
    "QuadOp": _Spelling("Quad{op}", follows=True),
}  # fmt: skip
# Those that take their operands as they are, and are never regrouped.
_FUNCTIONS = {
    "CheckAccessFullyMapped": "CheckAccessFullyMapped", "RenderTargetGetSampleCount": "GetRenderTargetSampleCount",
    "RenderTargetGetSamplePosition": "GetRenderTargetSamplePosition", "WaveIsFirstLane": "WaveIsFirstLane",
    "WaveGetLaneIndex": "WaveGetLaneIndex", "WaveGetLaneCount": "WaveGetLaneCount", "WaveAnyTrue": "WaveActiveAnyTrue",
    "WaveAllTrue": "WaveActiveAllTrue", "WaveActiveBallot": "WaveActiveBallot",
    "WaveAllBitCount": "WaveActiveCountBits",
    "WavePrefixBitCount": "WavePrefixCountBits", "QuadVote": "Quad{op}", "IsHelperLane": "IsHelperLane",
    "SetMeshOutputCounts": "SetMeshOutputCounts", "GetRemainingRecursionLevels": "GetRemainingRecursionLevels",
    "IgnoreHit": "IgnoreHit", "AcceptHitAndEndSearch": "AcceptHitAndEndSearch",
}  # fmt: skip
_MODES = ("op", "sop")
_MEMORY_TYPES = ("UAV_MEMORY", "GROUP_SHARED_MEMORY", "NODE_INPUT_MEMORY", "NODE_OUTPUT_MEMORY")
_SEMANTICS = ("GROUP_SYNC", "GROUP_SCOPE", "DEVICE_SCOPE", "REORDER_SCOPE")


def motion_of(use: Use) -> Motion:
    flags = use.operation.flags
    if "wave" in flags or "gradient" in flags:
        return Motion.CONVERGENT
    return Motion.EFFECT if "effect" in flags else Motion.PURE if use.operation.attribute == "readnone" else Motion.READ


def _mode(use: Use) -> str:
    if "op" not in use.operation.positions:
        return ""
    meaning = operand_meaning(use.call, use.operation.positions["op"])
    if meaning is None or not meaning.isalnum():
        raise InexpressibleError("its mode is unknown")
    return meaning


def _elementwise(use: Use) -> Lifted:
    spelling, kind, mode = _SPELLINGS[use.name], use.kind, _mode(use)
    is_signed, follows = spelling.is_signed, spelling.follows
    if "sop" in use.operation.positions and is_integer(kind):
        is_signed, follows = (use.constant("sop") == 0, False) if mode in ("Min", "Max") else (None, True)
    name = spelling.name.format(op=mode)
    form = forms.intrinsic(name, is_signed, follows=follows, motion=motion_of(use), elementwise=spelling.elementwise)
    type_ = numeric(with_sign(kind, is_signed))
    operands = [use.value(each) for each in use.operation.positions if each not in ("opcode", *_MODES)]

    def work(*args: Node) -> Node:
        if form.is_commutative and args[0].form is forms.CONSTANT:
            args = (args[1], args[0], *args[2:])
        return recognised(use.builder, use.builder.make(form, type_, args))

    return use.state.each(work, *operands)


def _function(use: Use) -> Lifted:
    args = [use[name] for name in use.operation.positions if name not in ("opcode", *_MODES)]
    form = forms.function(_FUNCTIONS[use.name].format(op=_mode(use)), motion_of(use))
    if use.operation.returns == "v":
        return use.make(form, None, *args)
    width = len(use.call.type.children)
    node = use.make(form, numeric(use.kind, width or 1), *args)
    return use.builder.lanes(node) if width else node


def _dot(use: Use) -> Lifted:
    if use.name == "FDot":
        sides = [use.state.lanes(use.value(name)) for name in "ab"]
    else:
        sides = [[use[name] for name in use.named(prefix)] for prefix in "ab"]
    left, right = map(use.builder.pack, sides)
    return use.make(forms.function("dot"), numeric(use.kind), left, right)


def _dot_and_add(use: Use) -> Lifted:
    if use.name == "Dot2AddHalf":
        args = [use.builder.pack([use[f"{side}x"], use[f"{side}y"]]) for side in "ab"]
        return use.make(forms.function("dot2add"), numeric(use.kind), *args, use["acc"])
    is_signed = use.name == "Dot4AddI8Packed"
    form = forms.function(f"dot4add_{'i' if is_signed else 'u'}8packed")
    return use.make(form, numeric(with_sign(Kind.UINT, is_signed)), use["a"], use["b"], use["acc"])


def _first_bit_high(use: Use) -> Lifted:
    builder, form = use.builder, forms.intrinsic("firstbithigh", use.name == "FirstbitSHi")

    def work(value: Node) -> Node:
        position, none = use.make(form, UINT, value), builder.bits(Kind.UINT, -1)
        from_top = algebra.binary(builder, "-", builder.bits(Kind.UINT, bits_of(value.kind) - 1), position)
        return algebra.select(builder, algebra.compare(builder, "==", position, none), none, from_top)

    return use.state.each(work, use.value("value"))


def _bit_field(use: Use) -> Lifted:
    builder, work = use.builder, partial(algebra.binary, use.builder)
    width, offset, value, *replaced = (use.state.scalar(each) for each in use.call.operands[1:])
    zero, one = builder.bits(Kind.UINT, 0), builder.bits(Kind.UINT, 1)
    mask = work("-", work("<<", one, width), one)
    if use.name == "Ubfe":
        return work("&", work(">>", value, offset, False), mask)
    if use.name == "Bfi":
        mask = work("<<", mask, offset)
        kept = work("&", replaced[0], work("^", mask, builder.bits(Kind.UINT, -1)))
        return work("|", work("&", work("<<", value, offset), mask), kept)
    spare = work("-", builder.bits(Kind.UINT, 32), width)
    field = work(">>", work("<<", work(">>", value, offset, True), spare), spare, True)
    return algebra.select(builder, algebra.compare(builder, "==", mask, zero), zero, field)


def _two_results(use: Use) -> Lifted:
    builder, left, right = use.builder, use["a"], use["b"]
    if use.name == "UDiv":
        return [algebra.binary(builder, op, left, right, False) for op in "/%"]
    if use.name == "UAddc":
        total = algebra.binary(builder, "+", left, right)
        return [total, algebra.compare(builder, "<", total, left, False)]
    return [algebra.binary(builder, "-", left, right), algebra.compare(builder, "<", left, right, False)]


def _masked_difference(use: Use) -> Lifted:
    builder, zero = use.builder, use.builder.bits(Kind.UINT, 0)
    args = use["a"], builder.pack([use["b"], zero]), builder.pack([use["c"], zero, zero, zero])
    return builder.lane(use.make(forms.function("msad4"), numeric(Kind.UINT, 4), *args), 0)


def _unpack(use: Use) -> Lifted:
    is_signed = bool(use.constant("unpackMode"))
    letter, kind = "s" if is_signed else "u", with_sign(use.kind, is_signed)
    form = forms.function(f"unpack_{letter}8{letter}{bits_of(kind)}")
    return use.builder.lanes(use.make(form, numeric(kind, 4), use["pk"]))


def _pack(use: Use) -> Lifted:
    mode = use.constant("packMode")
    lanes = use.builder.pack([use[name] for name in "xyzw"])
    form = forms.function(("pack_u8", "pack_clamp_u8", "pack_clamp_s8")[mode % 3])
    packed = use.make(form, UINT, bits.exactly(use.builder, lanes, with_sign(lanes.kind, mode > 0)))
    return use.make(forms.conversion(), UINT, packed)


def _wave_match(use: Use) -> Lifted:
    value = use.builder.pack(use.state.lanes(use.value("value")))
    form = forms.function("WaveMatch", Motion.CONVERGENT)
    return use.builder.lanes(use.make(form, numeric(Kind.UINT, 4), bits.exactly(use.builder, value, value.kind)))


def _multi_prefix(use: Use) -> Lifted:
    mode = _mode(use) or "CountBits"
    name = f"WaveMultiPrefix{'Bit' * (mode in ('And', 'Or', 'Xor'))}{mode}"
    form = forms.intrinsic(
        name, follows=mode != "CountBits", motion=Motion.CONVERGENT, elementwise=int(mode != "CountBits")
    )
    return use.state.each(
        lambda value: use.make(form, numeric(use.kind), value, use.vector("mask")), use.value("value")
    )


def _reduce(use: Use) -> Lifted:
    lanes, is_and = use.state.lanes(use.value("a")), use.name.endswith("And")
    if lanes[0].kind is Kind.BOOL:
        return use.make(forms.function("all" if is_and else "any"), BOOL, use.builder.pack(lanes))
    return reduce(partial(algebra.binary, use.builder, "&" if is_and else "|"), lanes)


def _barrier(use: Use) -> Lifted:
    use.builder.block.is_convergent = True
    if use.name == "Barrier":
        # A fence that HLSL has no name for becomes the next stronger one.
        mode = use.constant("barrierMode")
        is_device = mode & (BarrierMode.UAVFenceGlobal | BarrierMode.UAVFenceThreadGroup)
        memory = "Group" if not is_device else "All" if mode & BarrierMode.TGSMFence else "Device"
        name = f"{memory}MemoryBarrier{'WithGroupSync' * (mode & BarrierMode.SyncThreadGroup)}"
        return use.make(forms.function(name, Motion.EFFECT), None)
    if use.name != "BarrierByMemoryType":
        subject = use.state.node(use.value("object"))
    elif use.constant("MemoryTypeFlags") == (1 << len(_MEMORY_TYPES)) - 1:
        subject = use.builder.name("ALL_MEMORY", UINT)
    else:
        subject = use.flags("MemoryTypeFlags", _MEMORY_TYPES)
    return use.make(forms.function("Barrier", Motion.EFFECT), None, subject, use.flags("SemanticFlags", _SEMANTICS))


def _discard(use: Use) -> Lifted:
    condition = use["condition"]
    if condition.number == 0:
        return None
    return use.make(forms.DISCARD, None, *[condition] * (condition.number is None))


def _convert(use: Use) -> Lifted:
    return algebra.convert(use.builder, use["value"], with_sign(use.kind, use.name.endswith("SInt32")))


OPERATIONS: dict[str, Handler] = {
    **dict.fromkeys(_SPELLINGS, _elementwise),
    **dict.fromkeys(_FUNCTIONS, _function),
    **dict.fromkeys(("Dot2", "Dot3", "Dot4", "FDot"), _dot),
    **dict.fromkeys(("Dot2AddHalf", "Dot4AddI8Packed", "Dot4AddU8Packed"), _dot_and_add),
    **dict.fromkeys(("FirstbitHi", "FirstbitSHi"), _first_bit_high),
    **dict.fromkeys(("Ubfe", "Ibfe", "Bfi"), _bit_field),
    **dict.fromkeys(("UDiv", "UAddc", "USubb"), _two_results),
    **dict.fromkeys(("WaveMultiPrefixOp", "WaveMultiPrefixBitCount"), _multi_prefix),
    **dict.fromkeys(("VectorReduceAnd", "VectorReduceOr"), _reduce),
    **dict.fromkeys(BARRIERS, _barrier),
    **{f"LegacyDoubleTo{type_}": _convert for type_ in ("Float", "SInt32", "UInt32")},
    **{
        f"Bitcast{one}{size}to{other}{size}": lambda use: bits.reinterpret(use.builder, use["value"], use.kind)
        for size in (16, 32, 64)
        for one, other in ("IF", "FI")
    },
    "MakeDouble": lambda use: bits.joined(use.builder, use["lo"], use["hi"], Kind.DOUBLE),
    "SplitDouble": lambda use: [bits.half_of(use.builder, use["value"], which) for which in (0, 1)],
    "Msad": _masked_difference,
    "Unpack4x8": _unpack,
    "Pack4x8": _pack,
    "WaveMatch": _wave_match,
    "Discard": _discard,
}
