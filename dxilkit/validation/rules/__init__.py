"""The rules, one subject a file. Every module here is imported by `catalogue`."""
