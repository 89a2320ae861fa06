import subprocess
import sys

import pytest

from dxilkit.common.processes import run_within

STUBBORN = "import subprocess, sys; subprocess.call([sys.executable, '-c', 'import time; time.sleep(3)'])"


def test_input_goes_in_and_the_status_and_output_come_back():
    program = "import sys; sys.stdout.write(sys.stdin.read().upper()); sys.stderr.write('!'); sys.exit(3)"
    assert run_within(60, [sys.executable, "-c", program], given=b"abc") == (3, b"ABC")


def test_the_limit_holds_for_a_child_that_reads_nothing_and_has_a_child_of_its_own():
    with pytest.raises(subprocess.TimeoutExpired):
        run_within(0.5, [sys.executable, "-c", STUBBORN], given=bytes(1 << 22))
