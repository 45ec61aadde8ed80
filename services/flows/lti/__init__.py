"""LTI registration, launches and rosters."""
