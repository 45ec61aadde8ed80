"""Every command, route and task, timed at several sizes: `python -m benchmarks.speed --help`."""
