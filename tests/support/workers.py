"""Stand-ins for a scan's task, importable by a spawned worker."""

import os
import time

from dxilkit.batch.analysis import analyse_files


def die_on_bitfields(jobs, policy):
    if any(job.path.endswith("bitfield_names.dxil") for job in jobs):
        os._exit(9)
    return analyse_files(jobs, policy)


def announce_and_wait(jobs, policy):
    print(os.getpid(), flush=True)
    time.sleep(120)
