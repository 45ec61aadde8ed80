"""A course's details, its curriculum's concepts and links, and its question map.

A function that returns course ids returns those whose plans it has put out of date.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, select, text, update

from services.core.readings import Outcome
from services.core.records import Course
from services.core.uploads import CourseRow, LinkKind, Named
from services.store.bulk import insert_rows
from services.store.tables import inbound
from services.store.tables.courses import courses, curricula


def _sharing(db: Connection, curriculum_id: int) -> set[int]:
    return set(db.scalars(select(courses.c.id).where(courses.c.curriculum_id == curriculum_id)))


def _fill(table: str) -> str:
    """A blank name or URL keeps the stored one."""
    return f"name = coalesce(excluded.name, {table}.name), url = coalesce(excluded.url, {table}.url)"


def save_concepts(db: Connection, course: Course, concepts: Iterable[Named]) -> set[int]:
    known = select(inbound.concepts.c.key).where(inbound.concepts.c.curriculum_id == course.curriculum_id)
    before = set(db.scalars(known))
    rows = {concept.id: (course.curriculum_id, *concept) for concept in concepts}
    clauses = f"ON CONFLICT (curriculum_id, key) DO UPDATE SET {_fill('concepts')}"
    insert_rows(db, inbound.concepts, "curriculum_id, key, name, url", rows.values(), clauses)
    return set() if before.issuperset(rows) else _sharing(db, course.curriculum_id)


def save_links(db: Connection, course: Course, links: Mapping[tuple[str, str], LinkKind]) -> set[int]:
    table = inbound.links
    mine = table.c.curriculum_id == course.curriculum_id
    before = {(source, target): kind for _, source, target, kind in db.execute(select(table).where(mine))}
    changes = {
        pair: kind for pair, kind in links.items() if len(set(pair)) == 2 and before.get(pair, "none") != kind
    }
    if not changes:
        return set()
    rows = ((course.curriculum_id, *pair, kind) for pair, kind in changes.items())
    clauses = "ON CONFLICT (curriculum_id, source, target) DO UPDATE SET kind = excluded.kind"
    insert_rows(db, table, "curriculum_id, source, target, kind", rows, clauses)
    db.execute(delete(table).where(mine, table.c.kind == "none"))
    return _sharing(db, course.curriculum_id)


def save_questions(
    db: Connection,
    course: Course,
    questions: Sequence[Named],
    question_map: Sequence[tuple[str, str | None]],
    *,
    in_bank: bool,
) -> set[int]:
    """The map replaces the concepts of the questions that it names, and leaves the others alone."""
    mentioned = [Named(question) for question, _ in question_map]
    rows = {question.id: (course.id, *question, in_bank) for question in (*mentioned, *questions)}
    clauses = f"""
        ON CONFLICT (course_id, key) DO UPDATE
        SET {_fill("questions")}, in_bank = questions.in_bank OR excluded.in_bank
    """
    insert_rows(db, inbound.questions, "course_id, key, name, url, in_bank", rows.values(), clauses)
    statement = "DELETE FROM question_concepts WHERE course_id = :course AND question = ANY(:questions)"
    db.execute(text(statement), {"course": course.id, "questions": [each.id for each in mentioned]})
    pairs = {(course.id, question, concept) for question, concept in question_map if concept}
    insert_rows(db, inbound.question_concepts, "course_id, question, concept", pairs, "")
    return _resolve_questions(db, [course.id])


def note_questions(db: Connection, names: Mapping[tuple[int, str], str | None]) -> set[int]:
    """`names` is by course and question. A stored name stays."""
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE SET name = excluded.name
        WHERE questions.name IS NULL AND excluded.name IS NOT NULL RETURNING course_id, name
    """
    rows = ((*question, name) for question, name in names.items())
    new = insert_rows(db, inbound.questions, "course_id, key, name", rows, clauses)
    newly_named = {course_id for course_id, name in new if name}
    return _resolve_questions(db, newly_named) if newly_named else set()


def _resolve_questions(db: Connection, course_ids: Collection[int]) -> set[int]:
    """Give each question its concepts.

    Moodle gives a question a new id at each edit, so one that the bank lacks goes by a unique name.
    """
    statement = """
        WITH named AS (
            SELECT course_id, key, same_as, concepts, CASE
                WHEN NOT in_bank AND name IS NOT NULL AND count(*) FILTER (WHERE in_bank) OVER namesakes = 1
                THEN min(key) FILTER (WHERE in_bank) OVER namesakes END AS namesake
            FROM questions WHERE course_id = ANY(CAST(:ids AS bigint[]))
            WINDOW namesakes AS (PARTITION BY course_id, name)
        ), resolved AS MATERIALIZED (
            SELECT named.*, ({concepts_of} named.key) AS own, ({concepts_of} namesake) AS inherited FROM named
        )
        INSERT INTO questions (course_id, key, same_as, concepts)
        SELECT course_id, key, CASE WHEN own IS NULL THEN namesake END, coalesce(own, inherited) FROM resolved
        WHERE (same_as, concepts)
            IS DISTINCT FROM (CASE WHEN own IS NULL THEN namesake END, coalesce(own, inherited))
        ON CONFLICT (course_id, key) DO UPDATE SET same_as = excluded.same_as, concepts = excluded.concepts
        RETURNING course_id
    """
    concepts_of = """
        SELECT array_agg(concept ORDER BY concept COLLATE "C") FROM question_concepts
        WHERE course_id = named.course_id AND question =
    """
    return set(db.scalars(text(statement.format(concepts_of=concepts_of)), {"ids": list(course_ids)}))


