"""LTI 1.3, as every LMS speaks it."""
