"""Store what students write to their teachers."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "replies",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column(
            "enrolment_id",
            sa.BigInteger(),
            sa.ForeignKey("enrolments.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("plan_id", sa.BigInteger(), sa.ForeignKey("plans.id", ondelete="SET NULL")),
        sa.Column("note_key", sa.Text()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False, server_default=sa.func.now()),
        sa.Column("dealt_with_at", MOMENT),
    )
    op.create_index("replies_enrolment_id_idx", "replies", ["enrolment_id"])
    op.create_index("replies_plan_id_idx", "replies", ["plan_id"])