def note_quiz_questions(db: Connection, rows: Collection[tuple[int, str, str]]) -> set[int]:
    """Each row is a course, a quiz and a question."""
    clauses = """
        ON CONFLICT DO NOTHING RETURNING course_id,
        (SELECT true FROM question_concepts WHERE course_id = quiz_questions.course_id LIMIT 1)
    """
    new = insert_rows(db, inbound.quiz_questions, "course_id, quiz, question", rows, clauses)
    return {course_id for course_id, has_map in new if not has_map}


def note_assessed_outcomes(db: Connection, rows: Collection[tuple[int, str]]) -> set[int]:
    clauses = "ON CONFLICT DO NOTHING RETURNING course_id"
    return {row[0] for row in insert_rows(db, inbound.assessed_outcomes, "course_id, outcome", rows, clauses)}


def save_outcomes(db: Connection, source_id: int, described: Iterable[tuple[datetime, Outcome]]) -> set[int]:
    """The latest description of each outcome stands."""
    in_order = sorted(described, key=lambda each: (each[0], each[1].concept))
    rows = {outcome.outcome: (source_id, *outcome, time) for time, outcome in in_order}
    clauses = """
        ON CONFLICT (source_id, key) DO UPDATE
        SET concept = excluded.concept, name = excluded.name, described_at = excluded.described_at
        WHERE (excluded.described_at, excluded.concept) > (outcomes.described_at, outcomes.concept)
        RETURNING key
    """
    columns = "source_id, key, concept, name, described_at"
    keys = [row[0] for row in insert_rows(db, inbound.outcomes, columns, rows.values(), clauses)]
    statement = """
        SELECT course_id FROM assessed_outcomes JOIN courses ON courses.id = course_id
        WHERE source_id = :source AND outcome = ANY(:keys)
    """
    return set(db.scalars(text(statement), {"source": source_id, "keys": keys})) if keys else set()


def outcome_concepts(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, str]:
    table = inbound.outcomes.c
    rows = select(table.key, table.concept).where(table.source_id == source_id, table.key.in_(keys))
    return {row.key: row.concept for row in db.execute(rows)}


def name_courses(db: Connection, names: Mapping[int, str]) -> None:
    statement = """
        UPDATE courses SET name = new.name
        FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[])) AS new (id, name)
        WHERE courses.id = new.id AND courses.name IS NULL
    """
    if names:
        db.execute(text(statement), {"ids": list(names), "names": list(names.values())})


def save_course(db: Connection, course: Course, row: CourseRow) -> set[int]:
    curriculum_id = _join_curriculum(db, course, row.curriculum) if row.curriculum else course.curriculum_id
    timezone = row.timezone or course.timezone
    details = {"starts_on": row.start, "ends_on": row.end, "name": row.name or course.name}
    this = update(courses).where(courses.c.id == course.id)
    db.execute(this.values(**details, timezone=timezone, curriculum_id=curriculum_id))
    if curriculum_id != course.curriculum_id:
        return _sharing(db, curriculum_id)
    return {course.id} if timezone != course.timezone else set()


def _join_curriculum(db: Connection, course: Course, key: str) -> int:
    """The course brings its concepts and links along. The first to join brings its models too."""
    named = (curricula.c.source_id == course.source_id) & (curricula.c.key == key)
    new = db.scalar(select(curricula.c.id).where(named))
    if new is None:
        own = (curricula.c.id == course.curriculum_id) & curricula.c.key.is_(None)
        created = curricula.insert().values(source_id=course.source_id, key=key)
        new = db.scalar(update(curricula).where(own).values(key=key).returning(curricula.c.id))
        new = new or db.execute(created.returning(curricula.c.id)).scalar_one()
    statement = """
        WITH copied AS (
            INSERT INTO links SELECT :new, source, target, kind FROM links WHERE curriculum_id = :old
            ON CONFLICT DO NOTHING
        )
        INSERT INTO concepts SELECT :new, key, name, url FROM concepts WHERE curriculum_id = :old
        ON CONFLICT (curriculum_id, key) DO UPDATE
        SET name = coalesce(concepts.name, excluded.name), url = coalesce(concepts.url, excluded.url)
    """
    if new != course.curriculum_id:
        db.execute(text(statement), {"old": course.curriculum_id, "new": new})
    return new
