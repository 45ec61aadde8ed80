"""Storing an upload in a course, all of it or none, and showing beforehand what that would change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain

from sqlalchemy import Connection

from services.core.imports import ImportChanges, ImportOrigin
from services.core.language import _
from services.core.records import REWRITE, Course
from services.core.uploads import ActivityRow, AnswerRow, Omission, ScoreRow, Upload, is_local
from services.flows.content.assessment_edits import save_assessments
from services.flows.content.reported_contents import merge_versions
from services.flows.content.syllabus_edits import save_syllabus
from services.flows.inbound import comparing, course_details, fact_changes, undoing
from services.flows.inbound.comparing import ComparedCourse
from services.flows.inbound.fact_changes import TouchedFacts
from services.flows.inbound.marking import settle_marks
from services.flows.inbound.shifted_times import correct_shifted_times
from services.flows.students.endangered_plans import count_endangered, load_footings
from services.flows.transaction import rehearsal, transaction
from services.store import courses, sources
from services.store.content import placements
from services.store.inbound import imported_facts, imported_rows, imports, marks, snapshots
from services.store.people import erasures, rosters
from services.store.stated_details import HAND, Speaker
from services.store.students import replanning

# With more facts than this, an import's students are committed first, so that no live event waits on them.
LONG_IMPORT_ROWS = 10_000


@dataclass(frozen=True)
class AppliedUpload:
    """What an import did or, with no `id`, what it would do."""

    id: int | None
    changes: ImportChanges
    left_out: list[Omission]
    assumes_utc: bool  # its times have no zone, and the course has none yet


@dataclass(frozen=True)
class _Begun:
    """An import whose people and set-up are stored, and whose facts are not yet."""

    id: int
    before: ComparedCourse
    after: ComparedCourse
    enrolment_of: Mapping[str, int]  # the erased have none


def apply_upload(
    source_id: int, course_key: str, upload: Upload, origin: ImportOrigin | None = None
) -> AppliedUpload | None:
    """Import an upload, and create its course if that is new. None if its preview was confirmed before."""
    origin = origin or ImportOrigin()
    undoing.undo_unfinished(source_id, course_key)
    try:
        with transaction() as db:
            _lock(db, source_id, course_key)
            if origin.upload_key and imports.is_imported(db, origin.upload_key):
                return None
            if _is_long(upload):
                with transaction() as first:
                    begun = _begin(first, source_id, course_key, upload, origin)
            else:
                begun = _begin(db, source_id, course_key, upload, origin)
            changes = _save_facts(db, begun, upload)
            imports.finish_import(db, begun.id, origin.upload_key)
            return _describe(begun.id, begun, upload, changes)
    except BaseException:
        undoing.undo_unfinished(source_id, course_key)
        raise


def preview_upload(source_id: int, course_key: str, upload: Upload) -> AppliedUpload:
    """Say what importing an upload would change, by doing it and rolling it back."""
    with rehearsal() as db:
        _lock(db, source_id, course_key)
        # New facts are the students' own doing, so only a file of set-up is said to endanger their plans.
        course = None if _count_facts(upload) else courses.find_course(db, source_id, course_key)
        footings = load_footings(db, course.id) if course else {}
        begun = _begin(db, source_id, course_key, upload, ImportOrigin())
        changes = _compare_facts(db, begun, upload) if _is_long(upload) else _save_facts(db, begun, upload)
        if course:
            changes.endangered_plans = count_endangered(footings, load_footings(db, course.id))
        return _describe(None, begun, upload, changes)


def save_edit(course: Course, edit: Upload) -> None:
    """Store what a teacher has set by hand. No file overrules it."""
    with transaction() as db:
        _lock(db, course.source_id, course.key)
        sources.lock_source(db, course.source_id)
        course = courses.course_by_id(db, course.id)
        _save_roster(db, course, edit, HAND)
        _save_contents(db, course, edit, HAND)


def _lock(db: Connection, source_id: int, course_key: str) -> None:
    imports.lock_imports(db, source_id, course_key)
    erasures.lock_for_import(db, source_id)


def _count_facts(upload: Upload) -> int:
    return len(upload.answers) + len(upload.activity) + len(upload.scores)


def _is_long(upload: Upload) -> bool:
    return _count_facts(upload) > LONG_IMPORT_ROWS and not upload.from_grades_report


def _begin(db: Connection, source_id: int, course_key: str, upload: Upload, origin: ImportOrigin) -> _Begun:
    has_setup = upload.roster or upload.assessments or upload.questions or not _count_facts(upload)
    # Facts alone need no lock. A Grades report corrects events, so it must not miss those being interpreted.
    if has_setup or upload.from_grades_report:
        sources.lock_source(db, source_id)
    course = courses.ensure_course(db, source_id, course_key)
    before, import_id = comparing.load_state(db, course.id), imports.add_import(db, course.id, upload, origin)
    speaker = Speaker("teacher's file" if upload.by_teacher else "operator's file", import_id)
    # People first, then assessments, questions and courses: the interpreter locks them in that order too.
    _save_roster(db, course, upload, speaker)
    enrolment_of = rosters.enrol_students(db, course, _facts(upload), speaker)
    _save_contents(db, course, upload, speaker)
    return _Begun(import_id, before, comparing.load_state(db, course.id), enrolment_of)


def _facts(upload: Upload) -> Iterator[AnswerRow | ActivityRow | ScoreRow]:
    return chain(upload.answers, upload.activity, upload.scores)


def _save_roster(db: Connection, course: Course, upload: Upload, speaker: Speaker) -> None:
    if upload.roster:
        is_class_list = bool(upload.roster_columns) or not _count_facts(upload)  # a log only gives names
        saved = rosters.store_roster(
            db, course, upload.roster, upload.roster_columns, speaker, is_class_list=is_class_list
        )
        fact_changes.follow_regrouping(db, saved.regrouped)
        replanning.replan_students(db, saved.changed, REWRITE)


def _save_contents(db: Connection, course: Course, upload: Upload, speaker: Speaker) -> None:
    changes = save_assessments(db, course, upload, speaker) | save_syllabus(
        db, course, upload, speaker.import_id
    )
    changes |= placements.place_from_file(db, course.id, upload.assessments_of, speaker)
    remarked: set[int] = set()
    if upload.questions or upload.question_map:
        remapped, remarked = merge_versions(db, course.id)
        changes |= remapped
        # An edited question's name can show that a grade and an event are one answer.
        remarked |= settle_marks(db, marks.with_grades(db, course.id))
    if upload.course:
        changes |= course_details.save_course(db, course, upload.course, speaker)
    replanning.record_changes(db, changes)
    replanning.replan_students(db, remarked, REWRITE)


def _save_facts(db: Connection, begun: _Begun, upload: Upload) -> ImportChanges:
    course, changes, touched = begun.after.course, ImportChanges(), TouchedFacts()
    graded = set(begun.enrolment_of.values()) if upload.from_grades_report else set()
    quizzes = {row.quiz for row in upload.answers if row.quiz} if graded else set()
    marks_before = marks.counted_marks(db, graded, quizzes)
    for batch in fact_changes.rows_by_student(upload, begun.id, begun.enrolment_of):
        for corrected in correct_shifted_times(db, course, batch):
            touched.add(corrected)
        imported_rows.save_rows(db, batch, course.timezone)
        facts = imported_facts.compare_with_import(db, course, batch)
        imported_facts.save_changes(db, course, facts)
        touched.add(facts)
        if facts.kind != "activity" and snapshots.drop_outranked(db, facts.enrolment_ids):
            dropped = imported_facts.compare_with_import(db, course, batch).after
            changes.add(facts.kind, "overruled", len(dropped))
            facts = replace(facts, after={key: it for key, it in facts.after.items() if key not in dropped})
        if not (graded and facts.kind == "answers"):  # those are counted as marks
            comparing.count_facts(changes, begun.after, facts)
    if touched.has_grades:
        sources.lock_source(db, course.source_id)
    if touched.students:
        fact_changes.follow_facts(db, course, touched, settle=touched.students if touched.has_grades else ())
    comparing.count_marks(changes, begun.after, marks_before, marks.counted_marks(db, graded, quizzes))
    _compare_setup(db, begun, changes, with_answers=bool(touched.answering))
    return changes


def _compare_facts(db: Connection, begun: _Begun, upload: Upload) -> ImportChanges:
    """Count what a long upload would change without writing its facts, and hold no lock while doing so."""
    course, changes = begun.after.course, ImportChanges()
    answered = TouchedFacts(last_answered={(row.quiz, row.question): row.time for row in upload.answers})
    fact_changes.note_questions(db, course, answered)
    _compare_setup(db, begun, changes, with_answers=bool(upload.answers))
    db.rollback()
    for batch in fact_changes.rows_by_student(upload, begun.id, begun.enrolment_of):
        comparing.count_facts(changes, begun.after, imported_facts.compare_with_import(db, course, batch))
    return changes


def _compare_setup(db: Connection, begun: _Begun, changes: ImportChanges, *, with_answers: bool) -> None:
    """Count the changes to all but the facts. Answers may have added questions since the import began."""
    after = comparing.with_questions(db, begun.after) if with_answers else begun.after
    comparing.compare_states(changes, begun.before, after)
    comparing.count_overruled(db, changes, after, begun.id)


def _describe(import_id: int | None, begun: _Begun, upload: Upload, changes: ImportChanges) -> AppliedUpload:
    left_out, facts = list(upload.left_out), (upload.answers, upload.activity, upload.scores)
    refused = sum(row.student not in begun.enrolment_of for row in _facts(upload))
    # The reason names no cause and no id, since an erasure is not every teacher's business.
    if refused:
        left_out.append(Omission(_("Nothing may be stored under their ids."), refused, ()))
    has_no_zone = any(is_local(rows[0].time) for rows in facts if rows)
    return AppliedUpload(import_id, changes, left_out, has_no_zone and begun.after.course.timezone == "UTC")
