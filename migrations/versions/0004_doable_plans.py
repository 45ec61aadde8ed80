"""Store what a plan needs in order to be doable: assessments' terms, what has been reached, and progress."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"

MOMENT = sa.DateTime(timezone=True)
KEYS = sa.ARRAY(sa.Text())


def upgrade() -> None:
    _describe_contents()
    _place_questions()
    _follow_the_class()
    _let_plans_be_assigned()
    op.add_column("courses", sa.Column("self_service", sa.Boolean(), nullable=False, server_default="false"))
    op.add_column("people", sa.Column("opted_out_at", MOMENT))
    op.create_table("untaught_concepts", _course_id(), sa.Column("concept", sa.Text(), primary_key=True))
    _replan_every_course()


def _course_id() -> sa.Column:
    return sa.Column(
        "course_id", sa.BigInteger(), sa.ForeignKey("courses.id", ondelete="CASCADE"), primary_key=True
    )


def _describe_contents() -> None:
    op.add_column("assessments", sa.Column("url", sa.Text()))
    op.add_column("assessments", sa.Column("opens_at", MOMENT))
    op.add_column("assessments", sa.Column("closes_at", MOMENT))
    op.add_column("assessments", sa.Column("attempts", sa.Integer()))
    op.add_column("assessments", sa.Column("visible", sa.Boolean()))
    op.add_column(
        "assessments", sa.Column("clock_checked_at", MOMENT, nullable=False, server_default=sa.func.now())
    )
    op.add_column("questions", sa.Column("text", sa.Text()))
    op.add_column("questions", sa.Column("text_stated_at", MOMENT))
    op.add_column(
        "assessments", sa.Column("stated_at", postgresql.JSONB(), nullable=False, server_default="{}")
    )
    for table, flag in (
        ("assessments", "opens_local"),
        ("assessments", "closes_local"),
        ("answers", "to_minute"),
    ):
        op.add_column(table, sa.Column(flag, sa.Boolean(), nullable=False, server_default="false"))
    # Until now, only Moodle's grades export gave an imported answer a quiz.
    op.execute("UPDATE answers SET to_minute = true WHERE event_id IS NULL AND quiz IS NOT NULL")
    op.add_column("answers", sa.Column("response", sa.Text()))
    op.create_index(
        "answers_imported_response_idx",
        "answers",
        ["occurred_at"],
        postgresql_where=sa.text("event_id IS NULL AND response IS NOT NULL"),
    )


def _place_questions() -> None:
    op.add_column("quiz_questions", sa.Column("placed_by", KEYS, nullable=False, server_default="{}"))
    op.execute("UPDATE quiz_questions SET placed_by = '{answer}'")
    op.create_index("quiz_questions_question_idx", "quiz_questions", ["course_id", "question"])
    op.execute("""
        INSERT INTO assessments (course_id, key)
        SELECT course_id, quiz FROM quiz_questions EXCEPT SELECT course_id, key FROM assessments
    """)
    op.create_table(
        "removed_questions",
        _course_id(),
        sa.Column("quiz", sa.Text(), primary_key=True),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("removed_at", MOMENT, nullable=False),
    )


def _follow_the_class() -> None:
    op.create_table(
        "class_progress",
        _course_id(),
        sa.Column("assessments", KEYS, nullable=False),
        sa.Column("questions", KEYS, nullable=False),
    )
    for name in ("assessments", "loose_questions"):
        op.add_column("answer_counts", sa.Column(name, KEYS, nullable=False, server_default="{}"))
    op.execute("""
        UPDATE answer_counts counts SET (assessments, loose_questions) = (
            SELECT coalesce(array_agg(DISTINCT quiz) FILTER (WHERE quiz IS NOT NULL), '{}'),
                coalesce(array_agg(DISTINCT question) FILTER (WHERE quiz IS NULL AND question > ''), '{}')
            FROM answers WHERE enrolment_id = counts.enrolment_id AND correct IS NOT NULL)
        WHERE answers > 0
    """)


def _let_plans_be_assigned() -> None:
    """No earlier plan becomes assigned: its note named no questions, and some may be a hidden exam's."""
    for name in ("assigned_at", "sent_at", "seen_at"):
        op.add_column("plans", sa.Column(name, MOMENT))
    op.add_column("plans", sa.Column("reviewed", KEYS, nullable=False, server_default="{}"))
    op.add_column("plans", sa.Column("progress", postgresql.JSONB()))
    op.drop_index("plans_open_idx")
    op.create_index(
        "plans_open_idx",
        "plans",
        ["enrolment_id", "target", sa.text("(assigned_at IS NULL)")],
        unique=True,
        postgresql_where=sa.text("state = 'open'"),
    )
    op.add_column(
        "notes", sa.Column("plan_id", sa.BigInteger(), sa.ForeignKey("plans.id", ondelete="SET NULL"))
    )
    op.create_index("notes_plan_id_idx", "notes", ["plan_id"])


def _replan_every_course() -> None:
    """Open plans may set questions that cannot be opened. They are redone silently, and mastery stays."""
    op.execute("INSERT INTO course_changes (course_id, effect, key) SELECT id, 'every_plan', '' FROM courses")
    op.execute("""
        INSERT INTO jobs (kind, course_id, background)
        SELECT kind, id, true FROM courses, unnest(ARRAY['follow_class', 'replan']) AS kind
        ON CONFLICT DO NOTHING
    """)
