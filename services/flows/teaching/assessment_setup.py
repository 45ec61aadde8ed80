"""A teacher's view of the course's assessments, and edits to them and to the questions that they hold."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from services.core.changes import CourseChange, Effect
from services.core.errors import FieldError, InputError, NotFoundError
from services.core.language import _
from services.core.reach import CourseContents
from services.core.readings import Assessment
from services.core.records import Course
from services.events.values import identifier
from services.flows.teaching.course_setup import apply_edit, review_again
from services.flows.teaching.paging import Paged, paginate
from services.flows.teaching.question_setup import choose_questions
from services.flows.transaction import transaction
from services.store import sources
from services.store.content import assessments, contents, placements
from services.store.content.syllabus import quiz_title
from services.store.database import snapshot
from services.store.students import replanning

Availability = Literal["open", "unreached", "empty", "hidden", "not_open_yet", "closed"]

_ID_IN_ADDRESS = re.compile(r"(?:/view\.php\?id=|/assignments/|/xblock/)([^/?&#]+)")


@dataclass(frozen=True)
class AssessmentRow:
    details: Assessment
    title: str
    questions: int
    availability: Availability


def load_assessments_page(course: Course, *, page: int) -> Paged[AssessmentRow]:
    """List the assessments, those that hold questions first."""
    rows = _load_rows(course)
    return paginate(sorted(rows, key=lambda row: (not row.questions, _natural_order(row.title))), page)


def get_assessment(course: Course, key: str) -> AssessmentRow:
    for row in _load_rows(course):
        if row.details.assessment == key:
            return row
    raise NotFoundError(_("This course has no such assessment."))


def add_assessment(course: Course, new: Assessment) -> str:
    """Add an assessment, and return its title. With no id, it takes the one that its events will carry."""
    in_address = _ID_IN_ADDRESS.search(new.url or "")
    key = identifier(new.assessment or (in_address[1] if in_address else new.url))
    field = "key" if new.assessment else "url"
    if not key:
        raise FieldError({field: _("Give its address, or its id in the LMS.")})
    with snapshot() as db:
        known = assessments.load_assessments(db, course.id).get(key)
    if known:
        name = quiz_title(key, known.name)
        fault = _("“%(name)s” already has the id %(id)s. Edit that one instead.", name=name, id=key)
        raise FieldError({field: fault})
    apply_edit(course, assessments=[new._replace(assessment=key)])
    return quiz_title(key, new.name)


def edit_assessment(course: Course, wanted: Assessment, details: Collection[str]) -> list[str]:
    """Store these details, and list those that changed. The LMS keeps its say on the others."""
    stored = get_assessment(course, wanted.assessment).details
    changed = {
        detail: getattr(wanted, detail)
        for detail in details
        if _as_shown(getattr(wanted, detail)) != _as_shown(getattr(stored, detail))
    }
    if changed:
        apply_edit(course, assessments=[Assessment(wanted.assessment, **changed, blanks=frozenset(changed))])
    if "due_at" in changed:
        review_again(course)
    return list(changed)


def remove_assessment(course: Course, key: str) -> None:
    with transaction() as db:
        sources.lock_source(db, course.source_id)
        if not assessments.delete_if_unused(db, course.id, key):
            raise InputError(
                _("It has questions or scores, so it cannot be removed. You can mark it hidden.")
            )
        replanning.record_changes(db, [CourseChange(course.id, Effect.ASSESSMENT, key)])


def move_questions(
    course: Course, quiz: str, *, keys: Collection[str] | None, search: str, add: bool
) -> tuple[int, str]:
    """Place questions in an assessment, or take them out. Return how many moved, and its title.

    With no keys, that is all that the search finds.
    """
    if not quiz:
        raise FieldError({"assessment": _("Choose an assessment.")})
    title = get_assessment(course, quiz).title
    with transaction() as db:
        sources.lock_source(db, course.source_id)
        chosen = choose_questions(db, course, keys, search)
        inside = [question.key for question in chosen if quiz in question.assessments]
        if add:
            placed = [placements.Placement(course.id, quiz, question.key) for question in chosen]
            changes = placements.place(db, placed, "teacher")
        elif inside:
            placed = [placements.Placement(course.id, quiz, key) for key in inside]
            changes = placements.take_out(db, placed, datetime.now(UTC))
        else:
            raise FieldError({"assessment": _("None of these questions is in “%(name)s”.", name=title)})
        replanning.record_changes(db, changes)
    return len(chosen) - len(inside) if add else len(inside), title


def _load_rows(course: Course) -> list[AssessmentRow]:
    with snapshot() as db:
        stored, known = assessments.load_assessments(db, course.id), contents.load_contents(db, course.id)
    sizes = Counter(key for homes in known.assessments_of.values() for key in homes)
    return [
        AssessmentRow(each, quiz_title(key, each.name), sizes[key], _availability(each, sizes[key], known))
        for key, each in stored.items()
    ]


def _availability(assessment: Assessment, questions: int, known: CourseContents) -> Availability:
    """Say whether plans can set it now for a student with attempts left, or else why not."""
    terms, now = assessment.terms, datetime.now(UTC)
    if terms.forbids(now, attempts_used=0):
        if terms.visible is False:
            return "hidden"
        return "not_open_yet" if terms.opens_at and now < terms.opens_at else "closed"
    if not questions:
        return "empty"
    is_reached = terms.is_published or assessment.assessment in known.visited_by_class.assessments
    return "open" if is_reached else "unreached"


def _as_shown(value: Any) -> Any:
    """Drop a time's seconds, which the form does not show."""
    return value.astimezone(UTC).replace(second=0, microsecond=0) if isinstance(value, datetime) else value


def _natural_order(title: str) -> str:
    """Make a key under which "Week 2" comes before "Week 10"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), title.casefold())
