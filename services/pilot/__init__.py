"""The statistics of a pilot: the draw, the outcomes, and the effect with its interval."""
