"""DXC's validation rules and our own advice."""
