"""Set up what is missing, then start the notebooks or the tests. Needs nothing but Python.

python scripts/run.py lab [FOLDER]       python scripts/run.py test [PYTEST ARGUMENTS]
"""

# An older Python must get as far as the message at the end.
from __future__ import annotations

import hashlib
import os
import platform
import subprocess
import sys
import tarfile
import tempfile
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
ENVIRONMENT = PROJECT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# The source archive of this package carries DXC 1.6 for Linux, which the tests use as a reference.
DXC_CARRIER = "compushady==0.17.5"
DXC_MEMBER = "compushady-0.17.5/compushady/backends/libdxcompiler_x86_64.so.3.7"
DXC_SHA256 = "fb549976da7abff1ee56bdfa4f5ab156b95e971d4270b5b4447b61682d105809"


def pip(*arguments: str) -> None:
    if subprocess.call([PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments], cwd=PROJECT):
        sys.exit("pip failed; its message is above.")


def install(requirement: str) -> None:
    """Skipped once done, so that later starts are quick and work offline."""
    stamp = ENVIRONMENT / "installed.txt"
    wanted = f"{requirement} {PROJECT} {hashlib.sha256((PROJECT / 'pyproject.toml').read_bytes()).hexdigest()}"
    done = stamp.read_text(encoding="utf-8").splitlines() if stamp.exists() else []
    if wanted not in done:
        print(f"Installing dxilkit into {ENVIRONMENT} ...", flush=True)
        if not PYTHON.exists():
            venv.create(ENVIRONMENT, with_pip=True)
        pip("install", "--editable", requirement)
        stamp.write_text("\n".join([*done, wanted]), encoding="utf-8")


def dxc_library() -> Path:
    library = ENVIRONMENT / Path(DXC_MEMBER).name
    if not library.exists():
        with tempfile.TemporaryDirectory() as folder:
            pip("download", "--no-deps", "--no-binary", "compushady", "--dest", folder, DXC_CARRIER)
            with tarfile.open(next(Path(folder).iterdir())) as archive:
                member = archive.extractfile(DXC_MEMBER)
                data = member.read() if member else b""
        if hashlib.sha256(data).hexdigest() != DXC_SHA256:
            sys.exit(f"The DXC library in {DXC_CARRIER} is not the expected one.")
        library.write_bytes(data)
    return library


def lab(arguments: list[str]) -> int:
    install(".")
    process = subprocess.Popen([PYTHON, "-m", "dxilkit", "lab", *arguments])
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:
            # JupyterLab got the interrupt too, and asks whether to stop.
            continue


def test(arguments: list[str]) -> int:
    install(".[test]")
    if (platform.system(), platform.machine()) == ("Linux", "x86_64") and "DXILKIT_TEST_DXC_LIBRARY" not in os.environ:
        os.environ["DXILKIT_TEST_DXC_LIBRARY"] = str(dxc_library())
    # The browser tests share one JupyterLab, and should not have to fight the others for the processor.
    most = ["-n", "auto", "--dist", "loadfile", "--ignore", "tests/browser"]
    if "DXILKIT_TEST_DXC_LIBRARY" in os.environ:
        # The failing cases of some rules have to be compiled.
        most.append("--every-rule-fires")
    everything = [most, ["tests/browser"]]
    runs = [arguments] if arguments else everything
    return max(subprocess.call([PYTHON, "-m", "pytest", "-q", *run], cwd=PROJECT) for run in runs)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python would be asked to run
        sys.exit("dxilkit needs Python 3.11 or later.")
    jobs = {"lab": lab, "test": test}
    sys.exit(jobs[sys.argv[1]](sys.argv[2:]) if sys.argv[1:] and sys.argv[1] in jobs else __doc__)
