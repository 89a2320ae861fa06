"""What must hold for any input at all. The property tests and the fuzzers share it."""

import contextlib
import warnings

import dxilkit
from dxilkit.report import verdict_of
from tests.support.tables import TABLES


def survive(data, with_tables=True):
    """Validation gives a report whose checks all ran, and everything else a result or a DxilError."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dxilkit.DxilWarning)
        report = dxilkit.validate(data)
        findings = verdict_of(report).outcome.findings
        stopped = [each.message for each in findings if each.rule.id == "Dxilkit.CheckFailed"]
        # The engine turns a stray exception into a finding that ends with its place in the source.
        assert not [message for message in stopped if ".py:" in message], stopped[0]
        with contextlib.suppress(dxilkit.DxilError):
            _use(dxilkit.load(data), with_tables)
    return report


def _use(shader, with_tables):
    uses = [shader.disassemble]
    if with_tables:
        uses += [lambda name=name: getattr(shader, name) for name in TABLES]
        uses += [shader._repr_html_, lambda: shader.validate()._repr_html_(), lambda: shader.bitstream()._repr_html_()]
    for use in uses:
        with contextlib.suppress(dxilkit.DxilError):
            use()


def _run(shader):
    run = shader.run(max_steps=5000, progress=False, **_SMALL_RUNS.get(shader.stage, {}))
    return run._repr_html_(), run.blocks, run.trace(0)


def _analyse(shader):
    tables = shader.validate().findings, shader.values, shader.loops, shader.globals, shader.costs, shader.line_costs
    return tables, shader.slice(value=0, forward=True)


def _decompile(shader):
    source = shader.decompile()
    return source._repr_html_(), source.lines


_SMALL_RUNS = {"cs": {"groups": 1}, "ps": {"size": (4, 4)}, "vs": {"vertices": 3}}
CAPABILITIES = {"run": _run, "analyses": _analyse, "decompile": _decompile}


def survive_use(capability, data):
    """As `survive`, for one of `CAPABILITIES`."""
    survive(data, with_tables=False)
    with warnings.catch_warnings(), contextlib.suppress(dxilkit.DxilError):
        warnings.simplefilter("ignore", dxilkit.DxilWarning)
        CAPABILITIES[capability](dxilkit.load(data))
