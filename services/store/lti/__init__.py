"""LTI platforms, launches and members."""
