"""The command as a process of its own."""

import gc
import sys

from dxilkit.common.collector import collector_paused


def run() -> int:
    # Freezing spares the collector two searches that find nothing: among the imports, and as the process ends.
    with collector_paused():
        from dxilkit.cli.main import main

        gc.freeze()
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run())
