"""What one function needs of the device and of the shader that it runs in, with the reason for each need."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.ir.instructions import Instruction
from dxilkit.spec.enums import ShaderKind
from dxilkit.spec.flags import ShaderFlag
from dxilkit.spec.shader_models import STAGE_KINDS, Version

ALL_STAGES = frozenset(STAGE_KINDS)


class Cause(NamedTuple):
    """`text` is a noun phrase, such as "the call to WaveActiveOp". A declaration has no `instruction`."""

    text: str
    instruction: Instruction | None = None


@dataclass(slots=True)
class FunctionNeeds:
    """`causes` has each flag that is needed, and `stage_causes` each stage that is ruled out."""

    causes: dict[ShaderFlag, Cause] = field(default_factory=dict)
    min_model: Version = (6, 0)
    model_cause: Cause | None = None
    stage_causes: dict[str, Cause] = field(default_factory=dict)

    @property
    def flags(self) -> ShaderFlag:
        return ShaderFlag(sum(self.causes))

    @property
    def stages(self) -> frozenset[str]:
        return ALL_STAGES.difference(self.stage_causes)

    @property
    def stage_mask(self) -> int:
        """One bit for each `ShaderKind`."""
        return sum(1 << STAGE_KINDS[stage] for stage in self.stages)

    def need_flag(self, flag: ShaderFlag, cause: Cause) -> None:
        self.causes.setdefault(flag, cause)

    def need_model(self, model: Version, cause: Cause | None) -> None:
        if model > self.min_model:
            self.min_model, self.model_cause = model, cause

    def limit_stages(self, stages: frozenset[str], cause: Cause) -> None:
        for stage in ALL_STAGES.difference(stages, self.stage_causes):
            self.stage_causes[stage] = cause

    def absorb(self, callee: "FunctionNeeds") -> bool:
        """Take on a callee's needs, and say whether that added any."""
        before = (len(self.causes), self.min_model, len(self.stage_causes))
        self.causes = callee.causes | self.causes
        self.stage_causes = callee.stage_causes | self.stage_causes
        self.need_model(callee.min_model, callee.model_cause)
        return before != (len(self.causes), self.min_model, len(self.stage_causes))


def stages_up_to(last: ShaderKind) -> frozenset[str]:
    return frozenset(stage for stage, kind in STAGE_KINDS.items() if kind <= last)
