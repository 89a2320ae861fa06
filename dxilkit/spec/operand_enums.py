"""Names for the numbers that operations take as modes and flags."""

from typing import NamedTuple


class OperandEnum(NamedTuple):
    """`names[i]` names the value i, or with `is_flags`, bit i."""

    names: tuple[str, ...]
    is_flags: bool = False

    def describe(self, value: int) -> str:
        """Such as `Sum` or `SyncThreadGroup|TGSMFence`; what has no name stays a number."""
        if not self.is_flags:
            return self.names[value] if value < len(self.names) else str(value)
        words = [name for bit, name in enumerate(self.names) if value >> bit & 1]
        if unknown := value >> len(self.names) << len(self.names):
            words.append(hex(unknown))
        return "|".join(words) or "None"


def _enum(names: str, is_flags: bool = False) -> OperandEnum:
    return OperandEnum(tuple(names.split()), is_flags)


ENUMS = {
    "AtomicBinOpCode": _enum("Add And Or Xor IMin IMax UMin UMax Exchange"),
    "BarrierMode": _enum("SyncThreadGroup UAVFenceGlobal UAVFenceThreadGroup TGSMFence", is_flags=True),
    "BarrierSemanticFlag": _enum("GroupSync GroupScope DeviceScope ReorderScope", is_flags=True),
    "MemoryTypeFlag": _enum("UavMemory GroupSharedMemory NodeInputMemory NodeOutputMemory", is_flags=True),
    "PackMode": _enum("Trunc UClamp SClamp"),
    "QuadOpKind": _enum("ReadAcrossX ReadAcrossY ReadAcrossDiagonal"),
    "QuadVoteOpKind": _enum("Any All"),
    "RayFlag": _enum(
        "ForceOpaque ForceNonOpaque AcceptFirstHitAndEndSearch SkipClosestHitShader CullBackFacingTriangles "
        "CullFrontFacingTriangles CullOpaque CullNonOpaque SkipTriangles SkipProceduralPrimitives ForceOMM2State",
        is_flags=True,
    ),
    "RayQueryFlag": _enum("AllowOpacityMicromaps", is_flags=True),
    "ResourceClass": _enum("SRV UAV CBV Sampler"),
    "SignedOpKind": _enum("Signed Unsigned"),
    "UnpackMode": _enum("Unsigned Signed"),
    "WaveBitOpKind": _enum("And Or Xor"),
    "WaveMultiPrefixOpKind": _enum("Sum And Or Xor Product"),
    "WaveOpKind": _enum("Sum Product Min Max"),
}
