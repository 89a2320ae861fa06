import matplotlib

# Tests must not need a screen.
matplotlib.use("Agg")
