"""Storing concepts, links and the question map, and working out whose plans that changes."""

from collections.abc import Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection

from services.core.changes import CourseChange, Effect, changes_to, changes_to_everyone
from services.core.records import Course
from services.core.uploads import Named, Upload
from services.store.content import concepts, links, outcomes, placements, questions, syllabus
from services.store.students import models

QuestionMap = Mapping[str, tuple[str, ...]]


def save_syllabus(db: Connection, course: Course, upload: Upload) -> set[CourseChange]:
    mentioned = [concept for pair, kind in upload.links.items() if kind != "none" for concept in pair]
    mentioned += [concept for _, concept in upload.question_map if concept]
    concepts.save_concepts(db, course.curriculum_id, [*map(Named, mentioned), *upload.concepts])
    now = datetime.now(UTC)
    changes = links.save_links(db, course.curriculum_id, upload.links)
    changes |= outcomes.save_outcomes(db, course.source_id, ((now, each) for each in upload.outcomes))
    if upload.questions or upload.question_map:
        before = syllabus.load_question_map(db, course.id)
        changes |= questions.save_questions(
            db, course, upload.questions, upload.question_map, in_bank=upload.from_question_bank
        )
        changes |= _effects_on_concepts(db, course, before, syllabus.load_question_map(db, course.id))
    questions.save_texts(db, ((course.id, *each, None) for each in upload.question_texts.items()))
    if upload.assessments_of:
        changes |= placements.place_as_listed(db, course.id, upload.assessments_of)
    return changes


def _effects_on_concepts(
    db: Connection, course: Course, before: QuestionMap, after: QuestionMap
) -> set[CourseChange]:
    """Work out what a new map does to students who have not answered the questions that it changes."""
    if bool(before) != bool(after):  # quizzes stand in for concepts only while there is no map
        return changes_to_everyone([course.id])
    changed = [concepts for _, concepts in before.items() ^ after.items()]
    changes = changes_to(course.id, Effect.PRACTICE, (concept for each in changed for concept in each))
    # A question relates the concepts that it has.
    related = (concept for each in changed if len(each) > 1 for concept in each)
    changes |= changes_to(course.id, Effect.MASTERY, related)
    # A concept with no question is a heading, which relates the concepts that are linked to it.
    if headings := set().union(*before.values()) ^ set().union(*after.values()):
        if _has_inferred_links(db, course):
            return changes_to_everyone([course.id])
        changes |= links.changes_around(db, course.curriculum_id, headings, course.id)
    return changes


def _has_inferred_links(db: Connection, course: Course) -> bool:
    """Say whether the links are a trained model's, which only a worker can read."""
    return bool(models.model_in_use(db, course.curriculum_id)) and not links.list_links(
        db, course.curriculum_id
    )
