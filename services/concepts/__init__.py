"""Concepts suggested from the texts of a course's questions. Start at `suggesting.suggest`."""
