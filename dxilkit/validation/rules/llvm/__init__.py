"""Bitcode.Valid: the readers' faults, and LLVM's verifier."""
