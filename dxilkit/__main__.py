"""The command as a process of its own."""

import gc
import sys

# More objects than the imports and a typical shader make, nearly all of which live to the end.
_OBJECTS_PER_COLLECTION = 200_000


def run() -> int:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    from dxilkit.cli.main import main

    status = main()
    # Python would otherwise search every object for cycles as it exits.
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run())
