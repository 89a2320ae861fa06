"""What each instruction and each DXIL operation does."""
