"""Scanning many shaders at once."""

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dxilkit.batch.result import Scan
    from dxilkit.loading.discovery import Targets


def scan(
    paths: "Targets",
    executor: Executor | None = None,
    *,
    workers: int | None = None,
    progress: bool = True,
    exclude: "Targets" = (),
    debug: "Targets | None" = None,
    fail_on: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
) -> "Scan":
    """Validate and tabulate every shader in a folder, a glob, or a list of files, folders and globs.

    The work runs on `executor`, or else in `workers` processes, by default one for each core. A file that
    is bad or unreadable gets a row with its `error`; one that is no shader at all is listed in `skipped`.

    `exclude` has patterns of files and folders to leave out. A stripped shader takes its PDB or reflection from
    among the scanned files, or from `debug`. `fail_on` and `ignore` have rule ids, or patterns such as "Advice.*".
    """
    from dxilkit.batch.result import Scan
    from dxilkit.batch.scanning import scan_tables
    from dxilkit.loading.discovery import find_files
    from dxilkit.validation.policy import read_policy

    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    policy = read_policy(fail_on, ignore)
    return Scan(scan_tables(find_files(paths, exclude), debug or (), policy, executor, workers, progress))
