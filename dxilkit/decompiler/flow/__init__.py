"""From a graph of operations to nested statements on variables."""
