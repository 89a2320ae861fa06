"""The pandas tables."""
