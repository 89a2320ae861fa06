"""What stands outside function bodies: structs, resources, globals and the heads of functions."""
