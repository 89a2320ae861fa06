"""The product beside the native tools, in one run.

python -m benchmarks.speed [FOLDER]
"""

import argparse
import gc
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import dxilkit
from dxilkit.container.program import read_program_part
from dxilkit.tables.cbuffers import fields_table

SHADERS = Path(__file__).parents[1] / "tests" / "corpus" / "valid"
# As a multiple of llvm-dis.
TARGETS = {"demo_pbr_ps": 1, "big_10k": 4, "big_100k": 8}
_TABLES = (
    "parts functions blocks edges instructions operands resources cbuffers cbuffer_fields cbuffer_reads signatures "
    "properties flags root_signature records sources"
)
_PEAK = """
import sys, psutil, dxilkit, pandas
dxilkit.sample("pbr").validate().findings
before = psutil.Process().memory_info().rss
shader = dxilkit.load(sys.argv[1])
shader.disassemble(), shader.validate(), [getattr(shader, name) for name in sys.argv[2:]]
if sys.platform == "win32":
    peak = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(peak / 1e6, (peak - before) / 1e6)
"""


def job(data: bytes) -> None:
    shader = dxilkit.load(data)
    shader.disassemble()
    shader.validate()


def in_turns(works: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds. The works take turns, so that a machine whose speed drifts slows them all alike."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            gc.collect()
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    # The first round only warms up.
    return {name: statistics.median(own[1:]) for name, own in times.items()}


def run_all(*commands: list[str | Path]) -> None:
    """A tool that refuses the shader is an error, since its time would mean nothing."""
    for command in commands:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def compare(folder: Path, scratch: Path) -> None:
    print("load + disassemble + validate")
    llvm_dis = shutil.which("llvm-dis-14") or shutil.which("llvm-dis")
    has_dxc = bool(shutil.which("dxc") and shutil.which("dxv"))
    for tools, is_found in (("llvm-dis", llvm_dis), ("dxc with dxv", has_dxc)):
        if not is_found:
            print(f"  not on PATH, and left out: {tools}")
    works: dict[str, Callable[[], object]] = {}
    for name in TARGETS:
        path, bitcode = folder / f"{name}.dxil", scratch / f"{name}.bc"
        bitcode.write_bytes(read_program_part(dxilkit.load(path).part("DXIL").data).bitcode)
        works[name] = partial(job, path.read_bytes())
        if llvm_dis:
            works[f"{name} llvm-dis"] = partial(run_all, [llvm_dis, bitcode, "-o", "-"])
        if has_dxc:
            works[f"{name} dxc + dxv"] = partial(run_all, ["dxc", "-dumpbin", path], ["dxv", path])
    times = in_turns(works, rounds=11)
    for name, target in TARGETS.items():
        line = f"  {name:14}{times[name] * 1e3:8.1f} ms"
        for tool, aim in (("llvm-dis", f" (target {target})"), ("dxc + dxv", "")):
            if native := times.get(f"{name} {tool}"):
                line += f"   {tool} {native * 1e3:6.1f} ms   ratio {times[name] / native:4.1f}{aim}"
        print(line)
    print(f"  big_100k takes {times['big_100k'] / times['big_10k']:.1f} times as long as big_10k (target 12)")


def declarations(folder: Path) -> None:
    print("from bytes to one table, as a share of that job (target 10%, is_read apart)")
    for name in ("big_100k", "big_10k_debug"):
        data = (folder / f"{name}.dxil").read_bytes()
        load = partial(dxilkit.load, data)
        works: dict[str, Callable[[], object]] = {
            "job": partial(job, data),
            "resources": lambda load=load: load().resources,
            "cbuffer_fields without is_read": lambda load=load: fields_table(load()._content.runtime_code, False),
            "cbuffer_fields": lambda load=load: load().cbuffer_fields,
        }
        times = in_turns(works, rounds=3)
        whole = times.pop("job")
        for title, own in times.items():
            print(f"  {name:14}{title:31}{own * 1e3:8.1f} ms {own / whole:6.1%}")


def memory(folder: Path) -> None:
    print("peak memory of a process that also builds every table (target 400 MB, and growth of 12 times)")
    growth = []
    for name in ("big_10k", "big_100k"):
        command = [sys.executable, "-c", _PEAK, str(folder / f"{name}.dxil"), *_TABLES.split()]
        peak, grown = map(float, subprocess.check_output(command).split())
        growth.append(grown)
        print(f"  {name:14}{peak:6.0f} MB, of which {grown:.0f} MB for the shader", flush=True)
    print(f"  growth {growth[1] / growth[0]:.1f} times")


def start_up() -> None:
    for statement in ("import dxilkit", "from dxilkit import load"):
        program = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
        times = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5)]
        print(f"{statement}: {statistics.median(times) * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=SHADERS)
    parser.add_argument("--quick", action="store_true", help="only the comparison with the native tools")
    options = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
    if not options.quick:
        # First, because a child process inherits this one's peak.
        memory(options.folder)
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.folder, Path(scratch))
    if not options.quick:
        declarations(options.folder)
        start_up()


if __name__ == "__main__":
    main()
