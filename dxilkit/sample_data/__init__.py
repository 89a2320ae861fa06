"""The bundled shaders, their sources, and inputs to run them on."""
