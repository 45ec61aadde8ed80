"""The whole schema, a module for each subject. A change here needs a migration; a test compares the two."""

from services.store.tables import (
    cohorts,
    content,
    courses,
    imports,
    inbound,
    jobs,
    learning,
    lti,
    model_cards,
    outbound,
    people,
    pilot,
    questions,
    students,
    support,
    teaching,
    upkeep,
)
from services.store.tables.base import metadata

__all__ = [
    "cohorts",
    "content",
    "courses",
    "imports",
    "inbound",
    "jobs",
    "learning",
    "lti",
    "metadata",
    "model_cards",
    "outbound",
    "people",
    "pilot",
    "questions",
    "students",
    "support",
    "teaching",
    "upkeep",
]
