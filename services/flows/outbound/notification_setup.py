"""A teacher's digests, and the course's deliveries that need attention."""

from typing import Any

from services.core.deliveries import DigestChoices
from services.core.errors import InputError
from services.core.records import Course, Visitor
from services.flows.outbound import messages
from services.flows.transaction import transaction
from services.store.database import snapshot


def notifications_page(visitor: Visitor) -> dict[str, Any]:
    course, person_id = visitor.course, visitor.person_id
    with snapshot() as db:
        return {
            "channels": messages.channels(db, course),
            "choices": messages.digest_choices(db, course, person_id) if person_id else None,
            "troubled": messages.troubled_deliveries(db, course),
        }


def choose_digests(visitor: Visitor, choices: DigestChoices) -> None:
    if not visitor.person_id:
        raise InputError("Open Recourse from your course in the LMS to choose your digests.")
    with transaction() as db:
        messages.set_digest_choices(db, visitor.course, visitor.person_id, choices)


def resend(course: Course, delivery_id: int) -> None:
    with transaction() as db:
        messages.resend(db, course, delivery_id)
