"""Constant buffer layouts, what the code reads of them, and their host-side twins."""
