"""Live, linked widgets on top of the static views."""
