"""The public functions. Each imports a heavy layer only when it is called."""
