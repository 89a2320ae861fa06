"""The rules about instructions, and about the functions and globals that they use."""
