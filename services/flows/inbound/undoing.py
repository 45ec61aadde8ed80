"""Undoing an import. What it said is deleted, and all that it spoke of is derived from what survives."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.errors import NotFoundError
from services.core.imports import ImportChanges, StoredImport
from services.core.language import _
from services.core.records import REWRITE, Course
from services.flows.cohorts.weekly_schedule import redo_review
from services.flows.content.syllabus_edits import withdraw_import
from services.flows.inbound import comparing, course_details, fact_changes
from services.flows.inbound.comparing import ComparedCourse
from services.flows.inbound.fact_changes import TouchedFacts
from services.flows.inbound.marking import settle_marks
from services.flows.students.endangered_plans import count_endangered, load_footings
from services.flows.transaction import rehearsal, transaction
from services.store import courses, sources, stated_details
from services.store.content import assessments, placements
from services.store.content.question_checks import queue_check
from services.store.database import snapshot
from services.store.inbound import facts, imported_facts, imported_rows, imports, marks
from services.store.people import enrolments, erasures, identities, memberships, splitting
from services.store.stated_details import DetailSubject, StatedDetail
from services.store.students import replanning


def list_imports(course: Course) -> list[StoredImport]:
    with snapshot() as db:
        return imports.list_imports(db, course.id)


def undo_import(course: Course, import_id: int, *, dry_run: bool = False) -> ImportChanges:
    """Leave the course as if this import had never come, and return what that changed."""
    with rehearsal() if dry_run else transaction() as db:
        imports.lock_imports(db, course.source_id, course.key)
        undone = get_import(imports.list_imports(db, course.id), import_id)
        footings = load_footings(db, course.id)
        changes = _undo(db, course, undone)
        changes.endangered_plans = count_endangered(footings, load_footings(db, course.id))
        return changes


def get_import(listed: Sequence[StoredImport], import_id: int) -> StoredImport:
    for each in listed:
        if each.id == import_id:
            return each
    raise NotFoundError(_("This course has no import %(id)s. It may have been undone already.", id=import_id))


def undo_unfinished(source_id: int, course_key: str) -> None:
    """Remove what a long import left behind when it failed, or when its process died."""
    with transaction() as db:
        course = courses.find_course(db, source_id, course_key)
        if course and imports.has_unfinished(db, course.id):
            imports.lock_imports(db, source_id, course_key)  # which waits for one that is still running
            for each in imports.list_imports(db, course.id):
                if not each.finished:
                    _undo(db, course, each)


def _undo(db: Connection, course: Course, undone: StoredImport) -> ImportChanges:
    erasures.lock_for_import(db, course.source_id)
    sources.lock_source(db, course.source_id)
    before, changes = comparing.load_state(db, course.id), ImportChanges()
    course = before.course
    said: dict[DetailSubject, list[StatedDetail]] = defaultdict(list)
    for each in stated_details.load_of_import(db, undone.id):
        said[each.subject].append(each)
    members = {each.enrolment_id for each in said["member"] if each.enrolment_id}
    imports.forget_details(db, undone.id)

    _withdraw_facts(db, before, undone, changes)
    _withdraw_aliases(db, course, said["alias"])
    _withdraw_members(db, course, members)
    effects = _withdraw_contents(db, course, undone.id, said)
    imports.delete_import(db, undone.id)

    remarked = settle_marks(db, marks.with_grades(db, course.id))
    replanning.record_changes(db, effects)
    replanning.replan_students(db, remarked, REWRITE)
    after = comparing.load_state(db, course.id)
    comparing.compare_states(changes, before, after)
    if (members or said["assessment"] or said["course"]) and not changes.changes_nothing:
        redo_review(db, after.course)
    if members:  # those who have gone no longer count in the class's figures
        queue_check(db, course.id, at_once=True)
        replanning.queue_class_check(db, course.id)
    return changes


def _withdraw_facts(
    db: Connection, before: ComparedCourse, undone: StoredImport, changes: ImportChanges
) -> None:
    course = before.course
    touched = TouchedFacts(unanswered=imported_rows.list_questions(db, undone.id))
    students_of = imported_rows.delete_rows(db, undone.id)
    answering = students_of.get("answers", set())
    graded = answering & marks.with_grades(db, course.id) if undone.assessment else set()
    quizzes = [undone.assessment or ""]
    marks_before = marks.counted_marks(db, graded, quizzes)
    for kind, students in students_of.items():
        for withdrawn in imported_facts.derive_facts(db, course, kind, students):
            touched.add(withdrawn)
            if not (graded and kind == "answers"):  # those are counted as marks
                comparing.count_facts(changes, before, withdrawn)
    fact_changes.follow_facts(db, course, touched, settle=touched.students if touched.has_grades else ())
    comparing.count_marks(changes, before, marks_before, marks.counted_marks(db, graded, quizzes))


def _withdraw_aliases(db: Connection, course: Course, given: Sequence[StatedDetail]) -> None:
    owners = identities.find_people(db, course.source_id, {each.key for each in given})
    former_holders = {each.detail: owners.get(each.key) for each in given}
    fact_changes.follow_regrouping(db, splitting.follow_files(db, course.source_id, former_holders))


def _withdraw_members(db: Connection, course: Course, enrolment_ids: set[int]) -> None:
    identities.derive_names(db, enrolment_ids)
    changed = memberships.derive_memberships(db, enrolment_ids)
    memberships.delete_unmentioned(db, enrolment_ids)
    staying = enrolments.group_by_course(db, changed).get(course.id, [])
    replanning.replan_students(db, facts.with_answers(db, staying), REWRITE)


def _withdraw_contents(
    db: Connection, course: Course, import_id: int, said: dict[DetailSubject, list[StatedDetail]]
) -> set[CourseChange]:
    effects = placements.follow_files(db, course.id, {each.key for each in said["placement"]})
    effects |= assessments.delete_unmentioned(db, course.id, {each.key for each in said["assessment"]})
    effects |= assessments.derive_assessments(db, course.id)
    effects |= withdraw_import(db, course, import_id)
    if said["course"]:
        effects |= course_details.withdraw_details(db, course, {it.detail: it.value for it in said["course"]})
    return effects
