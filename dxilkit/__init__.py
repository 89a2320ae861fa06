"""Inspect DXIL, Direct3D 12's compiled shader format, in Jupyter and IPython."""

__version__ = "0.1.0"
