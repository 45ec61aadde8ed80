"""Sending a draft, so that each recipient gets their own note and their own plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.advice import StudyPlan
from services.core.errors import InputError, NotFoundError
from services.core.language import _, format_number, in_language
from services.core.note_kinds import NotePurpose
from services.core.records import Course, Visitor
from services.flows.outbound import messages
from services.flows.students.assignments import PreviewedPlan, assign_plans
from services.flows.students.study_plans import name_plans
from services.flows.teaching.drafts import MAX_RECIPIENTS, Draft, held_back_by_limit
from services.flows.teaching.note_wording import NoteWriter
from services.flows.transaction import transaction
from services.store.teaching import audiences, sent_notes
from services.store.teaching.audiences import Addressee
from services.store.teaching.sent_notes import NewNote


@dataclass(frozen=True)
class SendingCounts:
    """What pressing Send did for those who were ticked."""

    sent: int = 0
    had_it: int = 0  # this note, or the plan that it was to bring
    written_to: int = 0  # since the draft was opened, so the course's limit holds them back
    plan_closed: int = 0
    gone: int = 0  # from the course, or from the sections in view
    in_pilot: int = 0  # they wait, so only a note to chosen students reaches them


def send(visitor: Visitor, draft: Draft) -> SendingCounts:
    """Put each recipient's note on their own page, and in their LMS inbox where the source has one."""
    course, ticked = visitor.course, set(draft.recipients)
    if not ticked:
        raise InputError(_("Choose at least one student."))
    if len(ticked) > MAX_RECIPIENTS:
        raise InputError(_("Choose at most %(most)s students.", most=format_number(MAX_RECIPIENTS)))
    with transaction() as db:
        sent_notes.lock_sending(db, course.id)
        writer = NoteWriter(db, visitor, draft, ticked)
        students = audiences.list_addressees(db, course, audiences.among(ticked))
        present = {student.id for student in students}
        if not present:
            raise NotFoundError(_("No recipient is a student of this course now, so nothing was sent."))
        had_it = present & _find_who_has_it(db, course, draft)
        in_pilot = {each.id for each in students if draft.for_many and each.is_waiting} - had_it
        due = present - had_it - in_pilot
        written_to = _find_held_back(db, course, due) if draft.for_many else set()
        due -= written_to
        previewed = [draft.plans[each] for each in due if each in draft.plans]
        plans = _give_plans(db, visitor, previewed)
        plan_closed = {plan.enrolment_id for plan in previewed} - plans.keys()
        if due and due == plan_closed:
            raise InputError(_("That plan has closed since this draft was opened, so nothing was sent."))
        due -= plan_closed
        _deliver(db, visitor, draft, writer, [student for student in students if student.id in due], plans)
    return SendingCounts(
        len(due), len(had_it), len(written_to), len(plan_closed), len(ticked - present), len(in_pilot)
    )


def load_plans(db: Connection, course: Course, plans: Collection[PreviewedPlan]) -> dict[int, StudyPlan]:
    """Load, by student, those of a draft's plans that are still open."""
    owners = {plan.plan_id: plan.enrolment_id for plan in plans}
    rows = [r for r in audiences.list_open_plans(db, course, owners) if r.enrolment_id == owners[r.id]]
    with in_language(course.language):  # of the note that they go into
        return {row.enrolment_id: plan for row, plan in zip(rows, name_plans(db, course, rows), strict=True)}


def _find_who_has_it(db: Connection, course: Course, draft: Draft) -> set[int]:
    """Find those who got this draft before, or whose plan a colleague has sent since it was opened."""
    found = set(sent_notes.list_sent_with(db, course, draft.key))
    if draft.for_many and draft.purpose is NotePurpose.PLAN:
        found |= sent_notes.list_given(db, [plan.plan_id for plan in draft.plans.values()])
    return found


def _find_held_back(db: Connection, course: Course, enrolment_ids: Collection[int]) -> set[int]:
    return set(
        audiences.list_ids(db, course, audiences.among(enrolment_ids) & held_back_by_limit(db, course))
    )


def _give_plans(db: Connection, visitor: Visitor, previewed: Sequence[PreviewedPlan]) -> dict[int, StudyPlan]:
    if not (given := assign_plans(db, visitor.course.id, previewed, sent=True)):
        return {}
    sent_notes.log_shared(db, [plan.plan_id for plan in given], visitor.person_id)
    return load_plans(db, visitor.course, given)


def _deliver(
    db: Connection,
    visitor: Visitor,
    draft: Draft,
    writer: NoteWriter,
    students: Sequence[Addressee],
    plans: Mapping[int, StudyPlan],
) -> None:
    wordings = {student.id: writer.write(student, plans.get(student.id)) for student in students}
    plan_ids = {each: plan.id for each, plan in plans.items()}
    new = []
    for each, wording in wordings.items():
        note = NewNote(each, draft.key, draft.purpose, plan_ids.get(each), *wording, visitor.person_id)
        with in_language(visitor.course.language):
            given = writer.weekly_plans.given_by(wording.text, each)
        if given:
            note = note._replace(weekly_plan=given, reviewed_on=writer.weekly_plans.reviewed_on)
        new.append(note)
    sent_notes.add_notes(db, new)
    with_inbox = {student.id: wordings[student.id] for student in students if student.confirmed}
    if with_inbox and messages.channels(db, visitor.course).messenger:
        messages.send_to_each(db, visitor.course, visitor.person_id, with_inbox, draft.key)
