"""Readers for each kind of DXIL metadata."""
