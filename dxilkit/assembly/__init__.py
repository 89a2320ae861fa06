"""Textual IR: text to IR and back."""
