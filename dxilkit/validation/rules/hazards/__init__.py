"""Advice on legal shaders that are likely to be wrong. Each rule fires on what is known, not on what is unknown.

A check imports its analyses when it first has a subject, so that other shaders do not pay even for that.
"""
