"""Give tracing models a checksum, and read again the statements that may name someone in an address."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("tracing_models", sa.Column("checksum", sa.LargeBinary()))
    op.add_column("tracing_models", sa.Column("damaged_at", sa.DateTime(timezone=True)))
    op.execute("UPDATE tracing_models SET checksum = sha256(weights)")
    op.execute("""
        INSERT INTO pending_events (backfill, event_id, replay)
        SELECT true, id, true FROM events JOIN interpretations ON event_id = id
        WHERE format = 'xapi' AND position('/user-profile"' IN body) > 0
        ON CONFLICT DO NOTHING
    """)
