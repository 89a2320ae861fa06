"""Recognising the forms that shaders are saved in, by content and never by name."""
