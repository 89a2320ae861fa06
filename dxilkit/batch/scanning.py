"""From a folder to tables."""

import os
from collections import defaultdict
from concurrent.futures import Executor

import pandas as pd
from tqdm.auto import tqdm

from dxilkit.batch.analysis import COMPRESSED, FOREIGN, SCHEMAS, Job, Tables, failed_files
from dxilkit.batch.copies import first_copies
from dxilkit.batch.running import Workers
from dxilkit.loading.companion import DebugFiles
from dxilkit.loading.discovery import Targets, find_files, is_named_as_shader
from dxilkit.tables.frame import INTEGER, TEXT, from_rows
from dxilkit.validation.policy import Policy

_FRAMES_TO_JOIN = 64


def scan_tables(
    files: list[str], debug: Targets, policy: Policy, executor: Executor | None, workers: int | None, progress: bool
) -> Tables:
    firsts = first_copies(files)
    distinct = _jobs(files, firsts, DebugFiles([*files, *find_files(debug)]))
    pieces = _Pieces()
    pool = Workers(executor, workers, policy)
    try:
        with tqdm(total=len(distinct), desc="scan", unit="file", disable=not progress, leave=False, delay=1) as bar:
            for count, tables in pool.analyse(distinct):
                pieces.add(tables)
                bar.update(count)
    finally:
        pool.stop()
    return _with_paths(pieces, files, firsts)


def _jobs(files: list[str], firsts: list[int], debug_files: DebugFiles) -> list[Job]:
    """One for each distinct file. Paths are absolute, since a worker may have another current folder."""
    copies = defaultdict(list)
    for path, first in zip(files, firsts, strict=True):
        copies[first].append(path)
    return [
        Job(first, os.path.abspath(paths[0]), tuple(map(os.path.abspath, debug_files.candidates_for_copies(paths))))
        for first, paths in copies.items()
    ]


class _Pieces:
    """Small frames are joined as they come, since each costs far more than its rows."""

    def __init__(self) -> None:
        self._joined = {name: [from_rows(schema, [])] for name, schema in SCHEMAS.items()}
        self._small: dict[str, list[pd.DataFrame]] = {name: [] for name in SCHEMAS}

    def add(self, tables: Tables) -> None:
        for name, table in tables.items():
            self._small[name].append(table)
            if len(self._small[name]) == _FRAMES_TO_JOIN:
                self._joined[name].append(pd.concat(self._small[name]))
                self._small[name] = []

    def take(self, name: str) -> pd.DataFrame:
        empty, *frames = self._joined.pop(name) + self._small.pop(name)
        return pd.concat(frames) if frames else empty


def _with_paths(pieces: _Pieces, files: list[str], firsts: list[int]) -> Tables:
    """Give every copy of a file its rows, in the order of `files`."""
    rows = zip(range(len(files)), files, firsts, strict=True)
    index = from_rows({"number": INTEGER, "path": TEXT, "file": INTEGER}, rows)
    tables = {}
    for name in SCHEMAS:
        # Here `path` is the file's, so a field's own becomes `field`.
        table = pieces.take(name).reset_index(drop=True).rename(columns={"path": "field"}).reset_index(names="order")
        tables[name] = index.merge(table, on="file")
    _fail_misnamed_files(tables, index)
    return {
        name: table.sort_values(["number", "order"]).drop(columns=["number", "file", "order"]).reset_index(drop=True)
        for name, table in tables.items()
    }


def _fail_misnamed_files(tables: Tables, index: pd.DataFrame) -> None:
    """An empty or foreign file with a shader's name is a broken build, and must not pass unseen."""
    skipped = tables["skipped"]
    gave_no_shader = skipped["kind"].isin([COMPRESSED, FOREIGN]) & ~skipped["number"].isin(tables["shaders"]["number"])
    is_misnamed = gave_no_shader & skipped["path"].map(is_named_as_shader).astype(bool)
    tables["skipped"] = skipped[~is_misnamed].drop(columns="place")
    if is_misnamed.any():
        misnamed = skipped[is_misnamed]
        rows = failed_files(zip(misnamed["number"], misnamed["reason"], strict=True))["shaders"].assign(order=0)
        failures = index.assign(file=index["number"]).merge(rows, on="file")
        tables["shaders"] = pd.concat([table for table in (tables["shaders"], failures) if len(table)])
