"""Store what each student is asked in a weekly review, and the version of it that a note gave them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("risks", sa.Column("personal_plan", sa.JSON()))
    op.add_column("notes", sa.Column("weekly_plan", JSONB()))
    op.add_column("notes", sa.Column("reviewed_on", sa.Date()))
