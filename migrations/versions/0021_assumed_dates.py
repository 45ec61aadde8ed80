"""Store the dates that the weekly review assumes for a course that has none."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("courses", sa.Column("assumed_start", sa.Date()))
    op.add_column("courses", sa.Column("assumed_end", sa.Date()))
