"""Two or more shaders together: what changed between them, and whether they fit one pipeline."""
