"""The cases of tests/corpus/run: shaders in three builds, with inputs and another implementation's results."""

import re

import numpy as np

import dxilkit
from dxilkit.execution.job import Job
from dxilkit.execution.launch import Options
from dxilkit.shader import content_of
from tests.support import corpus

CASES = corpus.names("run/*")
BUILDS = ("", "_od", "_66")


def shader(case, build=""):
    """`case` is like "run/cs_bit_scan"."""
    return dxilkit.load(corpus.path(case + build))


def arguments(case):
    """The bindings and the keywords for `Shader.run`."""
    want, arrays = corpus.answers(case)["run"], _arrays(case)
    bindings = {slot: dxilkit.Sampler(**state) for slot, state in want["samplers"].items()}
    for slot in filter(re.compile(r"[btu]\d+").fullmatch, arrays):
        mips = [arrays[name] for level in range(1, 16) if (name := f"{slot}.mip{level}") in arrays]
        bindings[slot] = [arrays[slot], *mips] if mips else arrays[slot]
    keywords = {key: want[key] for key in ("groups", "size", "vertices", "wave_size") if key in want}
    return bindings, keywords | {"inputs": {name[3:]: arrays[name] for name in arrays if name.startswith("in.")}}


def job(shader, bindings=None, **keywords):
    """For `execution.recording.observe`."""
    return Job(content_of(shader).shown_code, bindings, Options(**keywords))


def assert_runs_right(shader, case):
    """Run any build of a case on its inputs, compare the results with the recorded ones, and give the run."""
    want, arrays = corpus.answers(case)["run"], _arrays(case)
    bindings, keywords = arguments(case)
    run = shader.run(bindings, **keywords)
    discarded = arrays.pop("want.discarded", np.zeros_like(run.discarded))
    np.testing.assert_array_equal(run.discarded, discarded)
    for name, expected in ((name[5:], array) for name, array in arrays.items() if name.startswith("want.")):
        if name in bindings:
            got = np.frombuffer(run.resources[name].tobytes(), expected.dtype).reshape(expected.shape)
        else:
            got, expected = run.outputs[name][~discarded], expected[~discarded]
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(got, expected, want["rtol"], want["atol"], err_msg=name)
        else:
            np.testing.assert_array_equal(got, expected, err_msg=name)
    return run


def _arrays(case):
    with np.load(corpus.path(case, ".npz")) as file:
        return dict(file)
