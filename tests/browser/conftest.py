import pytest

from tests.browser.lab import chromium_path, running_lab


@pytest.fixture(scope="session")
def lab():
    if chromium_path() is None:
        pytest.skip("there is no chromium on PATH")
    with running_lab() as running:
        yield running


@pytest.fixture(scope="session")
def shared_notebook(lab):
    with lab.notebook() as opened:
        opened.run("import dxilkit")
        yield opened


@pytest.fixture
def notebook(shared_notebook):
    """An empty notebook that has imported dxilkit. A page error or a request to another host fails the test."""
    shared_notebook.clear()
    shared_notebook.problems.clear()
    yield shared_notebook
    assert shared_notebook.problems == []
