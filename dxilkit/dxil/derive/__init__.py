"""The container parts that follow from a module, for the writer and for the validator."""
