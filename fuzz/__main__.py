"""Runs one target under atheris, which needs Linux or macOS: `pip install atheris`."""

import argparse
import hashlib
import importlib
import pkgutil
import random
import subprocess
import sys
import traceback
from pathlib import Path

import atheris

_NAMES = ("container", "bitcode", "text", "header", "hlsl", "run", "analyses", "decompile")
_INSTRUMENTED = ("validation", "assembly", "loading", "cbuffer", "facts", "execution", "decompiler", "tables", "shader")
_LONGEST_INPUT = 30_000
_SECONDS_PER_INPUT = 30


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("target", choices=_NAMES)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--megabytes", type=int, default=1500, help="the cap on resident memory")
    parser.add_argument(
        "--folder", type=Path, default=Path("build/fuzz"), help="for the growing corpus and the crashes"
    )
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def _import_instrumented() -> None:
    with atheris.instrument_imports(include=["dxilkit"]):
        package = importlib.import_module("dxilkit")
        for found in pkgutil.walk_packages(package.__path__, "dxilkit."):
            if found.name.split(".")[1] in _INSTRUMENTED:
                importlib.import_module(found.name)


def _keep_first_of_its_kind(data: bytes, error: Exception, crashes: Path) -> None:
    """A kind is an exception's type and the last line of ours that it passed, so one run can find many."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "dxilkit" in Path(frame.filename).parts]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else str(error).rpartition("(")[2]
    path = crashes / f"{type(error).__name__}-{hashlib.sha256(place.encode()).hexdigest()[:8]}"
    if not path.exists():
        path.write_bytes(data)
        path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), "utf-8", "backslashreplace")


def _fuzz(options: argparse.Namespace, inputs: Path, crashes: Path) -> None:
    _import_instrumented()
    target = importlib.import_module("fuzz.targets").TARGETS[options.target]
    for seed in target.seeds():
        (inputs / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)

    def run(data: bytes) -> None:
        try:
            target.run(data)
        except Exception as error:  # Any exception at all is what the fuzzer is looking for.
            _keep_first_of_its_kind(data, error, crashes)

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        changed = target.mutate(data, random.Random(seed), lambda piece: atheris.Mutate(piece, len(piece) + 64))
        return bytes(changed[:longest])

    flags = {
        "max_total_time": options.seconds,
        "rss_limit_mb": options.megabytes,
        "timeout": _SECONDS_PER_INPUT,
        "max_len": _LONGEST_INPUT,
        "artifact_prefix": f"{crashes}/",
        "print_final_stats": 1,
    }
    arguments = [sys.argv[0], *(f"-{name}={value}" for name, value in flags.items()), str(inputs)]
    atheris.Setup(arguments, run, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> int:
    options = _options()
    inputs, crashes = (options.folder / options.target / name for name in ("inputs", "crashes"))
    for folder in (inputs, crashes):
        folder.mkdir(parents=True, exist_ok=True)
    if options.child:
        _fuzz(options, inputs, crashes)
    # libFuzzer ends the process itself, so the verdict has to come from outside it.
    status = subprocess.run([sys.executable, "-m", "fuzz", *sys.argv[1:], "--child"], check=False).returncode
    found = sorted(path.name for path in crashes.iterdir() if path.suffix != ".txt")
    print(f"{len(found)} kinds of crash in {crashes}", *found, sep="\n")
    return 1 if found or status else 0


if __name__ == "__main__":
    sys.exit(main())
