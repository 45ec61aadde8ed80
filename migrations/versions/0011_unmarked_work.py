"""Store work that has been handed in, and waits for its mark."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.alter_column("scores", "score", nullable=True)
