"""The product beside the native tools, in one run.

python -m benchmarks.speed [FOLDER]
"""

import argparse
import gc
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dxilkit
from dxilkit.container.program import read_program_part
from dxilkit.tables.cbuffers import fields_table

SHADERS = Path(__file__).parents[1] / "tests" / "corpus" / "valid"
# As a multiple of llvm-dis.
TARGETS = {"demo_pbr_ps": 1, "big_10k": 4, "big_100k": 8}
_TABLES = (
    "parts functions blocks edges instructions resources cbuffers cbuffer_fields cbuffer_reads signatures "
    "root_signature records sources"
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


def seconds(work: Callable[[], object], budget: float = 3.0) -> float:
    """The median of at least five runs, after one to warm up. Each starts with no garbage from the one before."""
    work()
    times: list[float] = []
    while len(times) < 5 or (sum(times) < budget and len(times) < 31):
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def native_seconds(*commands: list[str | Path]) -> float | None:
    """None if a tool is missing. A tool that refuses the shader is an error, since its time would mean nothing."""
    if not all(shutil.which(command[0]) for command in commands):
        return None
    return seconds(lambda: [subprocess.run(each, stdout=subprocess.DEVNULL, check=True) for each in commands])


def compare(folder: Path, scratch: Path) -> dict[str, float]:
    print("load + disassemble + validate")
    llvm_dis = "llvm-dis-14" if shutil.which("llvm-dis-14") else "llvm-dis"
    times = {}
    for name, target in TARGETS.items():
        path, bitcode = folder / f"{name}.dxil", scratch / "module.bc"
        data = path.read_bytes()
        bitcode.write_bytes(read_program_part(dxilkit.load(data).part("DXIL").data).bitcode)
        ours = times[name] = seconds(lambda data=data: job(data))
        line = f"  {name:14}{ours * 1e3:8.1f} ms"
        if llvm := native_seconds([llvm_dis, bitcode, "-o", "-"]):
            line += f"   llvm-dis {llvm * 1e3:6.1f} ms   ratio {ours / llvm:4.1f} (target {target})"
        if dxc := native_seconds(["dxc", "-dumpbin", path], ["dxv", path]):
            line += f"   dxc + dxv {dxc * 1e3:6.1f} ms   ratio {ours / dxc:4.1f}"
        print(line, flush=True)
    print(f"  big_100k takes {times['big_100k'] / times['big_10k']:.1f} times as long as big_10k (target 12)")
    return times


def declarations(folder: Path) -> None:
    print("from bytes to one table, as a share of that job (target 10%, is_read apart)")
    tables: dict[str, Callable[[dxilkit.Shader], object]] = {
        "resources": lambda shader: shader.resources,
        "cbuffer_fields without is_read": lambda shader: fields_table(shader._content.compiled, with_usage=False),
        "cbuffer_fields": lambda shader: shader.cbuffer_fields,
    }
    for name in ("big_100k", "big_10k_debug"):
        data = (folder / f"{name}.dxil").read_bytes()
        whole = seconds(lambda data=data: job(data))
        for title, table in tables.items():
            own = seconds(lambda data=data, table=table: table(dxilkit.load(data)), budget=1)
            print(f"  {name:14}{title:31}{own * 1e3:8.1f} ms {own / whole:6.1%}", flush=True)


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
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.folder, Path(scratch))
    if not options.quick:
        declarations(options.folder)
        memory(options.folder)
        start_up()


if __name__ == "__main__":
    main()
