"""Reading buffer declarations from HLSL source, and writing them back."""
