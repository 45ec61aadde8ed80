"""A private stack on one machine, for `recourse up`, the demo, tests and benchmarks."""
