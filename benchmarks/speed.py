"""The product beside the native tools, in one run. Needs Linux or macOS.

python -m benchmarks.speed FOLDER_OF_DXC
"""

import argparse
import gc
import os
import platform
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import dxilkit

SHADERS = Path(__file__).parents[1] / "tests" / "corpus" / "valid"
ROUNDS = {"demo_pbr_ps": 31, "big_10k": 9, "big_10k_debug": 3, "big_lib": 3, "big_100k": 3}
_TABLES = (
    "parts functions blocks edges instructions operands resources cbuffers cbuffer_fields cbuffer_reads signatures "
    "properties flags root_signature records sources"
)
_PEAK = """
import resource, sys, dxilkit
shader = dxilkit.load(sys.argv[1])
shader.disassemble(), shader.validate(), [getattr(shader, name) for name in sys.argv[2:]]
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
"""


def job(data: bytes) -> None:
    shader = dxilkit.load(data)
    shader.disassemble()
    shader.validate()


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def in_turns(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Median CPU seconds. The works take turns, so that a machine whose speed drifts slows them all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds + 1):
        for own, work in zip(times, works, strict=True):
            gc.collect()
            start = cpu_seconds()
            work()
            own.append(cpu_seconds() - start)
    # The first round only warms up.
    return [statistics.median(own[1:]) for own in times]


def native_job(tools: Path, shader: Path) -> None:
    """A tool that refuses the shader is an error, since its time would mean nothing."""
    for command in ([tools / "dxc", "-dumpbin", shader], [tools / "dxv", shader]):
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def compare(tools: Path) -> None:
    print("load + disassemble + validate, against dxc -dumpbin + dxv")
    for name, rounds in ROUNDS.items():
        path = SHADERS / f"{name}.dxil"
        ours, native = in_turns([partial(job, path.read_bytes()), partial(native_job, tools, path)], rounds)
        print(f"  {name:14}{ours * 1e3:8.1f} ms against {native * 1e3:6.1f} ms   ratio {ours / native:.1f}", flush=True)


def declarations() -> None:
    print("from bytes to the resources table")
    for name in ("big_100k", "big_10k_debug"):
        data = (SHADERS / f"{name}.dxil").read_bytes()
        (seconds,) = in_turns([lambda data=data: dxilkit.load(data).resources], rounds=5)
        print(f"  {name:14}{seconds * 1e3:8.1f} ms")


def memory() -> None:
    print("peak memory of a process that also builds the main tables")
    for name in ("big_10k", "big_100k"):
        command = [sys.executable, "-c", _PEAK, str(SHADERS / f"{name}.dxil"), *_TABLES.split()]
        print(f"  {name:14}{float(subprocess.check_output(command)):6.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tools", type=Path, help="the folder that holds dxc and dxv")
    options = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
    # First, because a child process inherits this one's peak.
    memory()
    compare(options.tools)
    declarations()


if __name__ == "__main__":
    main()
