"""Many shaders at once: finding the files, analysing them in workers, and joining the tables."""
