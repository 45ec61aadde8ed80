"""Notes from a teacher to students: a draft to preview, then the sending."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from services.core.advice import LinkedQuestion, NamedStep
from services.core.errors import InputError, NotFoundError
from services.core.language import _, format_number
from services.core.records import Course, Visitor
from services.core.secrets import new_secret
from services.core.weekly import WeeklyPlan
from services.flows.cohorts import weekly_results
from services.flows.outbound import messages
from services.flows.students.assignments import assign_plan
from services.flows.teaching.students import Student, load_student, load_students
from services.flows.teaching.teacher_actions import get_open_plan
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store.content import syllabus
from services.store.database import snapshot
from services.store.teaching import plan_actions, sent_notes

MAX_SUBJECT = 200
MAX_TEXT = 3500
PLACES_PER_STEP = 3


class PreviewedPlan(NamedTuple):
    enrolment_id: int
    plan_id: int
    revision: int


@dataclass(frozen=True)
class Draft:
    """A note before it is sent. Ours never mention a risk, a mastery figure or another student."""

    recipients: Collection[int]
    subject: str
    text: str
    plan: PreviewedPlan | None = None  # that it sends
    key: str = field(default_factory=new_secret)


@dataclass(frozen=True)
class ComposePage:
    draft: Draft
    chosen: Sequence[Student]
    others: Sequence[Student]
    inbox: str | None  # the name of the LMS whose inbox also gets the note
    max_subject: int = MAX_SUBJECT
    max_text: int = MAX_TEXT


def draft_for_plan(course: Course, enrolment_id: int, plan_id: int) -> Draft:
    with snapshot() as db:
        plan = get_open_plan(db, course, enrolment_id, plan_id)
    steps = "\n\n".join("\n".join(_step_lines(number, step)) for number, step in enumerate(plan.steps, 1))
    subject = _("A study plan for %(concept)s", concept=plan.target_name)
    opening = _("Here is a short plan to help you with %(concept)s:", concept=plan.target_name)
    return Draft(
        [enrolment_id],
        subject,
        _letter(opening, [steps]),
        PreviewedPlan(enrolment_id, plan_id, plan.revision),
    )


def _step_lines(number: int, step: NamedStep) -> list[str]:
    """Word a step, with a line for its material and for each place where its questions are."""
    lines = [
        _(
            "%(number)s. %(concept)s: %(task)s.",
            number=format_number(number),
            concept=step.name,
            task=step.task(),
        )
    ]
    if step.url:
        lines.append(_("Material: %(link)s", link=step.url))
    lines += [
        _("Go over your mistakes in %(place)s: %(link)s", place=name, link=url)
        for url, name in _places(step.mistakes)
    ]
    to_do = [question for question in step.practice if question.reachable and not question.right]
    # The first link to the practice page leads on to the others.
    lines += [_("Practise here: %(link)s", link=question.url) for question in to_do if question.hosted][:1]
    in_quizzes = _places([question for question in to_do if not question.hosted])
    return lines + [_("Practise in %(place)s: %(link)s", place=name, link=url) for url, name in in_quizzes]


def _places(questions: Sequence[LinkedQuestion]) -> list[tuple[str, str]]:
    """List the first few addresses of these questions, with their names. An inbox takes a short note."""
    places = {question.url: question.place for question in questions if question.url}
    return list(places.items())[:PLACES_PER_STEP]


def draft_for_concept(course: Course, concept: str) -> Draft:
    with snapshot() as db:
        stuck = [student.id for student in load_students(db, course, None) if concept in student.needs_help]
        name, url = syllabus.concept_details(db, course).get(concept, (None, None))
    subject = _("Another look at %(concept)s", concept=name or concept)
    opening = _(
        "Please take another look at %(concept)s, then try its questions again.", concept=name or concept
    )
    return Draft(stuck, subject, _letter(opening, [url] if url else []))


def draft_for_group(course: Course, group_id: int) -> Draft:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        members = [s for s in load_students(db, course, review) if s.group and s.group.id == group_id]
    if not members or not members[0].group:
        raise NotFoundError(_("This course has no such group now."))
    return _weekly_draft([student.id for student in members], members[0].group.plan)


def draft_for_student(course: Course, enrolment_id: int) -> Draft:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course, enrolment_id=enrolment_id)
        student = load_student(db, course, enrolment_id, review)
    return _weekly_draft([student.id], student.weekly_plan)


def load_compose_page(course: Course, draft: Draft) -> ComposePage:
    with snapshot() as db:
        students = sorted(load_students(db, course, None), key=lambda student: student.name)
        messenger = messages.channels(db, course).messenger
    chosen = set(draft.recipients)
    return ComposePage(
        draft=draft,
        chosen=[student for student in students if student.id in chosen],
        others=[student for student in students if student.id not in chosen],
        inbox=vendor_of(messenger).name if messenger else None,
    )


def send(visitor: Visitor, draft: Draft) -> None:
    """Put the note on each recipient's own page, and in their LMS inbox where the source has one."""
    course, recipients = visitor.course, sorted(set(draft.recipients))
    if not recipients:
        raise InputError(_("Choose at least one student."))
    if not (0 < len(draft.subject) <= MAX_SUBJECT and 0 < len(draft.text) <= MAX_TEXT):
        raise InputError(
            _(
                "Write a subject of up to %(subject)s characters and a message of up to %(text)s.",
                subject=format_number(MAX_SUBJECT),
                text=format_number(MAX_TEXT),
            )
        )
    note = {"key": draft.key, "subject": draft.subject, "text": draft.text}
    with transaction() as db:
        confirmed = {student.id: student.confirmed for student in load_students(db, course, None)}
        if not confirmed.keys() >= set(recipients):
            raise NotFoundError(_("A recipient is not a student of this course."))
        new = sent_notes.add_notes(db, recipients, teacher_id=visitor.person_id, **note)
        if new and draft.plan and draft.plan.enrolment_id in recipients:
            _send_plan(db, visitor, draft.plan, draft.key)
        reachable = [each for each in recipients if confirmed[each]]
        if reachable and messages.channels(db, course).messenger:
            messages.send_message(
                db, course, author_person_id=visitor.person_id, recipient_enrolment_ids=reachable, **note
            )


def _send_plan(db: Connection, visitor: Visitor, plan: PreviewedPlan, note_key: str) -> None:
    if (revision := assign_plan(db, *plan, sent=True)) is None:
        raise InputError(_("That plan has closed since this draft was opened, so nothing was sent."))
    plan_actions.log_action(db, plan.plan_id, revision, "shared", visitor.person_id)
    sent_notes.attach_plan(db, plan.enrolment_id, note_key, plan.plan_id)


def _weekly_draft(recipients: Sequence[int], plan: WeeklyPlan | None) -> Draft:
    tasks = [f"- {task}" for task in plan.tasks] if plan else []
    opening = _("Here is what I suggest:") if tasks else _("How are you getting on with the course?")
    return Draft(recipients, _("The next few weeks"), _letter(opening, tasks))


def _letter(opening: str, lines: Sequence[str]) -> str:
    parts = [_("Hello,"), opening, "\n".join(lines), _("Let me know if you would like to talk it through.")]
    return "\n\n".join(filter(None, parts))
