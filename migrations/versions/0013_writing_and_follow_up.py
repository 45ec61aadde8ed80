"""Store note templates, the limit on writing, private notes and referrals, and when a note was opened."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("notes", sa.Column("purpose", sa.Text(), nullable=False, server_default="personal"))
    op.add_column("notes", sa.Column("seen_at", MOMENT))
    op.execute("UPDATE notes SET purpose = 'plan' WHERE plan_id IS NOT NULL")
    op.execute(
        """
        UPDATE notes SET seen_at = plans.seen_at FROM plans
        WHERE plans.id = plan_id AND plans.seen_at > notes.created_at
        """
    )
    op.create_index("notes_key_idx", "notes", ["key"])
    op.create_table(
        "note_templates",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        _belongs_to("course_id", "courses"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.UniqueConstraint("course_id", "name", name="note_templates_course_id_name_key"),
    )
    op.create_table(
        "writing_limits",
        _belongs_to("course_id", "courses"),
        sa.Column("days", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("course_id"),
    )
    _create_about_student("private_notes", sa.Column("text", sa.Text(), nullable=False))
    _create_about_student(
        "referrals",
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False, server_default="1"),
        sa.Column("closed_at", MOMENT),
        sa.Column("outcome", sa.Text()),
        sa.Column("comment", sa.Text()),
    )


def _belongs_to(name: str, table: str) -> sa.Column:
    return sa.Column(name, sa.BigInteger(), sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def _create_about_student(table: str, *columns: sa.Column) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        _belongs_to("enrolment_id", "enrolments"),
        sa.Column("teacher_id", sa.BigInteger(), sa.ForeignKey("people.id", ondelete="SET NULL")),
        sa.Column("created_at", MOMENT, nullable=False, server_default=sa.func.now()),
        *columns,
    )
    for column in ("enrolment_id", "teacher_id"):
        op.create_index(f"{table}_{column}_idx", table, [column])
