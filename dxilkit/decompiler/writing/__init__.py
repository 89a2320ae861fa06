"""From statements to lines of text."""
