"""Runs a shader on the CPU: a value is a NumPy array over threads, and a block runs under a mask."""
