"""How a scan scales from one worker to two, and whether a worker's memory stays flat.

python -m benchmarks.scan [COUNT]
"""

import argparse
import contextlib
import tempfile
import threading
import time
from pathlib import Path

import psutil

import dxilkit
from benchmarks.speed import SHADERS


def write_shaders(folder: Path, count: int) -> None:
    """The demo shaders in turn. A number after each container's end makes it distinct, so all are analysed."""
    demos = [path.read_bytes() for path in sorted(SHADERS.glob("demo_*.dxil"))]
    for number in range(count):
        (folder / f"{number}.dxil").write_bytes(demos[number % len(demos)] + number.to_bytes(4, "little"))


def watch_workers(samples: list[float], done: threading.Event) -> None:
    while not done.wait(1):
        with contextlib.suppress(psutil.NoSuchProcess):
            samples.append(max((child.memory_info().rss / 1e6 for child in psutil.Process().children()), default=0))


def measure(folder: Path, workers: int) -> float:
    samples: list[float] = []
    done = threading.Event()
    threading.Thread(target=watch_workers, args=(samples, done), daemon=True).start()
    start = time.perf_counter()
    shaders = dxilkit.scan(folder, workers=workers, progress=False).shaders
    elapsed = time.perf_counter() - start
    done.set()
    early = max(samples[: len(samples) // 4 + 1], default=0)
    print(
        f"{workers} worker(s): {len(shaders):,} shaders, {shaders['ok'].sum():,} ok, in {elapsed:.1f} s; "
        f"a worker peaks at {early:.0f} MB in the first quarter and {max(samples, default=0):.0f} MB in all",
        flush=True,
    )
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", nargs="?", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as folder:
        write_shaders(Path(folder), parser.parse_args().count)
        print(f"speed-up {measure(Path(folder), 1) / measure(Path(folder), 2):.2f} (target 1.7)")


if __name__ == "__main__":
    main()
