"""A stripped shader with the files that DXC 1.9 wrote beside it. The first line of each `.hlsl` is its command."""

from pathlib import Path

FILES = Path(__file__).parents[1] / "loading" / "files"
STRIPPED, PDB, REFLECTION = ((FILES / f"stripped.{suffix}").read_bytes() for suffix in ("dxil", "pdb", "refl"))
FIELDS = ["gain", "tint"]


def write(folder, files):
    """`files` has the bytes or text for each relative path."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder
