"""Risk models, and each week's risks and groups."""
