"""One module per use case: load, call the methods, store."""
