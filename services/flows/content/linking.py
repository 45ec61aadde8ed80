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


def move_course(
    db: Connection, course: Course, curriculum_key: str | None, *, wins_tie: bool = False
) -> set[CourseChange]:
    """Move a course to the curriculum with this key or, with none, to one of its own.

    Where it and its new runs disagree, the run that starts last stands.
    """
    left = list_linked_runs(db, course)
    if curriculum_key is None and not left:
        curricula.update_curriculum(db, course.curriculum_id, key=None)
        return set()
    curriculum_id = curricula.find_or_add(db, course, curriculum_key)
    if curriculum_id == course.curriculum_id:
        return set()
    joined = courses.courses_of_curriculum(db, curriculum_id)
    before = {run.id: load_shared(db, run.id) for run in (*left, *joined)}
    if left:
        _keep_what_each_uses(db, course, left)
    if joined:
        _settle_precedence(db, course, joined, wins_tie=wins_tie)
    courses.update_course(db, course.id, curriculum_id=curriculum_id)
    changes = rebuild_map(db, courses.course_by_id(db, course.id)).changes | changes_to_everyone([course.id])
    if left:
        changes |= rebuild_map(db, left[0]).changes
    else:
        links.replace_links(db, course.curriculum_id, {})
    for run_id, shared in before.items():
        event = MapChange("linked" if any(run.id == run_id for run in joined) else "unlinked")
        map_notices.add_notice(db, run_id, course.id, [event, *list_changes(shared, load_shared(db, run_id))])
    return changes


def _settle_precedence(db: Connection, course: Course, joined: Sequence[Course], *, wins_tie: bool) -> None:
    own, theirs = course.starts_on or date.min, max(run.starts_on or date.min for run in joined)
    others = [run.id for run in joined]
    if own > theirs or (own == theirs and wins_tie):
        map_entries.give_way(db, others, to=[course.id])
    else:
        map_entries.give_way(db, [course.id], to=others)


def _keep_what_each_uses(db: Connection, leaving: Course, staying: Sequence[Course]) -> None:
    """Copy the names that only the other side gave to concepts in use, so that none is left as a bare id."""
    names = load_map(db, leaving.curriculum_id).names
    for side in ([leaving.id], [run.id for run in staying]):
        said = map_entries.load_entries(db, side)
        named = {entry.key for entry in said if entry.subject is Subject.CONCEPT_NAME}
        for run_id in side:
            own = [entry for entry in said if entry.course_id == run_id]
            used = {entry.key for entry in own if entry.subject is Subject.CONCEPT}
            used.update(key for it in own if it.subject is Subject.QUESTION_CONCEPTS for key in it.value)
            copies = [MapEntry(Subject.CONCEPT_NAME, key, names[key]) for key in used & names.keys() - named]
            map_entries.add_entries(db, run_id, Origin.LINKED, copies)
