"""Results against those that another implementation computed from the HLSL."""

import pytest

from tests.support import runs


@pytest.mark.parametrize("build", runs.BUILDS)
@pytest.mark.parametrize("case", runs.CASES)
def test_each_build_computes_the_recorded_results(case, build):
    runs.assert_runs_right(runs.shader(case, build), case)
