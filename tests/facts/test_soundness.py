"""No run may contradict a stated uniformity or range."""

import numpy as np
import pytest

import dxilkit
from dxilkit.execution.recording import observe
from dxilkit.ir.types import IntType
from tests.support import corpus, runs
from tests.support.tables import rows


def contradictions(shader, job, stated=None):
    """Also gives how many claims of each kind were put to the test."""
    columns = "function", "instruction", "uniformity", "low", "high"
    stated = {(row[0], row[1]): row[2:] for row in rows(shader.values if stated is None else stated, *columns)}
    found, tested, constants = [], dict.fromkeys(("constant", "dispatch", "group", "wave", "range"), 0), {}

    def notify(seen):
        instruction = seen.instruction
        uniformity, low, high = stated[instruction.block.function.name, instruction.index]
        if not isinstance(seen.value, np.ndarray) or not seen.threads.size:
            return
        bits = np.ascontiguousarray(seen.value).reshape(-1, seen.threads.size)
        bits = np.where(bits != bits, 0, bits) if bits.dtype.kind == "f" else bits
        if uniformity != "varying":
            tested[uniformity] += 1
            sets = {"group": seen.groups, "wave": seen.waves}.get(uniformity, np.zeros_like(seen.threads))
            _, firsts, which = np.unique(sets, return_index=True, return_inverse=True)
            is_steady = uniformity != "constant" or (constants.setdefault(instruction, bits[:, 0]) == bits[:, 0]).all()
            if not is_steady or (bits != bits[:, firsts[which]]).any():
                found.append(f"instruction {instruction.index} is not {uniformity}")
        if low is not None or high is not None:
            tested["range"] += 1
            numbers = seen.value
            if isinstance(instruction.type, IntType) and instruction.type.bits > 1:
                numbers = numbers.view(f"i{numbers.itemsize}")
            numbers = numbers.astype(float)
            if (low is not None and (numbers < low).any()) or (high is not None and (numbers > high).any()):
                found.append(f"instruction {instruction.index} leaves {low} to {high}")

    observe(job, notify)
    return sorted(set(found)), tested


@pytest.mark.parametrize("build", runs.BUILDS)
@pytest.mark.parametrize("case", runs.CASES)
def test_recorded_runs(case, build):
    shader = runs.shader(case, build)
    bindings, keywords = runs.arguments(case)
    found, tested = contradictions(shader, runs.job(shader, bindings, **keywords))
    assert found == []
    assert tested["dispatch"] and tested["range"] + tested["wave"] + tested["group"] + tested["dispatch"] > 1


@pytest.mark.parametrize("name", [name for name in corpus.names("hazards/*") if name.endswith("-ok")])
def test_runs_on_made_up_inputs(name):
    shader = dxilkit.load(corpus.path(name))
    size = {"groups": (3, 1, 1)} if shader.stage == "cs" else {"size": (8, 8)}
    assert contradictions(shader, runs.job(shader, wave_size=8, **size))[0] == []


@pytest.mark.parametrize(
    ("column", "old", "new"), [("uniformity", "wave", "group"), ("uniformity", "varying", "wave"), ("low", 0, 1)]
)
def test_a_false_claim_is_caught(column, old, new):
    shader = runs.shader("run/cs_wave_reduce")
    bindings, keywords = runs.arguments("run/cs_wave_reduce")
    false = shader.values.replace({column: {old: new}})
    assert contradictions(shader, runs.job(shader, bindings, **keywords), false)[0]
