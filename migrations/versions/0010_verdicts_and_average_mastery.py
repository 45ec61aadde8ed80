"""Let two verdicts hold at once, and store what Today needs to be quick."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("plans", sa.Column("earlier_verdict", sa.Text()))
    op.create_index(
        "plans_without_practice_idx",
        "plans",
        ["enrolment_id", "target"],
        postgresql_where=sa.text("state = 'open' AND advice #>> '{steps,-1,correct_answers}' = '0'"),
    )
    op.add_column("mastery", sa.Column("average", sa.Double()))
    op.execute("""
        UPDATE mastery SET average = (SELECT avg(CAST(value AS float)) FROM jsonb_each_text(concepts))
        WHERE (enrolment_id, day) IN (SELECT enrolment_id, max(day) FROM mastery GROUP BY enrolment_id)
    """)
