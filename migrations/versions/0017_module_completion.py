"""Withdraw the passes that came from Canvas's `course_completed`, which says nothing of a grade."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    # No other Live Event gave a result, so this also finds those whose text has expired.
    op.execute("""
        CREATE TEMP TABLE unpassed ON COMMIT DROP AS
        WITH withdrawn AS (
            DELETE FROM standings USING events
            WHERE events.id = event_id AND format = 'canvas' AND result IS NOT NULL RETURNING enrolment_id
        )
        SELECT DISTINCT enrolment_id FROM withdrawn
    """)
    op.execute("""
        UPDATE enrolments SET result = (
            SELECT result FROM standings WHERE enrolment_id = enrolments.id AND result IS NOT NULL
            ORDER BY event_id IS NOT NULL, occurred_at DESC, result DESC LIMIT 1
        ) WHERE id IN (SELECT enrolment_id FROM unpassed)
    """)
