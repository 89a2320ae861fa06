"""Static pictures: pure functions to HTML, SVG or a matplotlib Axes."""
