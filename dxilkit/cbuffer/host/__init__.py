"""The CPU side of a buffer: C++ headers, host structs and other packing rules."""
