"""Gathering what a course's suggestions are made from, and which of its questions must stay as they are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection

from services.core.concept_map import SUGGESTED_PREFIX, Origin, is_quiz, stand_ins
from services.core.course_texts import CourseTexts, Exposure, QuestionText, Topic
from services.core.reach import CourseContents, Terms
from services.core.records import Course, natural_order
from services.flows.content.linked_runs import list_linked_runs
from services.flows.content.suggestions import open_questions
from services.store.content import concepts, contents, questions, suggestion_inputs
from services.store.inbound import snapshots
from services.store.students import plans


def load_course_texts(db: Connection, course: Course) -> CourseTexts:
    runs = [course, *list_linked_runs(db, course)]
    held = _held_concepts(db, course, [run.id for run in runs])
    own = _load_questions(db, course, held)
    examples = [each for run in runs[1:] for each in _examples_from(db, run, course, held)]
    described = {
        each.key: (each, Topic(each.key, each.name or each.key, each.description or ""))
        for run in reversed(runs)
        for each in concepts.list_concepts(db, run.id)
    }
    settled_keys = {key for each in (*own, *examples) if each.is_settled for key in each.concepts}
    outline = snapshots.load_outline(db, course.id)
    return CourseTexts(
        questions=tuple(own),
        examples=tuple(examples),
        listed=tuple(
            topic
            for key, (_, topic) in described.items()
            if not (key.startswith(SUGGESTED_PREFIX) or is_quiz(key))
        ),
        settled=tuple(
            topic
            for key, (concept, topic) in described.items()
            if key.startswith(SUGGESTED_PREFIX) and (key in settled_keys or not concept.suggested)
        ),
        pages=tuple(
            Topic(page.url, page.name, page.text)
            for page in (outline.pages if outline else ())
            if page.is_for_all
        ),
        key_seed=course.key,
        spent_keys=frozenset({*described, *held, *concepts.load_successors(db, course.id)}),
    )


def _held_concepts(db: Connection, course: Course, run_ids: Sequence[int]) -> set[str]:
    """Find the concepts whose questions must stay. A quiz that stands in is let go with its last plan."""
    once_assigned = {key for key in suggestion_inputs.concepts_ever_assigned(db, run_ids) if not is_quiz(key)}
    assigned = plans.concepts_in_assigned_plans(db, [course.id])
    worked_on = {
        key
        for run_id in run_ids
        for key in suggestion_inputs.concepts_worked_on(db, run_id)
        if run_id == course.id or not is_quiz(key)
    }
    return {
        key
        for key in once_assigned | assigned | worked_on
        if key.startswith(SUGGESTED_PREFIX) or is_quiz(key)
    }


def _load_questions(db: Connection, course: Course, held: set[str]) -> list[QuestionText]:
    """Load a course's questions, each under one of its quizzes, in the order of their ids."""
    known, quiz_names = contents.load_contents(db, course.id), questions.quiz_names(db, course.id)
    rows = [row for row in questions.list_questions(db, course.id) if not row.same_as]
    sizes = Counter(quiz for row in rows for quiz in row.assessments)
    exposures = {quiz: _exposure_of(quiz, known) for quiz in sizes}
    lms_lists_quizzes = snapshots.load_outline(db, course.id) is not None
    open_keys, loaded = open_questions(db, course), []
    for row in rows:
        quiz = min(row.assessments, key=lambda each: (-exposures[each], sizes[each]), default="")
        if row.key in known.visited_by_class.questions:
            exposure = Exposure.SHOWN
        else:
            exposure = exposures.get(quiz, Exposure.HIDDEN if lms_lists_quizzes else Exposure.UNKNOWN)
        is_settled = row.key not in open_keys or not held.isdisjoint(
            row.concepts or stand_ins(row.assessments)
        )
        if row.text or (row.concepts and not is_settled):  # a suggestion goes when its text does
            name = quiz_names.get(quiz, "")
            loaded.append(
                QuestionText(row.key, row.text or "", quiz, name, exposure, tuple(row.concepts), is_settled)
            )
    return sorted(loaded, key=lambda each: (natural_order(each.quiz), natural_order(each.key)))


def _exposure_of(quiz: str, known: CourseContents) -> Exposure:
    terms = known.terms.get(quiz, Terms())
    if quiz in known.visited_by_class.assessments:
        return Exposure.SHOWN
    if terms.visible is False or (terms.opens_at and terms.opens_at > datetime.now(UTC)):
        return Exposure.HIDDEN
    if not terms.is_published:
        return Exposure.UNKNOWN
    return Exposure.SHOWN if terms.attempts is None else Exposure.OPEN


def _examples_from(db: Connection, run: Course, course: Course, held: set[str]) -> Iterator[QuestionText]:
    """List a linked run's questions that have concepts, less the open suggestions of a later run."""
    for row in sorted(questions.list_questions(db, run.id), key=lambda row: natural_order(row.key)):
        stands = (
            run.id < course.id or row.concepts_from != Origin.SUGGESTION or not held.isdisjoint(row.concepts)
        )
        if row.text and row.concepts and stands and not any(map(is_quiz, row.concepts)):
            quiz = f"{run.id}/{min(row.assessments, default='')}"
            yield QuestionText(
                f"{run.id}/{row.key}", row.text, quiz, "", Exposure.HIDDEN, tuple(row.concepts), True
            )
