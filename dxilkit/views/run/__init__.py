"""A run, and its pictures."""
