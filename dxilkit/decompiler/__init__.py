"""From DXIL back to HLSL. `program.decompile` runs the steps, and each package is one of them.

`declaring` has what stands outside function bodies. `lifting` turns a function's instructions into a `graph` of HLSL
operations, whose components are then regrouped into vectors. `flow` makes statements of the graph, and `writing` text.
"""
