"""A teacher's digests, and the course's deliveries that need attention."""

from collections.abc import Sequence
from dataclasses import dataclass

from services.core.deliveries import Delivery, DigestChoices
from services.core.errors import InputError
from services.core.language import _
from services.core.records import Course, Visitor
from services.flows.course_settings import source_of
from services.flows.outbound import messages
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store.database import snapshot


@dataclass(frozen=True)
class NotificationsPage:
    lms_sends_messages: bool  # once an operator has set that up
    inbox: str | None  # the name of the LMS whose inbox gets the digests; None until messaging is set up
    choices: DigestChoices | None  # None for an operator's link, which is no teacher's own
    troubled: Sequence[Delivery]


def load_notifications_page(visitor: Visitor) -> NotificationsPage:
    course, person_id = visitor.course, visitor.person_id
    vendor = vendor_of(source_of(course).kind)
    with snapshot() as db:
        messenger = messages.channels(db, course).messenger
        return NotificationsPage(
            lms_sends_messages=vendor.sends_messages,
            inbox=vendor_of(messenger).name if messenger else None,
            choices=messages.digest_choices(db, course, person_id) if person_id else None,
            troubled=messages.troubled_deliveries(db, course),
        )


def choose_digests(visitor: Visitor, choices: DigestChoices) -> bool:
    """Store a teacher's choices, and say whether that changed them."""
    if not visitor.person_id:
        raise InputError(_("Open Recourse from your course in the LMS to choose your digests."))
    with transaction() as db:
        before = messages.digest_choices(db, visitor.course, visitor.person_id)
        messages.set_digest_choices(db, visitor.course, visitor.person_id, choices)
    return choices != before


def resend(course: Course, delivery_id: int) -> None:
    with transaction() as db:
        messages.resend(db, course, delivery_id)
