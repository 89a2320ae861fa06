"""Small helpers that know nothing of DXIL: limits, wording, text and files."""
