"""A function as a graph of HLSL operations, still in SSA form."""
