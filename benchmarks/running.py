"""CPU time and peak memory of `Shader.run` on the samples, each in a process of its own.

python -m benchmarks.running     # exits 1 if a target is missed
"""

import multiprocessing
import resource
import sys
import time

import dxilkit

# A sample, the size of its image, and its most seconds and megabytes.
CASES = [
    ("pbr", (256, 256), 1.0, None),
    ("raymarch", (256, 256), None, None),
    ("pbr", (1920, 1080), None, 1024),
    ("raymarch", (1920, 1080), None, 1024),
    ("tonemap", (1920, 1080), None, 1024),
    ("shiny_ball", (1920, 1080), None, 1024),
]


def measure(name, size):
    """The time is that of the run, with checks; the memory includes drawing it."""
    shader = dxilkit.sample(name)
    shader.run(size=(2, 2))
    start = time.process_time()
    run = shader.run(size=size, progress=False)
    seconds = time.process_time() - start
    run._repr_html_()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak >> (20 if sys.platform == "darwin" else 10)


def main():
    is_missed = False
    for name, size, most_seconds, most_megabytes in CASES:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, megabytes = pool.apply(measure, (name, size))
        is_over = seconds > (most_seconds or seconds) or megabytes > (most_megabytes or megabytes)
        is_missed |= is_over
        print(f"{name:10} {size[0]:4} x {size[1]:<4} {seconds:6.2f} s {megabytes:5} MB", "MISSED" if is_over else "")
    return is_missed


if __name__ == "__main__":
    sys.exit(main())
