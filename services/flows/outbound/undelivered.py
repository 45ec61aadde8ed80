"""Teachers' notes that the LMS refused, or may not have got."""

from sqlalchemy import Connection

from services.core.records import Course, WorkKind
from services.flows.transaction import transaction
from services.store import jobs
from services.store.outbound import note_deliveries


def count_undelivered(db: Connection, course: Course) -> int:
    """Count the notes to students in view that wait for a teacher to send them again or dismiss them."""
    return sum(note_deliveries.count_stopped(db, course).values())


def resend(course: Course, delivery_id: int | None) -> int:
    """Queue one note again, or with None all that certainly failed. Returns how many."""
    with transaction() as db:
        jobs.kinds_to_wake(db).add(WorkKind.DELIVER)
        return note_deliveries.resend(db, course, delivery_id)


def dismiss(course: Course, delivery_id: int | None) -> int:
    """Give up on one note's inbox copy, or with None on all. Returns how many."""
    with transaction() as db:
        return note_deliveries.dismiss(db, course, delivery_id)
