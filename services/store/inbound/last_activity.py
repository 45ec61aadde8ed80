"""When each person was last active in a course. It is stored, so that a large class can be sorted by it."""

from collections.abc import Collection

from sqlalchemy import Connection, text


def derive_last_activity(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Work out the time of each enrolment's latest answer or activity again.

    A mark is not the student's own doing. A time that is days ahead is a mistake.
    """
    latest = (
        "SELECT max(occurred_at) FROM {} WHERE enrolment_id = id AND occurred_at < now() + interval '1 day'"
    )
    statement = f"""
        WITH derived AS MATERIALIZED (
            SELECT id, greatest(({latest.format("activity")}), ({latest.format("answers")})) AS moment
            FROM unnest(CAST(:ids AS bigint[])) AS asked (id)
        )
        UPDATE enrolments SET last_active_at = moment FROM derived
        WHERE enrolments.id = ANY(CAST(:ids AS bigint[])) AND enrolments.id = derived.id
            AND last_active_at IS DISTINCT FROM moment
    """
    if enrolment_ids:
        db.execute(text(statement), {"ids": list(enrolment_ids)})
