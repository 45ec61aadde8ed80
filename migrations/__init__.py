"""Alembic migrations; `recourse migrate` runs them."""
