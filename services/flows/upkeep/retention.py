"""Applying the retention settings. Whatever is forgotten is noted in the audit log."""

import time
from datetime import timedelta

from services.core.settings import settings
from services.flows.transaction import transaction
from services.store import sources
from services.store.inbound import imported_rows, imports
from services.store.upkeep import audit, retention

_CHUNK = 5000
_TURN_SECONDS = 60  # the weekly jobs share this worker


def expire() -> None:
    days = settings()
    _expire_events(timedelta(days.raw_event_days))
    if days.course_days:
        _expire_courses(timedelta(days.course_days))
    with transaction() as db:
        if entries := audit.delete_older(db, timedelta(days.audit_days)):
            audit.add(db, "retention", "expire audit entries", details={"entries": entries})


def _expire_events(age: timedelta) -> None:
    deadline, emptied = time.monotonic() + _TURN_SECONDS, _CHUNK
    while emptied == _CHUNK and time.monotonic() < deadline:
        with transaction() as db:
            if emptied := retention.expire_events(db, age, _CHUNK):
                audit.add(db, "retention", "expire raw events", details={"events": emptied})
    with transaction() as db:
        imports.expire_waiting(db)
        imported_rows.expire_responses(db, age)
        if responses := retention.expire_imported_responses(db, age):
            audit.add(db, "retention", "expire imported responses", details={"responses": responses})


def _expire_courses(age: timedelta) -> None:
    with transaction() as db:
        expired = retention.expired_courses(db, age)
    for course in expired:
        with transaction() as db:  # first, or a replay would bring the students back
            retention.forget_events(db, course)
        with transaction() as db:
            sources.lock_source(db, course.source_id)
            details = {"enrolments": retention.forget_people(db, course)}
            audit.add(
                db, "retention", "expire course", source=course.source, course=course.key, details=details
            )
