"""Limits, far above real use, that keep time and memory in proportion to the input."""

MAX_FILE_BYTES = 1 << 30
# Of bitstream blocks, types, constants, brackets in text and structs in a cbuffer.
MAX_NESTING_DEPTH = 100
# Types mentioned when one type or constant is written out in full; sharing can make this exponential.
MAX_EXPANDED_NODES = 4_000_000
MAX_DECOMPRESSED_BYTES = 256 << 20
# A legal cbuffer has at most 32,768 two-byte members.
MAX_CBUFFER_ROWS = 250_000
# The instructions that a batch of threads may run, unless the caller says otherwise.
MAX_RUN_STEPS = 1_000_000
