"""Whether shaders and root signatures fit one pipeline, by the rules of Direct3D 12."""
