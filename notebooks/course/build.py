"""A stand-in for a build's folder of shaders."""

from pathlib import Path

import dxilkit


def of_samples() -> Path:
    """Write every sample into a folder of their own beside the notebooks, and give its path."""
    folder = Path("sample-build")
    folder.mkdir(exist_ok=True)
    for name in dxilkit.samples():
        if not (path := folder / f"{name}.dxil").exists():
            dxilkit.sample(name).save(path)
    return folder
