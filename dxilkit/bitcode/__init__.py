"""LLVM 3.7 bitcode: records to IR and back."""
