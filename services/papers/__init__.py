"""The two papers' experiments. Only commands and benchmarks import them."""
