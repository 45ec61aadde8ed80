"""Suggest concepts in the courses that already have questions' texts."""

from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.execute("""
        INSERT INTO jobs (kind, course_id, background)
        SELECT DISTINCT 'suggest', course_id, false FROM questions WHERE text IS NOT NULL
    """)
