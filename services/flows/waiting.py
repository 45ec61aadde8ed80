"""Waiting for the workers, so that a page can show what a button did."""

import time

from services.core.records import Course
from services.store.database import snapshot
from services.store.students import replanning

WAIT_SECONDS = 3


def wait_for_new_plans(course: Course, enrolment_id: int) -> None:
    """Wait briefly for a student's plans to be redone."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with snapshot() as db:
            if not replanning.is_being_planned(db, course.id, enrolment_id):
                return
        time.sleep(0.05)
