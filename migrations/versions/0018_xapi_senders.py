"""Let an operator name the course of xAPI statements, and the pages that may send them."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("sources", sa.Column("origins", sa.ARRAY(sa.Text()), nullable=False, server_default="{}"))
    op.create_table(
        "named_courses",
        sa.Column(
            "source_id", sa.BigInteger(), sa.ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("activity", sa.Text(), primary_key=True),
        sa.Column("course", sa.Text(), nullable=False),
    )
