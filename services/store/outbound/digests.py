"""What is news in a course, and which teachers want to hear it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, Row, func, select, text
from sqlalchemy.dialects.postgresql import insert

from services.core.deliveries import DigestChoices
from services.store.people.enrolments import IS_STUDYING
from services.store.pilot.waiting import IS_WAITING
from services.store.tables.courses import courses
from services.store.tables.outbound import digest_choices, digests
from services.store.tables.people import enrolments
from services.store.tables.students import plan_revisions, plans


def plans_just_made(db: Connection, enrolment_ids: Collection[int]) -> Sequence[Row]:
    """Find the plans that this transaction opened or revised, and that are to be announced."""
    statement = """
        SELECT plans.id, person_id, people.key AS student FROM plans
        JOIN plan_revisions r ON (r.plan_id, r.revision) = (plans.id, plans.revision)
        JOIN enrolments ON enrolments.id = enrolment_id JOIN people ON people.id = person_id
        WHERE enrolment_id = ANY(CAST(:ids AS bigint[])) AND state = 'open'
            AND r.created_at = now() AND r.announced
    """
    return db.execute(text(statement), {"ids": list(enrolment_ids)}).all()


def count_new_plans(db: Connection, course_id: int, after: datetime, until: datetime) -> tuple[int, int]:
    """The plans that live answers opened in the period and that still wait, and their students."""
    first_revision = (plan_revisions.c.plan_id == plans.c.id) & (plan_revisions.c.revision == 1)
    counts = select(func.count(), func.count(plans.c.enrolment_id.distinct()))
    counts = counts.select_from(plans.join(plan_revisions, first_revision).join(enrolments)).where(
        enrolments.c.course_id == course_id,
        plans.c.state == "open",
        plan_revisions.c.announced,
        plans.c.opened_at > after,
        plans.c.opened_at <= until,
        func.coalesce(plans.c.set_aside_until < func.now(), True),
        IS_STUDYING,
        ~IS_WAITING,
    )
    new_plans, students = db.execute(counts).one()
    return new_plans, students


def courses_with_messenger(db: Connection) -> Sequence[Row]:
    has_messenger = text(
        "source_id IN (SELECT source_id FROM channels WHERE kind <> 'webhook' AND NOT disabled)"
    )
    found = select(courses.c.id, courses.c.timezone, digests.c.plans_until).outerjoin_from(courses, digests)
    return db.execute(found.where(has_messenger)).all()


def lock_progress(db: Connection, course_id: int) -> Row:
    db.execute(insert(digests).values(course_id=course_id).on_conflict_do_nothing())
    return db.execute(select(digests).where(digests.c.course_id == course_id).with_for_update()).one()


def save_progress(db: Connection, course_id: int, **values: datetime | bytes) -> None:
    db.execute(digests.update().where(digests.c.course_id == course_id).values(values))


def subscribers(db: Connection, course_id: int, digest: Literal["daily", "weekly"]) -> list[int]:
    """List the present teachers who want a digest.

    One whom only events have named has never heard of Recourse, and is left in peace. A tutor who is limited
    to their sections gets none, as it counts the whole course.
    """
    statement = f"""
        SELECT person_id FROM enrolments LEFT JOIN digest_choices USING (course_id, person_id)
        WHERE course_id = :course AND role = 'teacher' AND confirmed AND (left_at IS NULL OR left_at > now())
            AND NOT own_sections_only AND coalesce({digest}, EXISTS (
                SELECT FROM standings WHERE enrolment_id = enrolments.id AND event_id IS NULL
                UNION ALL SELECT FROM lti_members WHERE enrolment_id = enrolments.id AND launched_as_teacher))
    """
    return list(db.scalars(text(statement), {"course": course_id}))


def get_choices(db: Connection, course_id: int, person_id: int) -> DigestChoices:
    stored = select(*digest_choices.c["daily", "weekly"]).filter_by(course_id=course_id, person_id=person_id)
    return DigestChoices(*(db.execute(stored).first() or ()))


def set_choices(db: Connection, course_id: int, person_id: int, choices: DigestChoices) -> None:
    new = insert(digest_choices).values(course_id=course_id, person_id=person_id, **asdict(choices))
    db.execute(new.on_conflict_do_update(constraint=digest_choices.primary_key, set_=asdict(choices)))
