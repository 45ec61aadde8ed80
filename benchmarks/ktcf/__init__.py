"""Student plans: the tracing models, the solvers and the plans. See docs/figures.md."""
