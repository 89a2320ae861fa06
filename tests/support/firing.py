"""`--every-rule-fires` fails a run in which some rule gave no finding, unless the rule says why it cannot."""

import pytest

from dxilkit.validation.catalogue import all_rules
from dxilkit.validation.context import Finding


def pytest_addoption(parser):
    parser.addoption("--every-rule-fires", action="store_true", help="for a run of all tests: no rule stays silent")


def pytest_configure(config):
    if config.getoption("--every-rule-fires"):
        config.pluginmanager.register(Recorder())


class Recorder:
    def __init__(self):
        self.fired = set()
        self.silent = []
        make = Finding.__init__

        def recording(finding, *arguments, **options):
            make(finding, *arguments, **options)
            self.fired.add(finding.rule.id)

        Finding.__init__ = recording

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        self.fired.update(node.workeroutput["fired"])

    def pytest_sessionfinish(self, session):
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["fired"] = sorted(self.fired)
            return
        self.silent = [rule.id for rule in all_rules().values() if rule.id not in self.fired and not rule.unreachable]
        if self.silent:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        if self.silent:
            terminalreporter.write_line(f"No test makes these rules fire: {', '.join(self.silent)}", red=True)
