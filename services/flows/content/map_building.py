"""Bringing the stored map into line with its entries, and working out whose plans that changes."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from services.core.changes import CourseChange, Effect, changes_to, changes_to_everyone
from services.core.concept_map import ConceptMap, MappedQuestion
from services.core.records import Course
from services.flows.content.map_resolution import resolve_map
from services.store import courses
from services.store.content import (
    concepts,
    curricula,
    links,
    map_entries,
    questions,
    suggestion_inputs,
    syllabus,
)
from services.store.students import models

QuestionMap = Mapping[str, tuple[str, ...]]
RETRAINING_SHARE = 0.1  # of a course's questions; a trained model has no weights for their new concepts


class RebuiltMap(NamedTuple):
    map: ConceptMap
    changes: set[CourseChange]


def load_map(db: Connection, curriculum_id: int) -> ConceptMap:
    runs = [run.id for run in courses.courses_of_curriculum(db, curriculum_id)]
    # Texts only serve to find a question in another run.
    texts = {run: questions.load_texts(db, run) if len(runs) > 1 else {} for run in runs}
    return resolve_map(map_entries.load_entries(db, runs), texts)


def rebuild_map(db: Connection, course: Course) -> RebuiltMap:
    """Follow a change to a course's entries, in its linked runs too. The caller holds the source's lock."""
    questions.apply_entries(db, course.id)
    resolved = load_map(db, course.curriculum_id)
    changes = links.replace_links(db, course.curriculum_id, resolved.links)
    for run_id, own in resolved.courses.items():
        concepts.replace_concepts(db, run_id, own.concepts)
        if concepts.replace_successors(db, run_id, resolved.successors, resolved.names):
            changes |= changes_to_everyone([run_id])
        stored = questions.load_mapped(db, run_id)
        remapped = {key: own.questions.get(key) for key, _ in stored.items() ^ own.questions.items()}
        if remapped or run_id == course.id:  # a new name can make one of its questions a later version
            changes |= _remap_questions(db, run_id, course.curriculum_id, remapped)
    changes |= suggestion_inputs.changes_to_wording(db, resolved.courses.keys())
    return RebuiltMap(resolved, changes)


def _remap_questions(
    db: Connection, course_id: int, curriculum_id: int, remapped: Mapping[str, MappedQuestion | None]
) -> set[CourseChange]:
    before = syllabus.load_question_map(db, course_id)
    questions.save_mapped(db, course_id, remapped)
    changes = questions.resolve_versions(db, [course_id])
    after = syllabus.load_question_map(db, course_id)
    if sum(after.get(key) != own for key, own in before.items()) > RETRAINING_SHARE * len(before):
        curricula.make_due_for_training(db, curriculum_id)
    return changes | _effects_on_concepts(db, course_id, curriculum_id, before, after)


def _effects_on_concepts(
    db: Connection, course_id: int, curriculum_id: int, before: QuestionMap, after: QuestionMap
) -> set[CourseChange]:
    """Work out what a new map does to students who have not answered the questions that it changes."""
    if bool(before) != bool(after):  # with no questions at all, no concept is a heading
        return changes_to_everyone([course_id])
    changed = [keys for _, keys in before.items() ^ after.items()]
    changes = changes_to(course_id, Effect.PRACTICE, (concept for each in changed for concept in each))
    # A question relates the concepts that it has.
    related = (concept for each in changed if len(each) > 1 for concept in each)
    changes |= changes_to(course_id, Effect.MASTERY, related)
    # A concept with no question is a heading, which relates the concepts that are linked to it.
    if headings := set().union(*before.values()) ^ set().union(*after.values()):
        if _has_inferred_links(db, curriculum_id):
            return changes_to_everyone([course_id])
        changes |= links.changes_around(db, curriculum_id, headings, course_id)
    return changes


def _has_inferred_links(db: Connection, curriculum_id: int) -> bool:
    """Say whether the links are a trained model's, which only a worker can read."""
    return bool(models.model_in_use(db, curriculum_id)) and not links.list_links(db, curriculum_id)
