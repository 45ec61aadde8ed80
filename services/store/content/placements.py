"""Which assessments each question is in, and on whose word."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, select, text

from services.core.changes import CourseChange, Effect, changes_to
from services.core.concept_map import QUIZ_PREFIX
from services.store import stated_details
from services.store.bulk import insert_rows
from services.store.content.questions import mapped_among, question_details
from services.store.stated_details import Speaker, StatedDetail
from services.store.tables.content import quiz_questions, removed_questions

Origin = Literal["answer", "file", "teacher", "lms"]


class Placement(NamedTuple):
    course_id: int
    quiz: str
    question: str


_COLUMNS = "course_id, quiz, question"
_ASKED = f"""
    unnest(CAST(:courses AS bigint[]), CAST(:quizzes AS text[]), CAST(:questions AS text[]))
    AS asked ({_COLUMNS})
"""
_AMONG_ASKED = f"({_COLUMNS}) IN (SELECT * FROM {_ASKED})"


def latest_times(answered: Iterable[tuple[tuple[int, str, str], datetime]]) -> dict[Placement, datetime]:
    """Find when each question was last answered in each assessment."""
    latest: dict[tuple[int, str, str], datetime] = {}
    for key, time in answered:
        if key not in latest or time > latest[key]:
            latest[key] = time
    return {Placement(*key): time for key, time in latest.items()}


def note_answered(db: Connection, last_answered: Mapping[Placement, datetime]) -> set[CourseChange]:
    """Place questions where they were answered, unless a teacher has taken them out since."""
    if not last_answered:
        return set()
    statement = f"""
        SELECT {_COLUMNS}, removed_at FROM {_ASKED} LEFT JOIN removed_questions USING ({_COLUMNS})
        WHERE (SELECT true FROM quiz_questions placed WHERE 'answer' = ANY(placed_by)
            AND (placed.course_id, placed.quiz, placed.question)
                = (asked.course_id, asked.quiz, asked.question)) IS NULL
    """
    unnoted = {
        Placement(*row[:3]): row.removed_at for row in db.execute(text(statement), _ask(last_answered))
    }
    new = [each for each, removed_at in unnoted.items() if not removed_at or last_answered[each] > removed_at]
    return place(db, new, "answer")


def place(db: Connection, placements: Collection[Placement], origin: Origin) -> set[CourseChange]:
    if not placements:
        return set()
    clauses = f"ON CONFLICT DO NOTHING RETURNING {_COLUMNS}"
    new = insert_rows(db, quiz_questions, _COLUMNS, placements, clauses)
    statement = f"""
        UPDATE quiz_questions SET placed_by = placed_by || CAST(:origin AS text)
        WHERE {_AMONG_ASKED} AND :origin <> ALL(placed_by)
    """
    db.execute(text(statement), {**_ask(placements), "origin": origin})
    return _effects(db, new)


def take_out(db: Connection, placements: Collection[Placement], now: datetime) -> set[CourseChange]:
    """Take questions out on a teacher's word, which stands against the answers given until now."""
    clauses = f"ON CONFLICT ({_COLUMNS}) DO UPDATE SET removed_at = excluded.removed_at"
    rows = ((*each, now) for each in placements)
    insert_rows(db, removed_questions, f"{_COLUMNS}, removed_at", rows, clauses)
    statement = f"DELETE FROM quiz_questions WHERE {_AMONG_ASKED} RETURNING {_COLUMNS}"
    return _effects(db, db.execute(text(statement), _ask(placements)).all())


def place_as_listed(
    db: Connection, course_id: int, listed: Mapping[str, Collection[str]], origin: Origin
) -> set[CourseChange]:
    """Give each question the assessments that are listed, in place of those from the same origin."""
    wanted = {Placement(course_id, quiz, question) for question, own in listed.items() for quiz in own}
    outdated = _placed_by(db, course_id, listed, origin) - wanted
    return place(db, wanted, origin) | _withdraw(db, outdated, origin)


def place_from_file(
    db: Connection, course_id: int, listed: Mapping[str, Collection[str]], speaker: Speaker
) -> set[CourseChange]:
    """Store the assessments that a file gives each question, in place of those from earlier files."""
    now = datetime.now(UTC)
    said = (
        StatedDetail(course_id, "placement", question, "assessments", sorted(own), speaker, now)
        for question, own in listed.items()
    )
    stated_details.save_details(db, said)
    return follow_files(db, course_id, listed)


def follow_files(db: Connection, course_id: int, questions: Collection[str]) -> set[CourseChange]:
    """Place these questions as the latest file does, except where a teacher has taken them out."""
    if not questions:
        return set()
    known = question_details(db, course_id, questions)  # a version that has joined its question is not
    latest = {it.key: it.value for it in stated_details.load_details(db, course_id, "placement", questions)}
    removed = load_removed(db, course_id)
    listed = {
        question: [quiz for quiz in latest.get(question, ()) if (quiz, question) not in removed]
        for question in known
    }
    return place_as_listed(db, course_id, listed, "file")


