import matplotlib

from tests.support.firing import pytest_addoption, pytest_configure  # noqa: F401

# Tests must not need a screen.
matplotlib.use("Agg")
