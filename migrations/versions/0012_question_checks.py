"""Store questions' statistics and flags, and teachers' choices about them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    _create_tally(
        "question_tallies",
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("answers", sa.Integer(), nullable=False),
        sa.Column("right_answers", sa.Integer(), nullable=False),
        sa.Column("paired", sa.Integer(), nullable=False),
        sa.Column("paired_right", sa.Integer(), nullable=False),
        sa.Column("rest_sum", sa.Double(), nullable=False),
        sa.Column("rest_squares", sa.Double(), nullable=False),
        sa.Column("rest_when_right", sa.Double(), nullable=False),
        sa.Column("wrong_responses", JSONB(), nullable=False),
    )
    _create_tally(
        "week_tallies",
        sa.Column("concept", sa.Text(), nullable=False),
        sa.Column("question", sa.Text()),
        sa.Column("students", sa.Integer(), nullable=False),
        sa.Column("missed", sa.Integer(), nullable=False),
    )
    op.create_table(
        "question_checks",
        _course(primary_key=True),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("class_digest", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "question_flags",
        _course(primary_key=True),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Double(), nullable=False),
    )
    op.create_table(
        "question_choices",
        _course(primary_key=True),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("cleared", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("left_out", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.execute(
        "INSERT INTO jobs (kind, course_id, background) SELECT 'check_questions', id, false FROM courses"
    )


def _create_tally(name: str, *columns: sa.Column) -> None:
    names = ("roster_sections", "lms_sections", "lms_section_ids")
    sections: list[sa.Column] = [sa.Column(each, sa.ARRAY(sa.Text())) for each in names]
    op.create_table(name, _course(primary_key=False), *sections, *columns)
    op.create_index(f"{name}_course_id_idx", name, ["course_id"])


def _course(*, primary_key: bool) -> sa.Column:
    owner = sa.ForeignKey("courses.id", ondelete="CASCADE")
    return sa.Column("course_id", sa.BigInteger(), owner, primary_key=primary_key, nullable=False)
