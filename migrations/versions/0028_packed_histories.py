"""Keep the history in a half-done plan's payload as one string, and do not compress payloads."""

from alembic import op

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    # A payload is read once and deleted, so compressing it costs more than it saves.
    op.execute("ALTER TABLE jobs ALTER payload SET STORAGE EXTERNAL")
    op.execute("""
        UPDATE jobs SET payload = payload || jsonb_build_object('history', payload->>'history')
        WHERE kind IN ('explain', 'size')
    """)
