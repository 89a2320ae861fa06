"""Control flow and call graphs: what they hold, their layout, and their SVG."""
