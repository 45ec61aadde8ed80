"""A course's scores, for a gradebook to be compared with."""

from datetime import UTC

from sqlalchemy import Connection, or_, select

from services.core.uploads import StoredScore
from services.store.people.rosters import KEY_IN_COURSE
from services.store.tables.content import assessments
from services.store.tables.inbound import scores
from services.store.tables.people import enrolments, people


def list_scores(db: Connection, course_id: int) -> list[StoredScore]:
    """List every score, oldest first."""
    from_lms = or_(scores.c.event_id.is_not(None), scores.c.to_minute)
    rows = (
        select(
            KEY_IN_COURSE, scores.c.occurred_at, assessments.c.key, *scores.c["score", "max_score"], from_lms
        )
        .select_from(
            scores.join(enrolments).join(people).join(assessments, assessments.c.id == scores.c.assessment_id)
        )
        .where(enrolments.c.course_id == course_id)
        .order_by(scores.c.occurred_at, from_lms)
    )
    return [StoredScore(key, time.astimezone(UTC), *rest) for key, time, *rest in db.execute(rows)]
