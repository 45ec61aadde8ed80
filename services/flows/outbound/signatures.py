"""The end of an inbox message: who sent it, where its reader finds their page, and how they reply."""

from collections.abc import Collection
from datetime import timedelta
from urllib.parse import quote

from sqlalchemy import Connection

from services.core.deliveries import Channel
from services.core.language import _
from services.core.records import Course
from services.flows.people.access import new_page_link
from services.lms import vendor_of
from services.lms.messaging import messenger_of
from services.store.lti import course_launches
from services.store.outbound import outbox

OWN_LINK_LIFETIME = timedelta(days=30)


def course_link(db: Connection, course: Course, channel: Channel) -> str:
    """Return the LMS's page from which Recourse opens. It holds no secret, as the LMS's login guards it."""
    launched = course_launches.find_course_launch(db, course.id)
    messenger = messenger_of(vendor_of(channel.kind))
    return messenger.course_url(
        channel.url, quote(course.key, safe=""), launched.link_id if launched else None
    )


def sign_for_each(
    db: Connection, course: Course, channel: Channel, author_id: int | None, recipients: Collection[int]
) -> dict[int, str]:
    """Write the signature of a teacher's message, for each of the people whom it goes to.

    The LMS shows our account as the sender, so its own Reply button would reach nobody.
    """
    author = outbox.person_name(db, author_id) if author_id else None
    sent_by = (
        _("Sent by %(author)s through Recourse.", author=author)
        if author
        else _("Sent by your teacher through Recourse.")
    )
    how_to_reply = [_("A reply to this message itself would not reach them.")]
    messenger = messenger_of(vendor_of(channel.kind))
    if author_id and (
        user_id := outbox.user_id(db, author_id, from_lti_subject=messenger.lti_subject_is_user_id)
    ):
        link = messenger.reply_url(channel.url, course.key, user_id, author or user_id)
        how_to_reply.append(_("Write to them here: %(link)s", link=link))
    return {
        person: "\n".join(
            [sent_by, *how_to_reply, _("Your plans, and a place to reply: %(link)s", link=page)]
        )
        for person, page in _student_pages(db, course, channel, recipients).items()
    }


def _student_pages(
    db: Connection, course: Course, channel: Channel, people: Collection[int]
) -> dict[int, str]:
    """Link through the LMS if Recourse can be opened there. Otherwise each student needs their own link."""
    if course_launches.find_course_launch(db, course.id):
        return dict.fromkeys(people, course_link(db, course, channel))
    return {
        person: new_page_link(db, course.id, person_id=person, role="student", lifetime=OWN_LINK_LIFETIME)
        for person in people
    }
