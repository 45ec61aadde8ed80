"""Give a job's priority, announcing and redrawing a column each, and record what changed in a course."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _split_backfill_flag()
    _name_settings_in_payloads()
    _add_course_changes()
    op.alter_column("plan_revisions", "backfill", new_column_name="announced")
    op.execute("ALTER TABLE plan_revisions ALTER announced TYPE boolean USING NOT announced")


def _split_backfill_flag() -> None:
    op.alter_column("jobs", "backfill", new_column_name="background")
    for name in ("announce", "redraw", "owes_announce", "owes_redraw"):
        op.add_column("jobs", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute(
        "UPDATE jobs SET announce = NOT background, redraw = background WHERE enrolment_id IS NOT NULL"
    )


def _name_settings_in_payloads() -> None:
    """Replace a half-done plan's course revision with the settings that it was begun under.

    Those of an earlier revision are not known. No course has a threshold of 0, so that plan starts again.
    """
    op.execute("""
        UPDATE jobs SET payload = payload - 'course_revision' || jsonb_build_object(
            'settings', jsonb_build_object(
                'model_id', (SELECT id FROM tracing_models WHERE curriculum_id = c.curriculum_id AND in_use),
                'threshold', CASE WHEN payload->'course_revision' = to_jsonb(revision)
                    THEN threshold ELSE 0 END,
                'solver', solver))
        FROM courses c WHERE c.id = course_id AND kind IN ('explain', 'size')
    """)


def _add_course_changes() -> None:
    op.create_table(
        "course_changes",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column(
            "course_id", sa.BigInteger(), sa.ForeignKey("courses.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("effect", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
    )
    op.create_index("course_changes_course_id_idx", "course_changes", ["course_id"])
    # A waiting `replan` job was for the whole class. Its row now also says that the counts are out of date.
    op.execute("""
        INSERT INTO course_changes (course_id, effect, key)
        SELECT course_id, 'everyone', '' FROM jobs WHERE kind = 'replan'
    """)
    op.drop_column("answer_counts", "revision")
