"""A buffer's declaration in its author's own words, with the members in a layout's order."""