def load_removed(db: Connection, course_id: int) -> set[tuple[str, str]]:
    """Load each assessment and question that a teacher has taken apart."""
    rows = select(*removed_questions.c["quiz", "question"]).filter_by(course_id=course_id)
    return {(quiz, question) for quiz, question in db.execute(rows)}


def load_placed(db: Connection, course_id: int) -> list[tuple[str, str]]:
    """Load each assessment with each question that it holds."""
    rows = select(*quiz_questions.c["quiz", "question"]).filter_by(course_id=course_id)
    return sorted((quiz, question) for quiz, question in db.execute(rows))


def drop_unanswered(
    db: Connection, course_id: int, questions: Collection[str], answered: Collection[Placement]
) -> set[CourseChange]:
    """Take these questions out of any assessment that no answer names any more. `answered` are known to."""
    others = _placed_by(db, course_id, questions, "answer").difference(answered) if questions else set()
    if not others:
        return set()
    statement = f"""
        SELECT * FROM {_ASKED} EXCEPT SELECT {_COLUMNS} FROM answers
        JOIN enrolments ON id = enrolment_id WHERE course_id = :course AND NOT if_mapped
            AND (SELECT true FROM snapshots WHERE event_id = answers.event_id LIMIT 1) IS NULL
    """
    unanswered = db.execute(text(statement), {**_ask(others), "course": course_id})
    return _withdraw(db, [Placement(*row) for row in unanswered], "answer")


def _placed_by(db: Connection, course_id: int, questions: Collection[str], origin: Origin) -> set[Placement]:
    statement = f"""
        SELECT {_COLUMNS} FROM quiz_questions
        WHERE course_id = :course AND question = ANY(:questions) AND :origin = ANY(placed_by)
    """
    values = {"course": course_id, "questions": list(questions), "origin": origin}
    return {Placement(*row) for row in db.execute(text(statement), values)}


def _withdraw(db: Connection, placements: Collection[Placement], origin: Origin) -> set[CourseChange]:
    """Take back one origin's word. A question stays where another origin has placed it too."""
    if not placements:
        return set()
    values = {**_ask(placements), "origin": origin}
    statement = f"UPDATE quiz_questions SET placed_by = array_remove(placed_by, :origin) WHERE {_AMONG_ASKED}"
    db.execute(text(statement), values)
    statement = f"DELETE FROM quiz_questions WHERE {_AMONG_ASKED} AND placed_by = '{{}}' RETURNING {_COLUMNS}"
    return _effects(db, db.execute(text(statement), values).all())


def _effects(db: Connection, moved: Iterable[tuple[int, str, str]]) -> set[CourseChange]:
    """Work out what it changes that these questions have joined or left these assessments."""
    by_course: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for course_id, quiz, question in moved:
        by_course[course_id][question].add(quiz)
    changes = set()
    for course_id, quizzes_of in by_course.items():
        changes |= changes_to(course_id, Effect.QUESTION, quizzes_of)
        mapped = mapped_among(db, course_id, quizzes_of)
        if unmapped := {key: quizzes for key, quizzes in quizzes_of.items() if key not in mapped}:
            changes |= _effects_on_quiz_concepts(db, course_id, unmapped)
    return changes


def _effects_on_quiz_concepts(
    db: Connection, course_id: int, moved: Mapping[str, set[str]]
) -> set[CourseChange]:
    """Work out what else changes for questions with no concept, whose quizzes stand in for one."""
    values = {"course": course_id, "questions": list(moved)}
    statement = """
        SELECT question, array_agg(quiz) FROM quiz_questions
        WHERE course_id = :course AND question = ANY(:questions) GROUP BY question
    """
    homes: dict[str, list[str]] = dict(db.execute(text(statement), values).all())
    changes = set()
    for question, quizzes in moved.items():
        concepts = [QUIZ_PREFIX + quiz for quiz in quizzes.union(homes.get(question, ()))]
        if len(concepts) > 1:  # a question that two quizzes share relates them
            changes |= changes_to(course_id, Effect.MASTERY, concepts)
        elif question not in homes:
            changes |= changes_to(course_id, Effect.PRACTICE, concepts)
    # An answer that names no quiz counts for those of its question.
    statement = """
        SELECT unnest(loose_questions) FROM answer_counts JOIN enrolments ON id = enrolment_id
        WHERE course_id = :course INTERSECT SELECT unnest(CAST(:questions AS text[]))
    """
    return changes | changes_to(course_id, Effect.ANSWERS, db.scalars(text(statement), values))


def _ask(placements: Collection[Placement]) -> dict[str, list[Any]]:
    return {
        "courses": [each.course_id for each in placements],
        "quizzes": [each.quiz for each in placements],
        "questions": [each.question for each in placements],
    }
