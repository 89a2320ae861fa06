"""Reading C++ without the cost of a child process for each test."""

import pytest

from dxilkit.cbuffer.host import sources
from dxilkit.cbuffer.host.headers.reader import read_struct


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(sources, "read_header", read_struct)
