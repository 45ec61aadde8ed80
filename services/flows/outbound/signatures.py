"""The end of an inbox message: who sent it, where its reader finds their page, and how they reply."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import partial
from urllib.parse import quote

from sqlalchemy import Connection

from services.core.deliveries import Channel
from services.core.language import _
from services.core.records import Course
from services.core.secrets import new_secret
from services.core.settings import settings
from services.flows.outbound.messengers import find_user_id
from services.flows.people.access import new_page_link
from services.lms import vendor_of
from services.lms.messaging import messenger_of
from services.store.lti import course_launches
from services.store.outbound import channels, outbox

OWN_LINK_LIFETIME = timedelta(days=30)


def course_link(db: Connection, course: Course, channel: Channel) -> str:
    """Return the LMS's page from which Recourse opens. It holds no secret, as the LMS's login guards it."""
    vendor, key = vendor_of(channels.source_kind(db, course.source_id)), quote(course.key, safe="")
    if vendor.plugin and (site := channels.plugin_site_url(db, course)):
        return vendor.plugin.launch_url(site, key)
    launched = course_launches.find_course_launch(db, course.id)
    return messenger_of(vendor).course_url(channel.url, key, launched.link_id if launched else None)


def name_author(db: Connection, course: Course, channel: Channel, author_id: int | None) -> list[str]:
    """Write the lines that say who wrote a message, for one that does not arrive from them.

    The LMS shows another account as the sender, so its own Reply button would reach nobody.
    """
    author = outbox.person_name(db, author_id) if author_id else None
    sent_by = (
        _("Sent by %(author)s through Recourse.", author=author)
        if author
        else _("Sent by your teacher through Recourse.")
    )
    lines = [sent_by, _("A reply to this message itself would not reach them.")]
    kind = channels.source_kind(db, course.source_id)
    if author_id and (user_id := find_user_id(db, kind, author_id)):
        link = messenger_of(vendor_of(kind)).reply_url(channel.url, course.key, user_id, author or user_id)
        lines.append(_("Write to them here: %(link)s", link=link))
    return lines


def sign_for_each(
    db: Connection, course: Course, channel: Channel, author_lines: Sequence[str], recipients: Collection[int]
) -> dict[int, str]:
    """Write the signature of a teacher's message, for each of the people whom it goes to."""
    if link := _link_through_lms(db, course, channel):
        return dict.fromkeys(recipients, _signature(author_lines, link))
    own_link = partial(new_page_link, db, course.id, role="student", lifetime=OWN_LINK_LIFETIME)
    return {person: _signature(author_lines, own_link(person_id=person)) for person in recipients}


def sample_signature(db: Connection, course: Course, channel: Channel, author_lines: Sequence[str]) -> str:
    """Write a signature that is as long as each recipient's, without making a link that works."""
    link = _link_through_lms(db, course, channel) or f"{settings().public_url}/learn/{new_secret()}/"
    return _signature(author_lines, link)


def _signature(author_lines: Sequence[str], link: str) -> str:
    return "\n".join([*author_lines, _("Your plans, and a place to reply: %(link)s", link=link)])


def _link_through_lms(db: Connection, course: Course, channel: Channel) -> str | None:
    """Link through the LMS if Recourse can be opened there. Otherwise each student needs their own link."""
    if channels.plugin_site_url(db, course) or course_launches.find_course_launch(db, course.id):
        return course_link(db, course, channel)
    return None
