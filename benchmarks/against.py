"""This checkout's CPU time over another's, measured in turns. Needs Linux or macOS.

python -m benchmarks.against OTHER_CHECKOUT [SHADER ...]
"""

import argparse
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

PROJECT = Path(__file__).parents[1]
SHADERS = PROJECT / "tests" / "corpus" / "valid"
ROUNDS = {"demo_pbr_ps": 101, "big_10k": 15, "big_10k_debug": 9, "big_lib": 9, "big_100k": 5, "command": 15}
# For each path that it is given: the seconds of loading, listing and validating.
_TIMER = """
import gc, pathlib, sys, time, dxilkit
for line in sys.stdin:
    data, shader = pathlib.Path(line.strip()).read_bytes(), None
    gc.collect()
    start = time.process_time()
    shader = dxilkit.load(data)
    shader.disassemble(), shader.validate()
    print(time.process_time() - start, flush=True)
"""


def time_job(timer: subprocess.Popen[str], name: str) -> float:
    print(SHADERS / f"{name}.dxil", file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def time_command(checkout: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "dxilkit", "validate", SHADERS / "demo_pbr_ps.dxil"]
    subprocess.run(command, cwd=checkout, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report(name: str, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
    # The first round only warms up.
    pairs = [(ours(), theirs()) for _ in range(ROUNDS[name] + 1)][1:]
    own, other = (statistics.median(times) * 1e3 for times in zip(*pairs, strict=True))
    ratio = statistics.median(first / second for first, second in pairs)
    print(f"{name:14}{own:8.1f} ms against {other:8.1f} ms   ratio {ratio:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("names", nargs="*", metavar="shader", default=ROUNDS, help=f"some of {', '.join(ROUNDS)}")
    options = parser.parse_args()
    start = partial(subprocess.Popen, [sys.executable, "-c", _TIMER], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with start(cwd=PROJECT, text=True) as ours, start(cwd=options.other, text=True) as theirs:
        for name in options.names:
            if name == "command":
                report(name, partial(time_command, PROJECT), partial(time_command, options.other))
            else:
                report(name, partial(time_job, ours, name), partial(time_job, theirs, name))


if __name__ == "__main__":
    main()
