"""Students' pages."""
