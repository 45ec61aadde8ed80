"""The draft that each button starts from: whom it is for, and its first wording.

Our wording is in the course's language, and never mentions a risk, a mastery figure or another student.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from sqlalchemy import Connection

from services.core.errors import NotFoundError
from services.core.language import _, in_language
from services.core.merge_fields import MergeField, escape_fields
from services.core.note_kinds import NotePurpose
from services.core.records import Course
from services.core.secrets import new_secret
from services.core.weekly import WeeklyPlan
from services.flows.cohorts import weekly_results
from services.flows.learning.replies import load_replies_from
from services.flows.students.assignments import PreviewedPlan
from services.flows.teaching.students import load_student
from services.flows.teaching.teacher_actions import get_open_plan
from services.flows.teaching.weekly_notes import load_weekly_plans, word_weekly_plan
from services.store.content import syllabus
from services.store.database import snapshot
from services.store.pilot.waiting import IS_WAITING
from services.store.teaching import audiences, note_settings, sent_notes
from services.store.teaching.audiences import Audience
from services.store.teaching.student_lists import is_quiet

MAX_RECIPIENTS = 1000  # of one draft, so that neither its page nor its sending grows with the class
MAX_NAMED = 40  # of those who are left out
_JUST_SENT = timedelta(minutes=10)


@dataclass(frozen=True)
class LeftOut:
    """Those whom a draft for many is meant for, and does not go to."""

    written_to: int = 0  # too lately for the course's limit
    named: Sequence[int] = ()  # the first of them
    quiet: int = 0  # they are to be got in touch with first
    no_room: int = 0  # they wait for the next draft
    in_pilot: int = 0  # they were drawn to get advice later


@dataclass(frozen=True)
class Draft:
    """A note before it is sent. Its subject and text may hold merge fields."""

    purpose: NotePurpose
    recipients: Collection[int]
    subject: str
    text: str
    plans: Mapping[int, PreviewedPlan] = field(default_factory=dict)  # that it sends, by student
    concept: str | None = None  # that it is about
    for_many: bool = False  # so the course's limit holds
    unticked: Collection[int] = ()
    left_out: LeftOut = LeftOut()
    key: str = field(default_factory=new_secret)  # a student gets the same key only once


def count_plans_to_send(db: Connection, course: Course) -> int:
    """Count the students who have an unsent plan, have not gone quiet, and may be written to now."""
    return _count_within_limit(db, course, audiences.with_unsent_plan(None) & ~is_quiet(course))


def count_to_get_in_touch(db: Connection, course: Course) -> int:
    return _count_within_limit(db, course, is_quiet(course))


def _count_within_limit(db: Connection, course: Course, audience: Audience) -> int:
    return audiences.count_students(db, course, audience & ~IS_WAITING & ~held_back_by_limit(db, course))


def held_back_by_limit(db: Connection, course: Course) -> Audience:
    return audiences.written_to_within(note_settings.get_days_between_notes(db, course.id))


def draft_for_plan(course: Course, enrolment_id: int, plan_id: int) -> Draft:
    with snapshot() as db:
        plan = get_open_plan(db, course, enrolment_id, plan_id)
        # Whoever comes back to this page after sending finds the same draft, and so cannot send it twice.
        key = sent_notes.find_key_of_plan(db, plan_id, _JUST_SENT) or new_secret()
    plans = {enrolment_id: PreviewedPlan(enrolment_id, plan_id, plan.revision)}
    with in_language(course.language):
        subject, text = _plan_wording(is_reminder=plan.sent is not None)
    return Draft(NotePurpose.PLAN, [enrolment_id], subject, text, plans, plan.target, key=key)


def draft_for_plans(course: Course, *, concept: str | None = None, group_id: int | None = None) -> Draft:
    """Draft a note that gives each student their most pressing unsent plan."""
    audience = audiences.with_unsent_plan(concept)
    with snapshot() as db:
        if concept:
            _check_concept(db, course, concept)
        if group_id is not None:
            _get_group_plan(db, course, group_id)
            audience &= audiences.in_group(course, group_id)
        with in_language(course.language):
            draft = Draft(NotePurpose.PLAN, (), *_plan_wording(is_reminder=False), concept=concept)
        draft = _address(db, course, draft, audience & ~is_quiet(course))
        quiet = audiences.count_students(db, course, audience & is_quiet(course) & ~IS_WAITING)
        return add_plans(db, replace(draft, left_out=replace(draft.left_out, quiet=quiet)), draft.recipients)


def draft_for_concept(course: Course, concept: str) -> Draft:
    """Draft a note to those who are stuck on a concept, each with their own plan on it if they have one."""
    with in_language(course.language):
        name = MergeField.CONCEPT.written
        subject = _("Another look at %(concept)s", concept=name)
        opening = _("I would like you to take another look at %(concept)s:", concept=name)
        text = _letter(opening, MergeField.PLAN.written)
    draft = Draft(NotePurpose.CONCEPT, (), subject, text, concept=concept)
    with snapshot() as db:
        _check_concept(db, course, concept)
        draft = _address(db, course, draft, audiences.stuck_on(concept))
        return add_plans(db, draft, draft.recipients)


def draft_for_group(course: Course, group_id: int) -> Draft:
    """Draft a note that gives each member their weekly plan. It first asks after those who have stopped."""
    with snapshot() as db:
        plan = _get_group_plan(db, course, group_id)
        with in_language(course.language):
            text = _letter(MergeField.PLAN.written)
            if plan.get_in_touch or plan.remedy == "recency":
                text = _asking_after(MergeField.PLAN.written)
            draft = Draft(NotePurpose.GROUP, (), _("The next few weeks"), text)
        return _address(db, course, draft, audiences.in_group(course, group_id))


def draft_for_quiet(course: Course) -> Draft:
    """Draft a note that asks after those who have gone quiet, and sets them nothing."""
    with in_language(course.language):
        draft = Draft(NotePurpose.GET_IN_TOUCH, (), _("How are you getting on?"), _asking_after())
    with snapshot() as db:
        return _address(db, course, draft, is_quiet(course))


def draft_for_student(course: Course, enrolment_id: int) -> Draft:
    """Draft an answer if the student has written in, and otherwise a note about the next few weeks."""
    with snapshot() as db:
        review = weekly_results.review_of(db, course, [enrolment_id])
        student = load_student(db, course, enrolment_id, review)
        waiting = [reply for reply in load_replies_from(db, course, enrolment_id) if reply.is_waiting]
        with in_language(course.language):
            plan = load_weekly_plans(db, course, [student.id]).by_student.get(student.id)
            subject, text = _("The next few weeks"), _letter(escape_fields(word_weekly_plan(plan)))
            if waiting:
                subject, text = _("About your message"), _letter(_("Thank you for writing to me."))
            elif student.is_quiet:
                text = _asking_after()
    return Draft(NotePurpose.PERSONAL, [student.id], subject, text)


def reopen(course: Course, draft: Draft, key: str) -> Draft:
    """Give a draft the key in its address. If that has been sent, tick only those who got it."""
    with snapshot() as db:
        sent = sent_notes.list_sent_with(db, course, key)
    if not sent:
        return replace(draft, key=key)
    had = {each: PreviewedPlan(each, plan_id, 0) for each, plan_id in sent.items() if plan_id}
    rest = [each for each in draft.recipients if each not in sent]
    return replace(
        draft, key=key, recipients=list(sent), unticked=rest, plans={**draft.plans, **had}, left_out=LeftOut()
    )


def _address(db: Connection, course: Course, draft: Draft, audience: Audience) -> Draft:
    """Address a draft to as many of an audience as the limits allow."""
    in_pilot = audiences.count_students(db, course, audience & IS_WAITING)
    audience &= ~IS_WAITING
    held_back = held_back_by_limit(db, course)
    allowed = audiences.list_ids(db, course, audience & ~held_back)
    written_to = audiences.list_ids(db, course, audience & held_back)
    left_out = LeftOut(
        len(written_to), written_to[:MAX_NAMED], no_room=len(allowed[MAX_RECIPIENTS:]), in_pilot=in_pilot
    )
    return replace(draft, recipients=allowed[:MAX_RECIPIENTS], for_many=True, left_out=left_out)


def add_plans(db: Connection, draft: Draft, enrolment_ids: Collection[int]) -> Draft:
    """Choose the plan that a draft would send to each of these students."""
    chosen = audiences.choose_plans(db, enrolment_ids, draft.concept)
    return replace(draft, plans={**draft.plans, **{row.enrolment_id: PreviewedPlan(*row) for row in chosen}})


def _check_concept(db: Connection, course: Course, concept: str) -> None:
    # Students can still be stuck on a concept whose last question has gone.
    is_listed = concept in syllabus.concept_details(db, course)
    if not (is_listed or audiences.count_students(db, course, audiences.stuck_on(concept))):
        raise NotFoundError(_("This course has no such concept."))


def _get_group_plan(db: Connection, course: Course, group_id: int) -> WeeklyPlan:
    review = weekly_results.review_of(db, course, ())
    for group in review.groups if review else ():
        if group.id == group_id:
            return group.plan
    raise NotFoundError(_("This course has no such group now."))


def _plan_wording(*, is_reminder: bool) -> tuple[str, str]:
    concept = MergeField.CONCEPT.written
    opening = (
        _("Here is a reminder of your plan for %(concept)s:", concept=concept)
        if is_reminder
        else _("Here is a short plan to help you with %(concept)s:", concept=concept)
    )
    return _("A study plan for %(concept)s", concept=concept), _letter(opening, MergeField.PLAN.written)


def _asking_after(*paragraphs: str) -> str:
    opening = _(
        "I have not seen you in %(course)s for a while, and wanted to ask how you are.",
        course=MergeField.COURSE.written,
    )
    closing = _("If something is in the way, please tell me, and we can work out what would help.")
    return "\n\n".join([_greeting(), opening, closing, *paragraphs])


def _letter(*paragraphs: str) -> str:
    parts = [_greeting(), *paragraphs, _("Let me know if you would like to talk it through.")]
    return "\n\n".join(filter(None, parts))


def _greeting() -> str:
    return _("Hello %(name)s,", name=MergeField.FIRST_NAME.written)
