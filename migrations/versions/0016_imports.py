"""Record each import."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "imports",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column(
            "course_id",
            sa.BigInteger(),
            sa.ForeignKey("courses.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("file_name", sa.Text()),
        sa.Column("rows", sa.BigInteger(), nullable=False),
        sa.Column("imported_at", sa.DateTime(timezone=True)),
        sa.Column("assessment", sa.Text()),
        sa.Column("by_teacher", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("teacher_id", sa.BigInteger(), sa.ForeignKey("people.id", ondelete="SET NULL"), index=True),
        sa.Column("finished", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
