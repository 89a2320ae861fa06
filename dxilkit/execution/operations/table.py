"""The tables of operations, once every module has added its own."""

from dxilkit.execution.operations import buffers, floats, integers, sampling, stages, textures, variables, waves  # noqa: F401
from dxilkit.execution.operations.registry import ACROSS_QUAD, ACROSS_WAVE, PURE, STATEFUL

__all__ = ["ACROSS_QUAD", "ACROSS_WAVE", "PURE", "STATEFUL"]
