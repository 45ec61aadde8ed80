"""A pilot with a comparison group: starting and stopping it, the draw, and its effects."""
