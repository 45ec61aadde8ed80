"""Answers, mastery, study plans and tracing models."""
