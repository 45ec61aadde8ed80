"""Order students by a score of their own, since the preset gives no probability."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("risks", sa.Column("score", sa.Double()))
