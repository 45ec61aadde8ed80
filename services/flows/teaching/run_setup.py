"""Linking a course with another run of it, and unlinking it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.errors import InputError, NotFoundError
from services.core.language import _
from services.core.map_changes import MapChange
from services.core.records import Course, Visitor
from services.flows.cohorts import weekly_schedule
from services.flows.content import linking
from services.flows.content.linked_runs import list_changes, list_linked_runs, load_shared, run_title
from services.flows.transaction import transaction
from services.store import courses, sources
from services.store.students import replanning
from services.store.teaching import classroom


@dataclass(frozen=True)
class Runs:
    """Other courses' titles, by id."""

    linked: Mapping[int, str]
    linkable: Mapping[int, str]


@dataclass(frozen=True)
class AffectedRun:
    title: str
    is_this_course: bool
    changes: Sequence[MapChange]


def load_runs(db: Connection, visitor: Visitor) -> Runs:
    return Runs(
        linked={run.id: run_title(run) for run in list_linked_runs(db, visitor.course)},
        linkable={run.id: run_title(run) for run in _list_linkable(db, visitor, visitor.course)},
    )


def link_run(visitor: Visitor, other_id: int, *, confirmed: bool) -> list[AffectedRun]:
    """Link the course with another of the same teacher.

    If that would change a map or reach a third course, and is not confirmed, it only says whom it affects.
    """
    with transaction() as db:
        course = _lock(db, visitor.course)
        other = next((run for run in _list_linkable(db, visitor, course) if run.id == other_id), None)
        if other is None and any(run.id == other_id for run in list_linked_runs(db, course)):
            raise InputError(_("These runs are linked already."))
        if other is None:
            raise NotFoundError(_("You can link only a course that you also teach."))
        if not course.starts_on or not course.ends_on:
            raise InputError(_("Set this course's dates first."))
        runs = [course, other, *list_linked_runs(db, course), *list_linked_runs(db, other)]
        if not confirmed:
            affected = _try_out(db, runs, lambda: linking.link_runs(db, course, other))
            has_maps = all(load_shared(db, run.id).names for run in runs)
            if len(runs) > 2 or (has_maps and any(run.changes for run in affected)):
                return affected
        _follow(db, runs, linking.link_runs(db, course, other))
    return []


def unlink_run(course: Course, *, confirmed: bool) -> list[AffectedRun]:
    """Take the course out of its curriculum. Unless that is confirmed, it only says whom it affects."""
    with transaction() as db:
        course = _lock(db, course)
        if not (others := list_linked_runs(db, course)):
            raise InputError(_("This course is not linked with another run."))
        if not confirmed:
            return _try_out(db, [course, *others], lambda: linking.move_course(db, course, None))
        _follow(db, [course, *others], linking.move_course(db, course, None))
    return []


def _lock(db: Connection, course: Course) -> Course:
    sources.lock_source(db, course.source_id)
    return courses.course_by_id(db, course.id)


def _try_out(db: Connection, runs: Sequence[Course], change: Callable[[], object]) -> list[AffectedRun]:
    """Make a change, see what it does to each run, and take it back. The teacher's own run comes first."""
    before = {run.id: load_shared(db, run.id) for run in runs}
    with db.begin_nested() as trial:
        change()
        after = {run.id: load_shared(db, run.id) for run in runs}
        trial.rollback()
    return [
        AffectedRun(run_title(run), run is runs[0], list_changes(before[run.id], after[run.id]))
        for run in runs
    ]


def _follow(db: Connection, runs: Sequence[Course], changes: set[CourseChange]) -> None:
    """Redo the plans and the weekly reviews, which learn from the linked runs."""
    replanning.record_changes(db, changes)
    for run in runs:
        weekly_schedule.schedule_course(db, courses.course_by_id(db, run.id))


def _list_linkable(db: Connection, visitor: Visitor, course: Course) -> list[Course]:
    """List the teacher's courses in other curricula. An operator's link opens one course, so it gets none."""
    taught = classroom.list_courses_taught_by(db, visitor.person_id) if visitor.person_id else []
    return [other for other in taught if other.curriculum_id != course.curriculum_id]
