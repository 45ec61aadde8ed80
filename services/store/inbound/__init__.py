"""Events, and the facts read from them and from files."""
