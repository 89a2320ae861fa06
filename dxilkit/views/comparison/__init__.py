"""Pictures of a diff and of a link."""
