"""Store the language of each course, and the one in which the LMS shows it to each member."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("courses", sa.Column("chosen_language", sa.Text()))
    op.add_column("courses", sa.Column("lms_language", sa.Text()))
    op.add_column("enrolments", sa.Column("lms_language", sa.Text()))
