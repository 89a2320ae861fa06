"""From instructions to a graph of HLSL operations."""
