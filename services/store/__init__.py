"""Tables and queries. All SQL lives here, and callers own the transaction."""
