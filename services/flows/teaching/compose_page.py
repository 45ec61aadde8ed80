"""The page on which a teacher checks a draft, and what they can save there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from services.core.deliveries import Wording
from services.core.errors import InputError, NotFoundError
from services.core.language import _, format_number
from services.core.merge_fields import MergeField
from services.core.note_kinds import NotePurpose
from services.core.records import Course, Visitor
from services.flows.learning.replies import Reply, load_replies_from
from services.flows.outbound import messages
from services.flows.teaching.drafts import MAX_NAMED, Draft, add_plans
from services.flows.teaching.note_wording import (
    MAX_SUBJECT,
    MAX_TEXT,
    NoteWriter,
    check_wording,
    name_addressee,
)
from services.flows.teaching.notes import load_plans
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store.database import snapshot
from services.store.pilot.waiting import IS_WAITING
from services.store.teaching import audiences, note_settings, sent_notes
from services.store.teaching.audiences import Addressee
from services.store.teaching.note_settings import NoteTemplate

MAX_TEMPLATES = 30


@dataclass(frozen=True)
class ListedAddressee:
    id: int
    label: str
    has_inbox: bool
    last_written_at: datetime | None
    is_waiting: bool  # in a pilot


@dataclass(frozen=True)
class NotePreview:
    student_id: int
    wording: Wording | None  # None: it cannot be written
    fault: str | None = None


@dataclass(frozen=True)
class ComposePage:
    draft: Draft
    listed: Sequence[ListedAddressee]  # ticked or not
    others: Sequence[ListedAddressee]  # some who could be added
    has_more_others: bool
    held_back: Sequence[ListedAddressee]  # the first of those whom the limit leaves out
    preview: NotePreview | None
    already_sent: int  # students who have got this draft
    answering: Sequence[Reply]
    templates: Sequence[NoteTemplate]
    days_between_notes: int
    inbox: str | None  # the name of the LMS whose inbox also gets the note
    fields: Sequence[MergeField] = tuple(MergeField)
    max_subject: int = MAX_SUBJECT
    max_text: int = MAX_TEXT


def load_compose_page(
    visitor: Visitor, draft: Draft, *, preview_for: int | None = None, search: str = ""
) -> ComposePage:
    course, ticked_ids = visitor.course, set(draft.recipients)
    with snapshot() as db:
        draft = _with_present_revisions(db, course, draft)
        listed = audiences.list_addressees(db, course, audiences.among([*ticked_ids, *draft.unticked]))
        held_back = audiences.list_addressees(db, course, audiences.among(draft.left_out.named))
        others = _find_others(db, course, draft, search)
        if draft.concept:  # whoever is added gets their own plan on it too
            draft = add_plans(db, draft, [student.id for student in others])
        ticked = [student for student in listed if student.id in ticked_ids]
        shown = next((each for each in listed if each.id == preview_for), ticked[0] if ticked else None)
        is_personal = draft.purpose is NotePurpose.PERSONAL and len(ticked) == 1
        replies = load_replies_from(db, course, ticked[0].id) if is_personal else []
        messenger = messages.channels(db, course).messenger
        names = Counter(student.name for student in (*listed, *others, *held_back))
        return ComposePage(
            draft=draft,
            listed=_label(listed, names),
            others=_label(others[:MAX_NAMED], names),
            has_more_others=len(others) > MAX_NAMED,
            held_back=_label(held_back, names),
            preview=_preview(db, visitor, draft, shown) if shown else None,
            already_sent=len(sent_notes.list_sent_with(db, course, draft.key)),
            answering=[reply for reply in replies if reply.is_waiting],
            templates=note_settings.list_templates(db, course.id),
            days_between_notes=note_settings.get_days_between_notes(db, course.id),
            inbox=vendor_of(messenger).name if messenger else None,
        )


def save_template(course: Course, name: str, draft: Draft) -> None:
    """Save a draft's wording for all the course's teachers. It never overwrites a colleague's."""
    if not name:
        raise InputError(_("Give the template a name."))
    check_wording(draft.subject, draft.text)
    with transaction() as db:
        saved = {each.name: each for each in note_settings.list_templates(db, course.id)}
        if name in saved and (saved[name].subject, saved[name].text) != (draft.subject, draft.text):
            raise InputError(_("A template has that name already. Delete it, or choose another name."))
        if name not in saved and len(saved) >= MAX_TEMPLATES:
            most = format_number(MAX_TEMPLATES)
            raise InputError(_("A course keeps up to %(most)s templates. Delete one first.", most=most))
        note_settings.add_template(db, course.id, name, draft.subject, draft.text)


def apply_template(course: Course, template_id: int, draft: Draft) -> Draft:
    with snapshot() as db:
        for template in note_settings.list_templates(db, course.id):
            if template.id == template_id:
                return replace(draft, subject=template.subject, text=template.text)
    raise NotFoundError(_("That template has been deleted."))


def delete_template(course: Course, template_id: int) -> None:
    with transaction() as db:
        note_settings.delete_template(db, course.id, template_id)


def _with_present_revisions(db: Connection, course: Course, draft: Draft) -> Draft:
    """Bring a draft's plans up to date, since the page that is drawn now previews them as they are now."""
    now = audiences.list_revisions(db, course, [plan.plan_id for plan in draft.plans.values()])
    plans = {
        each: plan._replace(revision=now.get(plan.plan_id, plan.revision))
        for each, plan in draft.plans.items()
    }
    return replace(draft, plans=plans)


def _find_others(db: Connection, course: Course, draft: Draft, search: str) -> list[Addressee]:
    """Find students to add. A draft of everyone's plans already lists all who have one."""
    if draft.for_many and draft.purpose is NotePurpose.PLAN:
        return []
    unlisted = ~audiences.among([*draft.recipients, *draft.unticked, *draft.left_out.named])
    if draft.for_many:
        unlisted &= ~IS_WAITING
    audience = unlisted & audiences.named_like(search) if search else unlisted
    return audiences.list_addressees(db, course, audience, MAX_NAMED + 1)


def _preview(db: Connection, visitor: Visitor, draft: Draft, student: Addressee) -> NotePreview:
    plan = None
    if student.id in draft.plans:
        plan = load_plans(db, visitor.course, [draft.plans[student.id]]).get(student.id)
        if plan is None:
            return NotePreview(student.id, None, _("Their plan has closed, so they will get no note."))
    try:
        return NotePreview(student.id, NoteWriter(db, visitor, draft, [student.id]).write(student, plan))
    except InputError as error:
        return NotePreview(student.id, None, str(error))


def _label(students: Sequence[Addressee], names: Counter[str | None]) -> list[ListedAddressee]:
    def label(student: Addressee) -> str:
        if student.name and names[student.name] > 1:
            return _("%(name)s (%(id)s)", name=student.name, id=student.shown_key)
        return name_addressee(student)

    return [
        ListedAddressee(each.id, label(each), each.confirmed, each.last_written_at, each.is_waiting)
        for each in students
    ]
