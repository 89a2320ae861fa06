"""Listings in colour, with named operands and decoded metadata."""
