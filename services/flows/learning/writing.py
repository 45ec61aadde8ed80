"""A student writes to their teacher: "I'm stuck", or a reply to a note."""

from sqlalchemy import Connection, Row

from services.core.deliveries import Letter
from services.core.errors import InputError, NotFoundError
from services.core.language import _, format_number, in_language
from services.core.records import Course, Visitor
from services.flows.course_calendar import today_in
from services.flows.learning.replies import load_replies_from
from services.flows.learning.student_actions import get_learner, get_own_plan
from services.flows.outbound.messages import queue_letters
from services.flows.outbound.signatures import course_link
from services.flows.transaction import transaction
from services.store.learning import replies
from services.store.outbound import channels
from services.store.people.languages import load_language_of
from services.store.teaching import sent_notes

MAX_LENGTH = 1000
MAX_WAITING = 5  # from one student


def say_stuck(visitor: Visitor, plan_id: int, text: str) -> None:
    """Tell the teacher. This works on a plan that has just ended, as the student may have been typing."""
    course = visitor.course
    with transaction() as db:
        learner = get_learner(db, visitor)
        plan = get_own_plan(db, visitor, learner, plan_id)
        if _add_reply(db, course, learner.enrolment_id, text, plan.id, None):
            notes = sent_notes.list_notes(db, course.id, learner.person_id)
            if note := next((each for each in notes if each.plan_id == plan.id), None):
                _tell_sender(db, course, note)


def reply_to_note(visitor: Visitor, note_id: int, text: str) -> None:
    course = visitor.course
    if not text:
        raise InputError(_("Write your reply first."))
    with transaction() as db:
        learner = get_learner(db, visitor)
        notes = sent_notes.list_notes(db, course.id, learner.person_id)
        if (note := next((each for each in notes if each.id == note_id), None)) is None:
            raise NotFoundError(_("That note is not on your page, so nothing was sent."))
        if _add_reply(db, course, learner.enrolment_id, text, note.plan_id, note):
            _tell_sender(db, course, note)


def take_back(visitor: Visitor, reply_id: int) -> None:
    with transaction() as db:
        replies.delete_reply(db, get_learner(db, visitor).enrolment_id, reply_id)


def _add_reply(
    db: Connection, course: Course, enrolment_id: int, text: str, plan_id: int | None, note: Row | None
) -> bool:
    """Store a reply, unless the same one is already waiting. Say whether it is new."""
    if len(text) > MAX_LENGTH:
        raise InputError(_("Write at most %(most)s characters.", most=format_number(MAX_LENGTH)))
    replies.lock_replies(db, enrolment_id)
    waiting = [each for each in load_replies_from(db, course, enrolment_id) if each.is_waiting]
    if any((each.plan_id, each.note_id, each.text) == (plan_id, note and note.id, text) for each in waiting):
        return False
    if len(waiting) >= MAX_WAITING:
        raise InputError(
            _(
                "You have %(most)s messages waiting for your teacher. Wait for an answer, or take one back.",
                most=format_number(MAX_WAITING),
            )
        )
    replies.add_reply(db, enrolment_id, text, plan_id=plan_id, note_key=note.key if note else None)
    return True


def _tell_sender(db: Connection, course: Course, note: Row) -> None:
    """Write to the inbox of the teacher who sent a note, once a day at most for each note.

    The message has neither the student's name nor their words, as those could not be taken back or erased.
    """
    channel = channels.course_messenger(db, course)
    if channel and note.teacher_id and replies.still_teaches(db, course.id, note.teacher_id):
        with in_language(load_language_of(db, course, note.teacher_id)):
            subject = _("%(course)s: a student has replied", course=(course.name or course.key)[:120])
            invitation = _("A student has replied to you. To read it, open Recourse in your course:")
        body = f"{invitation}\n{course_link(db, course, channel)}"
        key = f"reply:{note.id}:{today_in(course)}"
        queue_letters(db, course, "message", [Letter(channel.id, key, note.teacher_id, subject, body)])
