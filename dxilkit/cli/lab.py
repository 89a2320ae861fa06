"""Copying the bundled notebooks out, and opening JupyterLab on them."""

import contextlib
import os
import sys
from argparse import Namespace
from pathlib import Path

from dxilkit.cli.output import FINE, say
from dxilkit.common.saving import write_new

DEFAULT_FOLDER = "dxilkit-notebooks"
# Declared here too, or the value in `--port 8890` would be taken for the folder.
VALUED_OPTIONS = ("port", "ip", "browser")
_MARK_OF_A_COPY = "course/show.py"
_PACKAGE = Path(__file__).parents[1]


def lab(options: Namespace) -> int:
    """Copy the workshop's notebooks to a folder, never over files that are there, and open JupyterLab."""
    folder = Path(options.folder).expanduser().resolve() if options.folder else _usual_folder()
    copied, kept = copy_notebooks(folder)
    say(f"{folder}: copied {copied} files" + (f"; kept {kept} that differ from the bundled ones" if kept else ""))
    if kept:
        say("To get the bundled version of a file, rename or delete yours and run this again.")
    if options.copy_only:
        return FINE
    first = min(path.name for path in _bundled().glob("*.ipynb"))
    settings = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{first}"]
    settings += [f"--{name}={value}" for name in VALUED_OPTIONS if (value := getattr(options, name))]
    # In a container root is often the only user, and JupyterLab would refuse to start.
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options.jupyter_arguments:
        settings.append("--allow-root")
    # Every other command would pay for this import.
    import subprocess

    process = subprocess.Popen([sys.executable, "-m", "jupyterlab", *settings, *options.jupyter_arguments], cwd=folder)
    while True:
        # JupyterLab gets the interrupt too, and asks whether to stop.
        with contextlib.suppress(KeyboardInterrupt):
            return process.wait()


def copy_notebooks(folder: Path) -> tuple[int, int]:
    """How many files were copied, and how many were there already with other contents."""
    copied = kept = 0
    bundled = _bundled()
    for source in sorted(bundled.rglob("*")):
        relative = source.relative_to(bundled)
        if source.is_dir() or any(part.startswith((".", "__")) for part in relative.parts):
            continue
        target, data = folder / relative, source.read_bytes()
        if target.exists():
            kept += not target.is_file() or target.read_bytes() != data
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_new(target, data)
            copied += 1
    return copied, kept


def _usual_folder() -> Path:
    """The copy of the course that we are inside, or else one in the current folder."""
    here = Path.cwd()
    copies = (folder for folder in (here, *here.parents) if (folder / _MARK_OF_A_COPY).is_file())
    return next(copies, here / DEFAULT_FOLDER)


def _bundled() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    packaged = _PACKAGE / "notebooks"
    return packaged if packaged.is_dir() else _PACKAGE.parent / "notebooks"
