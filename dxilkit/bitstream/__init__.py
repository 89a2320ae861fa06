"""LLVM's bitstream: bits to records and back. Knows nothing of the IR."""
