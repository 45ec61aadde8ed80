"""Intake, interpretation and imports: `python -m benchmarks.intake --help`."""
