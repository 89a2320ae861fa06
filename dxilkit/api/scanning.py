"""Scanning many shaders at once."""

from concurrent.futures import Executor
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dxilkit.batch.result import Scan
    from dxilkit.loading.discovery import Targets


def scan(
    paths: "Targets", executor: Executor | None = None, *, workers: int | None = None, progress: bool = True
) -> "Scan":
    """Validate and tabulate every shader in a folder, a glob, or a list of files, folders and globs.

    The work runs on `executor`, or else in `workers` processes, by default one for each core. A file that
    is bad or unreadable gets a row with its `error`; one that is no shader at all is listed in `skipped`.
    """
    from dxilkit.batch.result import Scan
    from dxilkit.batch.scanning import scan_tables

    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    return Scan(scan_tables(paths, executor, workers, progress))
