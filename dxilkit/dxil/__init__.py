"""What a module means as DXIL: entry points, resources, signatures, operations and flags."""
