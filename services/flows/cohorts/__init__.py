"""The weekly review of risk and groups."""
