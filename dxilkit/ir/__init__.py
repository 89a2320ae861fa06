"""LLVM IR as objects, shared by both readers and both writers. Knows nothing of DXIL.

Invariants:

- The IR can hold illegal code. Nothing here checks types; readers note faults in `Module.faults`.
- Types are interned, so `is` compares them. Values and metadata also compare by identity, and equal
  constants need not be one object.
- No operand is None: a reference that leads nowhere is an `InvalidValue`.
- Names are lossless: bytes that are not UTF-8 are surrogate escapes (see `common.text.printable`).
  An unnamed value has the name "", and only the printer numbers it.
- Named structs and metadata can be cyclic or very deep: walk them without recursion.
- Derived facts (uses, predecessors, dominators) live in `analysis`, not here.
"""
