import contextlib
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

import dxilkit
from dxilkit.batch import analysis, running
from tests.support import corpus, workers
from tests.support.tables import rows

pytestmark = pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
TABLES = (
    "shaders",
    "findings",
    "resources",
    "cbuffers",
    "cbuffer_fields",
    "buffers",
    "buffer_fields",
    "operations",
    "skipped",
    "causes",
)
PBR = corpus.container("valid/demo_pbr_ps")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("my shaders [x64]")
    for name in [*corpus.names("reported/*"), "broken/real-load-literal-swizzle"]:
        shutil.copy(corpus.path(name), top)
    (top / "deep").mkdir()
    for number in range(3):
        (top / "deep" / f"lifetime{number}.cso").write_bytes(corpus.container("broken/call-lifetime-start-array"))
    (top / "two.cache").write_bytes(b"\0cache" + PBR + corpus.container("valid/minimal_cs"))
    (top / "cut.bin").write_bytes(PBR[:500])
    (top / "empty.dxil").touch()
    (top / "notes.txt").write_text("hello")
    return top


@pytest.fixture(scope="module")
def fleet(folder):
    return dxilkit.scan(folder)


def in_threads(paths):
    with ThreadPoolExecutor(2) as executor:
        return dxilkit.scan(paths, executor)


def assert_same_tables(one, other):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name))


def test_a_scan_agrees_with_single_loads(fleet, folder):
    for path in map(str, set(folder.glob("*.dxil")) - {folder / "empty.dxil"}):
        shader = dxilkit.load(path)
        assert rows(fleet.shaders.query("path == @path"), "stage", "ok") == [(shader.stage, shader.validate().ok)]
        single = {"findings": shader.validate().findings, "resources": shader.resources, "cbuffers": shader.cbuffers}
        for name, table in (
            single | {"cbuffer_fields": shader.cbuffer_fields.rename(columns={"path": "field"})}
        ).items():
            assert rows(getattr(fleet, name).query("path == @path"), *table) == rows(table, *table)
        assert fleet.operations.query("path == @path")["count"].sum() == len(shader.instructions)


def test_a_scan_has_costs_and_structured_buffers(tmp_path):
    shaders = [dxilkit.sample(name) for name in ("particles", "prefix_sum", "pbr")]
    for shader in shaders:
        shader.save(tmp_path / shader.name)
    fleet = in_threads([tmp_path / shader.name for shader in shaders])
    costs = ("samples", "groupshared_bytes", "scratch_bytes", "peak_live", "divergent_branches")
    assert rows(fleet.shaders, *costs) == [rows(shader.costs, *costs)[0] for shader in shaders]
    expected = [row for shader in shaders for row in rows(shader.buffer_fields, "buffer", "path", "offset")]
    assert rows(fleet.buffer_fields, "buffer", "field", "offset") == expected != []
    assert list(fleet.buffers["name"]) == [name for shader in shaders for name in shader.buffers["name"]]


def test_bad_files_fail_and_foreign_ones_are_counted(fleet):
    errors = {Path(path).name: error for path, error in rows(fleet.shaders, "path", "error")}
    assert "ends at byte 500" in errors["cut.bin"]
    assert "empty" in errors["empty.dxil"]
    assert [Path(path).name for path in fleet.skipped["path"]] == ["notes.txt"]


def test_failures_group_by_cause(fleet):
    assert fleet.causes["shaders"][0] == 3
    assert "llvm.lifetime.start" in fleet.causes["cause"][0]
    assert fleet._repr_html_().count("llvm.lifetime.start") == 1


def test_a_row_opens_even_inside_a_file_of_several(fleet):
    inside = fleet.shaders.dropna(subset="place")
    assert [fleet.load(row).stage for row in inside.index] == ["ps", "cs"]


def test_a_click_opens_the_explorer(fleet):
    browser = fleet.explore()
    browser._filter.value = "two.cache"
    assert len(browser._list.options) == 2
    assert not browser._opened.children
    browser._list.index = 1
    assert type(browser._opened.children[0]).__name__ == "Explorer"


def test_the_filter_matches_buffers_and_rules(fleet):
    browser = fleet.explore()
    for table, column in ((fleet.cbuffers, "name"), (fleet.findings, "rule")):
        browser._filter.value = word = table[column].max()
        listed = {fleet.shaders["path"][row] for _, row in browser._list.options}
        assert listed == set(table["path"][table[column].str.contains(word, regex=False)]) != set()


