"""Mastery, study plans and the tracing models behind them."""
