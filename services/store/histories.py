"""Students' answers and a course's concepts, as the methods take them."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select, text

from services.core.learning import Answer, Link, Syllabus
from services.core.records import Course
from services.store.tables.inbound import concepts, links, question_concepts


def load_histories(db: Connection, enrolment_ids: Collection[int]) -> dict[int, list[Answer]]:
    """Each enrolment's mapped answers in event order. Those of anyone but a student do not count."""
    statement = """
        SELECT enrolment_id, answers.question, array_agg(map.concept ORDER BY map.concept), correct,
               date_part('epoch', occurred_at)
        FROM answers JOIN enrolments ON enrolments.id = enrolment_id AND role = 'student'
        JOIN question_concepts map USING (course_id, question)
        WHERE enrolment_id = ANY(:ids)
        GROUP BY answers.id ORDER BY occurred_at, attempt, answers.question, part, correct
    """
    histories: dict[int, list[Answer]] = {enrolment_id: [] for enrolment_id in enrolment_ids}
    for enrolment_id, question, keys, correct, time in db.execute(text(statement), {"ids": list(histories)}):
        histories[enrolment_id].append(Answer(question, tuple(keys), correct, time))
    return histories


def load_syllabus(db: Connection, course: Course) -> Syllabus:
    mapped = defaultdict(list)
    pairs = select(question_concepts.c.question, question_concepts.c.concept)
    for question, concept in sorted(db.execute(pairs.where(question_concepts.c.course_id == course.id))):
        mapped[question].append(concept)
    edges = select(links.c.source, links.c.target, links.c.kind).where(
        links.c.curriculum_id == course.curriculum_id
    )
    return Syllabus(
        concepts=tuple(
            sorted(db.scalars(select(concepts.c.key).where(concepts.c.curriculum_id == course.curriculum_id)))
        ),
        links=tuple(sorted(Link(*row) for row in db.execute(edges))),
        questions={question: tuple(keys) for question, keys in mapped.items()},
    )
