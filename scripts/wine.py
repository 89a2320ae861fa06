"""Run the tests on Windows' own Python, under Wine: python scripts/wine.py [PYTEST ARGUMENTS]

Needs Linux on x86-64 with wine, micromamba, uv and the DejaVu fonts. It keeps what it sets up in build/wine.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
FOLDER = PROJECT / "build" / "wine"
# Users' paths have spaces, so this one does too.
PYTHON = FOLDER / "windows python" / "python.exe"
FONTS = Path("/usr/share/fonts/truetype/dejavu")
# Under Wine 8 the DLLs that nbformat and import-linter need do not load, and a Dask cluster does not start.
NOT_RUN = "not test_the_layers_hold and not dask_cluster"
LEFT_OUT = ("tests/browser", "tests/test_notebooks.py", "tests/course/test_upgrade.py")
SECONDS_FOR_A_TEST, SECONDS_IN_ALL = 300, 3600
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("DXILKIT_", "PYTHON"))},
    "WINEPREFIX": str(FOLDER / "prefix"),
    "WINEDEBUG": "-all",
    # Wine's own C runtime lacks what NumPy calls, and its debugger would wait for ever after a crash.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d",
    "MPLBACKEND": "Agg",
}


def call(*command: str | Path) -> None:
    subprocess.run(command, cwd=PROJECT, env=ENVIRONMENT, check=True, timeout=900)


def set_up() -> None:
    if not PYTHON.exists():
        # Python 3.12 calls a function that Wine 8 lacks.
        wanted = ("--platform", "win-64", "--channel", "conda-forge", "python=3.11", "pip")
        call("micromamba", "create", "--yes", "--quiet", "--prefix", PYTHON.parent, *wanted)
    # Without a font, Graphviz hangs on its first label.
    fonts = FOLDER / "prefix" / "drive_c" / "windows" / "Fonts" / "dejavu"
    if not fonts.exists():
        call("wine", "winecfg", "-v", "win10")
        shutil.copytree(FONTS, fonts)
    platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11")
    packages = ("--requirements", "pyproject.toml", "--extra", "test", "pytest-timeout")
    target = PYTHON.parent / "Lib" / "site-packages"
    call("uv", "pip", "install", "--quiet", "--python", sys.executable, *platform, "--target", target, *packages)
    (target / "dxilkit.pth").write_text(f"Z:{PROJECT}", encoding="utf-8")


def run_tests(arguments: list[str]) -> int:
    chosen = arguments or [*(f"--ignore={path}" for path in LEFT_OUT), "-k", NOT_RUN]
    pytest = ["wine", str(PYTHON), "-m", "pytest", "-q", f"--timeout={SECONDS_FOR_A_TEST}", *chosen]
    # Under Wine, Python starts only if its streams are pipes, which `cat` passes on.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as relay:
        try:
            return subprocess.run(
                pytest,
                cwd=PROJECT,
                env=ENVIRONMENT,
                input=b"",
                stdout=relay.stdin,
                stderr=subprocess.STDOUT,
                timeout=SECONDS_IN_ALL,
            ).returncode
        finally:
            # What a stopped test left running would keep the pipe open.
            subprocess.run(["wineserver", "--kill"], env=ENVIRONMENT, check=False)


if __name__ == "__main__":
    if missing := [tool for tool in ("wine", "micromamba", "uv") if not shutil.which(tool)]:
        sys.exit(f"This needs {' and '.join(missing)} on PATH.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    set_up()
    sys.exit(run_tests(sys.argv[1:]))
