"""The tables of operations, once every module has added its own."""

from dxilkit.execution.operations import buffers, floats, integers, sampling, stages, textures, variables, waves  # noqa: F401
from dxilkit.execution.operations.registry import PURE, STATEFUL

__all__ = ["PURE", "STATEFUL"]
