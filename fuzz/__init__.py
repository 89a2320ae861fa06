"""Coverage-guided fuzzing of dxilkit's parsers: `python -m fuzz --help`."""
