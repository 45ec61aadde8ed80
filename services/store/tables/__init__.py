"""The whole schema. A change here needs a migration; a test compares the two."""

from services.store.tables import courses, inbound, jobs, lms, operations, plans, teaching, weekly
from services.store.tables.base import metadata

__all__ = ["courses", "inbound", "jobs", "lms", "metadata", "operations", "plans", "teaching", "weekly"]
