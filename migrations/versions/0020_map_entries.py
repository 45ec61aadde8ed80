"""Keep what each origin says of concepts, links and questions, and give each run its own addresses.

What is stored cannot be told apart by file or from hand edits, so it becomes the word of no import in
particular. Each run gets a copy of what its curriculum held, and so keeps it if it is unlinked.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    _create_tables()
    _give_each_course_its_concepts()
    _find_the_origins_of_questions()
    _write_entries()


def _reference(name: str, table: str, **options: bool) -> sa.Column[int]:
    target = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.BigInteger(), target, **{"nullable": False, **options})  # type: ignore[arg-type]


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _create_tables() -> None:
    op.create_table(
        "map_entries",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        _reference("course_id", "courses"),
        sa.Column("origin", sa.Text(), nullable=False),
        _reference("import_id", "imports", nullable=True, index=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False, server_default=""),
        sa.Column("value", JSONB(), nullable=False),
        sa.Column("yielded", sa.Integer(), nullable=False, server_default="0"),
        sa.Index("map_entries_thing_idx", "course_id", "subject", "key"),
    )
    op.create_table(
        "former_concepts",
        _reference("course_id", "courses", primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("successor", sa.Text()),
        _flag("deleted"),
    )
    op.create_table(
        "outcome_descriptions",
        _reference("source_id", "sources"),
        sa.Column("key", sa.Text(), nullable=False),
        _reference("import_id", "imports", nullable=True, index=True),
        sa.Column("concept", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("described_at", sa.DateTime(timezone=True), nullable=False),
        sa.Index(
            "outcome_descriptions_idx", "source_id", "key", sa.text("coalesce(import_id, 0)"), unique=True
        ),
    )
    op.create_table(
        "map_notices",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        _reference("course_id", "courses", index=True),
        _reference("changed_in", "courses", index=True),
        sa.Column("changes", JSONB(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
    )


def _give_each_course_its_concepts() -> None:
    op.drop_constraint("concepts_pkey", "concepts")
    op.add_column("concepts", _reference("course_id", "courses", nullable=True))
    op.execute("""
        INSERT INTO concepts (curriculum_id, key, name, url, course_id)
        SELECT curriculum_id, concepts.key, concepts.name, url, courses.id
        FROM concepts JOIN courses USING (curriculum_id)
    """)
    op.execute("DELETE FROM concepts WHERE course_id IS NULL")
    op.drop_column("concepts", "curriculum_id")
    op.create_primary_key("concepts_pkey", "concepts", ["course_id", "key"])
    op.add_column("concepts", _flag("suggested"))
    op.add_column("concepts", _flag("url_suggested"))
    op.add_column("concepts", sa.Column("description", sa.Text()))


def _find_the_origins_of_questions() -> None:
    op.add_column("questions", _flag("text_imported"))
    for column in ("event_name", "event_text", "concepts_from"):
        op.add_column("questions", sa.Column(column, sa.Text()))
    op.add_column("question_concepts", sa.Column("origin", sa.Text(), nullable=False, server_default="file"))
    op.alter_column("question_concepts", "origin", server_default=None)
    # Only an export of a bank names a concept after the end of its id: a category's path, or a tag.
    op.execute("""
        UPDATE question_concepts SET origin = 'bank' WHERE (course_id, question) IN (
            SELECT mapped.course_id, question FROM question_concepts mapped
            JOIN questions ON (questions.course_id, questions.key) = (mapped.course_id, question)
            LEFT JOIN concepts ON (concepts.course_id, concepts.key) = (mapped.course_id, concept)
            WHERE in_bank GROUP BY 1, 2
            HAVING bool_and(coalesce(right(concept, length(concepts.name)) = concepts.name, false)))
    """)
    op.execute("""
        UPDATE question_concepts SET origin = 'lms' FROM snapshots, questions
        WHERE snapshots.kind = 'question' AND snapshots.course_id = question_concepts.course_id
            AND details ->> 'key' = question
            AND (questions.course_id, questions.key) = (snapshots.course_id, question)
            AND cardinality(concepts) = 1 AND (starts_with(concept, 'quiz:') OR concept = right(
                array_to_string(ARRAY(SELECT jsonb_array_elements_text(details -> 'categories')), '/'), 500))
    """)
    op.execute("""
        UPDATE questions SET
            text_imported = text IS NOT NULL AND text_stated_at IS NULL,
            event_text = CASE WHEN text_stated_at IS NOT NULL THEN text END,
            event_name = CASE WHEN NOT in_bank THEN name END,
            concepts_from = (SELECT min(origin) FROM question_concepts
                WHERE course_id = questions.course_id AND question = coalesce(same_as, key))
    """)


def _write_entries() -> None:
    op.execute("""
        INSERT INTO outcome_descriptions (source_id, key, concept, name, described_at)
        SELECT source_id, key, concept, name, described_at FROM outcomes
    """)
    # A concept with no name would become one with its namesake, so it is given its id as a name.
    op.execute("""
        WITH named AS (
            SELECT *, count(*) OVER (PARTITION BY course_id, lower(coalesce(name, key))) > 1 AS has_namesake
            FROM concepts
        )
        INSERT INTO map_entries (course_id, origin, subject, key, target, value)
        SELECT course_id, 'file', 'concept', key, '', 'null'::jsonb FROM concepts
        UNION ALL SELECT course_id, 'file', 'concept_name', key, '', to_jsonb(coalesce(name, key))
            FROM named WHERE name IS NOT NULL OR has_namesake
        UNION ALL SELECT course_id, 'file', 'concept_url', key, '', to_jsonb(url)
            FROM concepts WHERE url IS NOT NULL
        UNION ALL SELECT courses.id, 'file', 'link', source, target, to_jsonb(kind)
            FROM links JOIN courses USING (curriculum_id)
        ORDER BY 1, 3, 4, 5
    """)
    op.execute("""
        WITH listed AS (
            SELECT *, CASE
                WHEN (course_id, key) IN (
                    SELECT course_id, details ->> 'key' FROM snapshots WHERE kind = 'question') THEN 'lms'
                WHEN in_bank THEN 'bank' ELSE 'file' END AS origin
            FROM questions
        )
        INSERT INTO map_entries (course_id, origin, subject, key, value)
        SELECT course_id, origin, 'question', key, to_jsonb(in_bank) FROM listed
            WHERE in_bank OR concepts IS NOT NULL AND same_as IS NULL
        UNION ALL SELECT course_id, origin, 'question_name', key, to_jsonb(name)
            FROM listed WHERE in_bank AND name IS NOT NULL
        UNION ALL SELECT course_id, 'file', 'question_url', key, to_jsonb(url)
            FROM listed WHERE url IS NOT NULL
        UNION ALL SELECT course_id, CASE WHEN in_bank THEN 'bank' ELSE 'file' END, 'question_text', key,
            to_jsonb(text) FROM listed WHERE text_imported
        UNION ALL SELECT course_id, origin, 'question_concepts', question,
            jsonb_agg(concept ORDER BY concept COLLATE "C") FROM question_concepts GROUP BY 1, 2, 4
    """)