def test_a_row_of_worst_padding_names_its_file_and_opens_its_layout(fleet):
    worst = fleet.cbuffers.loc[fleet.cbuffers["padding"].idxmax()]
    assert Path(worst["path"]).name in fleet._repr_html_().partition("are padding")[2]
    browser = fleet.explore()
    browser._worst_padding[0].children[0].click()
    assert "<svg" in browser._opened.children[0].value
    assert worst["name"] in browser._opened.children[0].value


def test_globs_lists_and_missing_files(folder):
    assert len(in_threads(os.path.join(str(folder).replace("[", "[[]"), "**", "*.cso")).shaders) == 3
    listed = in_threads([folder / "absent.dxil", folder / "deep", folder / "deep" / "lifetime0.cso"])
    assert len(listed.shaders) == 4
    assert "could not be read" in listed.shaders["error"][0]
    with pytest.raises(FileNotFoundError):
        dxilkit.scan(folder / "absent")


def test_an_empty_scan_has_the_same_columns(fleet):
    empty = dxilkit.scan([])
    for name in TABLES:
        assert getattr(empty, name).dtypes.to_dict() == getattr(fleet, name).dtypes.to_dict()
    assert "0 shaders" in empty._repr_html_()


def test_identical_files_are_analysed_once(folder, monkeypatch):
    analysed, real = [], analysis._analyse_file
    monkeypatch.setattr(analysis, "_analyse_file", lambda job, policy: analysed.append(job) or real(job, policy))
    assert len(in_threads(folder / "deep").shaders) == 3
    assert len(analysed) == 1


def test_tables_save_as_they_are(fleet, tmp_path):
    for name in TABLES:
        getattr(fleet, name).to_parquet(tmp_path / name)
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / name), getattr(fleet, name))


def test_the_plot_has_the_three_panels(fleet):
    assert [bool(ax.patches) for ax in fleet.plot().axes] == [True] * 3


def test_a_dead_worker_loses_no_other_file(fleet, folder, monkeypatch):
    monkeypatch.setattr(running, "analyse_files", workers.die_on_bitfields)
    shaders = dxilkit.scan(folder, workers=1).shaders
    is_victim = shaders["path"].str.endswith("bitfield_names.dxil")
    assert "did not survive" in shaders["error"][is_victim].item()
    pd.testing.assert_frame_equal(shaders[~is_victim], fleet.shaders[~is_victim])


def test_a_caller_s_broken_executor_is_an_error(folder):
    with ThreadPoolExecutor(1, initializer=lambda: 1 / 0) as executor, pytest.raises(BrokenExecutor, match="broken"):
        dxilkit.scan(folder, executor)


def test_workers_that_can_run_nothing_are_an_error_and_not_the_files_fault(folder, monkeypatch):
    monkeypatch.setattr(running, "analyse_files", lambda *_: __import__("absent_on_the_cluster"))
    with pytest.raises(dxilkit.DxilError, match="absent_on_the_cluster"):
        in_threads(folder)


def test_a_killed_scan_leaves_no_workers(folder):
    script = (
        "import dxilkit, dxilkit.batch.running\n"
        "from tests.support import workers\n"
        "dxilkit.batch.running.analyse_files = workers.announce_and_wait\n"
        f"dxilkit.scan({str(folder)!r}, workers=1)\n"
    )
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "cwd": corpus.CORPUS.parents[1]}
    with subprocess.Popen([sys.executable, "-c", script], **options) as process:
        worker = psutil.Process(int(process.stdout.readline()))
        process.kill()
        # The output ends only when every process that shares it has gone.
        process.communicate(timeout=30)
    with contextlib.suppress(psutil.NoSuchProcess):
        assert worker.status() == psutil.STATUS_ZOMBIE


def test_a_dask_cluster_gives_the_same_tables(fleet, folder):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert_same_tables(dxilkit.scan(folder, executor=client.get_executor()), fleet)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_an_interrupt_stops_an_unguarded_script_and_its_workers(folder, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import dxilkit, dxilkit.batch.running, multiprocessing, signal\n"
        # A job that a shell started in the background inherits "ignore".
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from tests.support import workers\n"
        "dxilkit.batch.running.analyse_files = workers.announce_and_wait\n"
        f"try: dxilkit.scan({str(folder)!r}, workers=1)\n"
        "except KeyboardInterrupt: print('children', len(multiprocessing.active_children()))\n"
    )
    environment = os.environ | {"PYTHONPATH": str(corpus.CORPUS.parents[1])}
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout.readline().strip().isdecimal()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "children 0\n"
