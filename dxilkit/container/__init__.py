"""The DXBC container and its parts. Knows nothing of LLVM."""
