"""Stand-ins for a scan's task, importable by a spawned worker."""

import os
import time

from dxilkit.batch.analysis import analyse_files


def die_on_bitfields(files):
    if any(path.endswith("bitfield_names.dxil") for _, path in files):
        os._exit(9)
    return analyse_files(files)


def announce_and_wait(files):
    print("working", flush=True)
    time.sleep(120)
