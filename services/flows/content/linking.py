"""Moving a course into a curriculum, or out of one. Its entries go with it."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import Connection

from services.core.changes import CourseChange, changes_to_everyone
from services.core.concept_map import MapEntry, Origin, Subject
from services.core.map_changes import MapChange
from services.core.records import Course
from services.flows.content.linked_runs import list_changes, list_linked_runs, load_shared
from services.flows.content.map_building import load_map, rebuild_map
from services.store import courses
from services.store.content import curricula, links, map_entries, map_notices


def move_course(db: Connection, course: Course, curriculum_key: str | None) -> set[CourseChange]:
    """Move a course to the curriculum with this key or, with none, to one of its own."""
    if curriculum_key is None and not list_linked_runs(db, course):
        curricula.update_curriculum(db, course.curriculum_id, key=None)
        return set()
    curriculum_id = curricula.find_or_add(db, course, curriculum_key)
    return _move(db, [course], curriculum_id, course) if curriculum_id != course.curriculum_id else set()


def link_runs(db: Connection, course: Course, other: Course) -> set[CourseChange]:
    """Make one curriculum of two courses and all their linked runs, on the word of the first's teacher.

    The curriculum with more runs is kept, with its models. If they have as many, that is the other's.
    """
    own, theirs = (courses.courses_of_curriculum(db, each.curriculum_id) for each in (course, other))
    moving, staying = (theirs, course) if len(own) > len(theirs) else (own, other)
    if not curricula.get_curriculum(db, staying.curriculum_id, lock=True).key:
        curricula.name_after(db, staying)
    return _move(db, moving, staying.curriculum_id, course, wins_tie=course.id)


def _move(
    db: Connection, moving: Sequence[Course], curriculum_id: int, cause: Course, wins_tie: int | None = None
) -> set[CourseChange]:
    """Move runs of one curriculum to another, and tell each run but `cause` what that does to it."""
    old_id = moving[0].curriculum_id
    left = [run for run in courses.courses_of_curriculum(db, old_id) if run not in moving]
    joined = courses.courses_of_curriculum(db, curriculum_id)
    before = {run.id: load_shared(db, run.id) for run in (*moving, *left, *joined) if run.id != cause.id}
    if left:
        _keep_what_each_uses(db, moving, left)
    if joined:
        _settle_precedence(db, moving, joined, wins_tie)
    for run in moving:
        courses.update_course(db, run.id, curriculum_id=curriculum_id)
    changes = changes_to_everyone(run.id for run in moving)
    changes |= rebuild_map(db, courses.course_by_id(db, moving[0].id)).changes
    if left:
        changes |= rebuild_map(db, left[0]).changes
        curricula.make_due_for_training(db, old_id)
    else:
        links.replace_links(db, old_id, {})
    for run_id, shared in before.items():
        event = MapChange("unlinked" if any(run.id == run_id for run in left) else "linked")
        map_notices.add_notice(db, run_id, cause.id, [event, *list_changes(shared, load_shared(db, run_id))])
    return changes


def _settle_precedence(
    db: Connection, moving: Sequence[Course], joined: Sequence[Course], wins_tie: int | None
) -> None:
    """Let the side with the run that starts last stand where the two disagree."""

    def lateness(side: Sequence[Course]) -> tuple[date, bool]:
        return max((run.starts_on or date.min, run.id == wins_tie) for run in side)

    earlier, later = (joined, moving) if lateness(moving) > lateness(joined) else (moving, joined)
    map_entries.give_way(db, [run.id for run in earlier], to=[run.id for run in later])


def _keep_what_each_uses(db: Connection, leaving: Sequence[Course], staying: Sequence[Course]) -> None:
    """Copy the names that only the other side gave to concepts in use, so that none is left as a bare id."""
    names = load_map(db, leaving[0].curriculum_id).names
    for side in ([run.id for run in leaving], [run.id for run in staying]):
        said = map_entries.load_entries(db, side)
        named = {entry.key for entry in said if entry.subject is Subject.CONCEPT_NAME}
        for run_id in side:
            own = [entry for entry in said if entry.course_id == run_id]
            used = {entry.key for entry in own if entry.subject is Subject.CONCEPT}
            used.update(key for it in own if it.subject is Subject.QUESTION_CONCEPTS for key in it.value)
            copies = [MapEntry(Subject.CONCEPT_NAME, key, names[key]) for key in used & names.keys() - named]
            map_entries.add_entries(db, run_id, Origin.LINKED, copies)
