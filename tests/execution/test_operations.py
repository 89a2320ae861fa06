"""No operation is left unaccounted for."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from dxilkit.execution.admission import STAGES, can_run
from dxilkit.execution.operations.table import ACROSS_QUAD
from dxilkit.shader import content_of
from dxilkit.spec.operations import operations_by_name
from tests.support import runs

HERE = Path(__file__).parent
# Their tests are written in HLSL, which has other names for them.
TESTED_THROUGH_HLSL = {"EvalSnapped", "EvalSampleIndex", "EvalCentroid", "AttributeAtVertex", "IsHelperLane"}


def allowed():
    return {
        name
        for name, operation in operations_by_name().items()
        if operation.min_model <= (6, 9)
        and "reserved" not in operation.flags
        and (not operation.stages or operation.stages & set(STAGES))
    }


def test_the_manual_lists_exactly_the_operations_that_do_not_run():
    page = (HERE.parents[1] / "docs" / "running.md").read_text(encoding="utf-8")
    section = page.partition("## What does not run")[2].partition("\n## ")[0]
    patterns = re.findall(r"`([\w*]+)`", section)
    listed = {name for name in allowed() if any(fnmatchcase(name, pattern) for pattern in patterns)}
    assert listed == {name for name in allowed() if not can_run(name)}


def test_each_operation_that_takes_derivatives_keeps_quads_whole():
    gradients = {name for name in filter(can_run, allowed()) if "gradient" in operations_by_name()[name].flags}
    assert gradients <= ACROSS_QUAD


def test_each_operation_that_runs_is_in_a_test():
    named = set(re.findall(r"""["'](\w+)["']""", "".join(path.read_text("utf-8") for path in HERE.glob("test_*.py"))))
    shaders = (runs.shader(case, "_66") for case in runs.CASES), (runs.shader(case) for case in runs.CASES)
    recorded = {
        name for build in shaders for shader in build for name in content_of(shader).shown_code.index.by_operation
    }
    assert set(filter(can_run, allowed())) - named - recorded - TESTED_THROUGH_HLSL == set()
