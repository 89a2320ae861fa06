"""The `dxilkit` command: a thin layer over the public API."""
