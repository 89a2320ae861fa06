"""A host struct from C or C++, laid out by libclang as Microsoft's compiler does for x64."""
