"""Shaders as decompiled HLSL."""
