"""Tables of DXIL's numbers: operations, enums, shader models, semantics."""
