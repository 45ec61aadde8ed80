"""What a student's own page shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from services.core.pilots import Pilot
from services.core.records import Course, Visitor
from services.flows.learning import self_service
from services.flows.learning.checklists import StudentChecklist, as_checklist
from services.flows.learning.replies import Reply, load_replies_from
from services.flows.learning.writing import MAX_LENGTH
from services.flows.pilot.running import catch_up
from services.flows.students.study_plans import name_plans
from services.flows.transaction import transaction
from services.store.database import snapshot
from services.store.learning import learners, own_plans
from services.store.teaching import sent_notes


@dataclass(frozen=True)
class ReceivedNote:
    id: int
    plan_id: int | None  # that it came with
    subject: str
    text: str
    teacher: str | None  # their name, where it is known
    sent_at: datetime


@dataclass(frozen=True)
class OwnPage:
    version: str  # changes when the page does
    opted_out: bool
    pilot: Pilot | None
    is_waiting: bool  # in the pilot
    plans: Sequence[StudentChecklist]
    notes: Sequence[ReceivedNote]  # the newest first
    replies: Sequence[Reply]  # their own
    max_reply_length: int = MAX_LENGTH

    @property
    def next_plan(self) -> StudentChecklist | None:
        return next((plan for plan in self.plans if plan.next_step), None)

    def notes_with(self, plan: StudentChecklist) -> list[ReceivedNote]:
        return [note for note in self.notes if note.plan_id == plan.id]

    @property
    def other_notes(self) -> list[ReceivedNote]:
        """The notes that came with no plan, or with one that is no longer shown."""
        shown = {plan.id for plan in self.plans}
        return [note for note in self.notes if note.plan_id not in shown]

    def replies_to(self, note: ReceivedNote) -> list[Reply]:
        return [reply for reply in self.replies if reply.note_id == note.id]

    def stuck_on(self, plan: StudentChecklist) -> list[Reply]:
        return [reply for reply in self.replies if reply.plan_id == plan.id and not reply.note_id]

    @property
    def stuck_on_ended_plans(self) -> list[Reply]:
        shown = {plan.id for plan in self.plans}
        return [reply for reply in self.replies if reply.plan_id not in shown and not reply.note_id]


def open_page(visitor: Visitor) -> OwnPage | None:
    """Load the visitor's page, and record that they have seen what is on it. None for a non-student."""
    course = visitor.course
    pilot = catch_up(course)
    if course.self_service:
        with transaction() as db:
            learner = learners.find_learner(db, course.id, visitor.person_id)
            if learner and not learner.is_waiting:
                self_service.take_plans(db, course, learner.enrolment_id)
    with snapshot() as db:
        if (learner := learners.find_learner(db, course.id, visitor.person_id)) is None:
            return None
        page = OwnPage(
            version=learners.page_version(db, course, learner),
            opted_out=learner.opted_out,
            pilot=pilot,
            is_waiting=learner.is_waiting,
            plans=_load_checklists(db, course, learner.enrolment_id),
            notes=[
                ReceivedNote(row.id, row.plan_id, row.subject, row.text, row.teacher, row.created_at)
                for row in sent_notes.list_notes(db, course.id, learner.person_id)
            ],
            replies=load_replies_from(db, course, learner.enrolment_id),
        )
    with transaction() as db:
        own_plans.mark_seen(db, [plan.id for plan in page.plans])
        sent_notes.mark_seen(db, [note.id for note in page.notes])
    return page


def current_version(visitor: Visitor) -> str:
    with snapshot() as db:
        learner = learners.find_learner(db, visitor.course.id, visitor.person_id)
        return learners.page_version(db, visitor.course, learner)


def _load_checklists(db: Connection, course: Course, enrolment_id: int) -> list[StudentChecklist]:
    rows = own_plans.list_shown(db, course, enrolment_id)
    return [
        as_checklist(plan, row.closed_at, has_progress=row.progress is not None)
        for row, plan in zip(rows, name_plans(db, course, rows), strict=True)
    ]
