"""Storing suggested concepts and material. They never outrank anyone, or change what a student has."""

from sqlalchemy import Connection

from services.core.changes import CourseChange, Effect
from services.core.concept_map import MapEntry, Origin, Subject, Suggestions
from services.core.records import Course
from services.flows.content.map_building import rebuild_map
from services.store import courses, sources
from services.store.content import concepts, map_entries, questions
from services.store.students import plans, replanning


def open_questions(db: Connection, course: Course) -> set[str]:
    """List the questions whose concepts may be suggested, or suggested again."""
    by_hand = map_entries.load_values(db, course.id, Origin.HAND, Subject.QUESTION_CONCEPTS)
    suggested = map_entries.load_values(db, course.id, Origin.SUGGESTION, Subject.QUESTION_CONCEPTS)
    deleted = {key for key, successor in concepts.load_successors(db, course.id).items() if not successor}
    rejected = {key for key, own in by_hand.items() if not own}
    rejected |= {key for key, own in suggested.items() if deleted.issuperset(own)}
    given = plans.concepts_in_assigned_plans(db, [course.id])
    return {
        row.key
        for row in questions.list_questions(db, course.id)
        if row.concepts_from in (None, Origin.SUGGESTION)
        and not row.same_as
        and row.key not in rejected
        and given.isdisjoint(row.concepts)
    }


def save_suggestions(db: Connection, course: Course, suggestions: Suggestions) -> None:
    """Replace the suggestions for those of the named questions that are open, and redo the plans."""
    sources.lock_source(db, course.source_id)
    course = courses.course_by_id(db, course.id)  # it may have been linked meanwhile
    runs = [run.id for run in courses.courses_of_curriculum(db, course.curriculum_id)]
    allowed, given = open_questions(db, course), plans.concepts_in_assigned_plans(db, runs)
    mapping = [
        MapEntry(Subject.QUESTION_CONCEPTS, key, sorted(set(own)))
        for key, own in suggestions.concepts_of.items()
        if key in allowed
    ]
    named = map_entries.load_values(db, course.id, Origin.SUGGESTION, Subject.CONCEPT_NAME)
    entries = [each for each in mapping if each.value]
    entries += [
        entry
        for key, name in suggestions.names.items()
        if named.get(key) != name and not (key in given and key in named)
        for entry in (MapEntry(Subject.CONCEPT, key), MapEntry(Subject.CONCEPT_NAME, key, name))
    ]
    with_material = {each.key for each in concepts.list_concepts(db, course.id) if each.url}
    entries += [
        MapEntry(Subject.CONCEPT_URL, key, url or None)
        for key, url in suggestions.material.items()
        if key not in given & with_material
    ]
    map_entries.remove_entries(db, [course.id], Origin.SUGGESTION, [it for it in mapping if not it.value])
    map_entries.add_entries(db, course.id, Origin.SUGGESTION, entries)
    _drop_unused(db, course.id)
    # Only the runs that were added later follow these suggestions, so that no two keep answering each other.
    unmoved = {CourseChange(run_id, Effect.WORDING) for run_id in runs if run_id <= course.id}
    replanning.record_changes(db, rebuild_map(db, course).changes - unmoved)


def _drop_unused(db: Connection, course_id: int) -> None:
    """Forget the suggested concepts that no suggestion gives a question any more."""
    mapping = map_entries.load_values(db, course_id, Origin.SUGGESTION, Subject.QUESTION_CONCEPTS)
    listed = map_entries.load_values(db, course_id, Origin.SUGGESTION, Subject.CONCEPT)
    unused = [
        MapEntry(subject, key)
        for key in listed.keys() - set().union(*mapping.values())
        for subject in (Subject.CONCEPT, Subject.CONCEPT_NAME)
    ]
    map_entries.remove_entries(db, [course_id], Origin.SUGGESTION, unused)
