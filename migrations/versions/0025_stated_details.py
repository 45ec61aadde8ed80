"""Keep what each import said, so that any one can be undone.

What was imported earlier is not known file by file. It becomes one import for each kind and assessment.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0025"
down_revision = "0024"

_DETAIL_COLUMNS = "course_id, subject, key, detail, speaker, import_id, enrolment_id, value, stated_at"
_SPEAKER_OF_FILE = "CASE WHEN e.confirmed THEN 'operator''s file' ELSE 'teacher''s file' END"
_KEY = "CASE WHEN e.confirmed THEN p.key ELSE coalesce(e.roster_key, p.key) END"
_ENROLLED = (
    "JOIN enrolments e ON e.id = enrolment_id AND e.course_id = :course JOIN people p ON p.id = e.person_id"
)
_FACT_TABLES = ("answers", "activity", "scores", "standings")


def upgrade() -> None:
    _change_schema()
    db = op.get_bind()
    _note_what_the_lms_said()
    zones = set(db.scalars(sa.text("SELECT name FROM pg_timezone_names")))
    own_zone = db.scalar(sa.text("SHOW timezone"))
    for course_id, zone in db.execute(sa.text("SELECT id, timezone FROM courses ORDER BY id")).all():
        # Unlike AT TIME ZONE, the session's zone is never taken for an abbreviation, as CET would be.
        _run("SELECT set_config('timezone', :zone, true)", zone=zone if zone in zones else "UTC")
        for step in (_course_file, _contents, _roster, _facts, _assessments):
            step(course_id)
    _run("SELECT set_config('timezone', :zone, true)", zone=own_zone)
    for column in ("opens_local", "closes_local", "stated_at"):
        op.drop_column("assessments", column)


def _change_schema() -> None:
    op.add_column("imports", sa.Column("upload_key", sa.Uuid(), unique=True))
    op.add_column("people", sa.Column("lms_name", sa.Text()))
    op.add_column("people", _moment("lms_named_at"))
    op.add_column("aliases", sa.Column("lms_owner", sa.Text()))
    op.add_column("aliases", sa.Column("merged", JSONB()))
    op.add_column("enrolments", _moment("lms_seen_at"))
    op.add_column("enrolments", sa.Column("roster_role", sa.Text()))
    op.create_table(
        "imported_rows",
        _owner("import_id", "imports", primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("student", sa.Text(), primary_key=True),
        _owner("enrolment_id", "enrolments", index=True),
        sa.Column("fields", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("rows", sa.JSON(), nullable=False),
        _moment("oldest_response_at"),
    )
    _partial_index("imported_rows_responses_idx", "imported_rows", "oldest_response_at IS NOT NULL")
    op.create_table(
        "stated_details",
        _owner("course_id", "courses"),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("subject", "key", "detail", "speaker")),
        _owner("import_id", "imports", nullable=True, index=True),
        _owner("enrolment_id", "enrolments", nullable=True, index=True),
        sa.Column("value", JSONB(), nullable=False),
        _moment("stated_at", nullable=False),
    )
    _identity_index("stated_details", "course_id", "subject", "key", "detail", "speaker", last="import_id")
    op.create_index(
        "stated_details_alias_idx",
        "stated_details",
        ["detail"],
        postgresql_where=sa.text("subject = 'alias'"),
    )
    op.create_table(
        "waiting_uploads",
        sa.Column("key", sa.Uuid(), primary_key=True),
        _owner("course_id", "courses", index=True),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        _moment("created_at", nullable=False, server_default=sa.func.now()),
    )
    op.create_table(
        "replaced_scores",
        _owner("enrolment_id", "enrolments"),
        sa.Column("event_id", sa.BigInteger()),
        _owner("assessment_id", "assessments"),
        sa.Column("score", sa.Double()),
        sa.Column("max_score", sa.Double(), nullable=False),
        _moment("occurred_at", nullable=False),
        sa.Column("local_time", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    _identity_index("replaced_scores", "enrolment_id", "assessment_id", "occurred_at", last="event_id")
    _partial_index("replaced_scores_event_id_idx", "replaced_scores", "event_id IS NOT NULL")


def _note_what_the_lms_said() -> None:
    """Names and aliases bear no mark of who gave them, so they all count as the LMS's."""
    op.execute("UPDATE people SET lms_name = name WHERE name IS NOT NULL")
    op.execute("UPDATE aliases SET lms_owner = people.key FROM people WHERE people.id = person_id")
    own = "WHERE enrolment_id = enrolments.id AND event_id"
    signs = [f"(SELECT min(occurred_at) FROM {table} {own} IS NOT NULL)" for table in _FACT_TABLES]
    imported = " OR ".join(f"EXISTS (SELECT FROM {table} {own} IS NULL)" for table in _FACT_TABLES)
    op.execute(f"""
        UPDATE enrolments SET lms_seen_at = least({", ".join(signs)},
            (SELECT min(taken_at) FROM snapshots WHERE enrolment_id = enrolments.id),
            CASE WHEN NOT ({imported}) THEN coalesce(joined_at, now()) END)
        WHERE confirmed
    """)


def _course_file(course_id: int) -> None:
    """A course's dates are a file's if the audit log shows one, and otherwise they were set by hand."""
    statement = """
        SELECT count(*) FROM courses c JOIN sources s ON s.id = source_id
        WHERE c.id = :course AND starts_on IS NOT NULL AND EXISTS (
            SELECT FROM audit_log WHERE (action, source, course) = ('import', s.name, c.key)
                AND details ->> 'kind' = 'course')
    """
    if import_id := _add_import(course_id, "course", _run(statement, course=course_id).scalar()):
        statement = f"""
            INSERT INTO stated_details ({_DETAIL_COLUMNS})
            SELECT id, 'course', '', detail, speaker, import_id, NULL, value, now()
            FROM courses, LATERAL (VALUES
                ('dates', 'lms', NULL, CAST('null' AS jsonb)), ('timezone', 'lms', NULL, '"UTC"'),
                ('dates', 'operator''s file', CAST(:id AS bigint), jsonb_build_array(starts_on, ends_on)),
                ('timezone', 'operator''s file', :id, to_jsonb(timezone))
            ) AS said (detail, speaker, import_id, value) WHERE id = :course
        """
        _run(statement, course=course_id, id=import_id)


def _contents(course_id: int) -> None:
    """A bank brought its questions, their categories with those above them, and the links between those."""
    mapped = """(
        SELECT concept FROM map_entries, jsonb_array_elements_text(value) AS concept
        WHERE course_id = :course AND subject = 'question_concepts' AND origin = '{}')"""
    categories = f"""(
        SELECT array_to_string((string_to_array(concept, '/'))[1:depth], '/')
        FROM {mapped.format("bank")} AS own,
            generate_series(1, cardinality(string_to_array(concept, '/'))) AS depth)"""
    conditions = {
        "moodle-questions": f"""origin = 'bank'
            OR subject IN ('concept', 'concept_name') AND key IN {categories}
            OR subject = 'link' AND key IN {categories} AND starts_with(target, key || '/')""",
        "questions": f"subject LIKE 'question%' OR subject = 'concept' AND key IN {mapped.format('file')}",
        "links": "subject = 'link'",
        "concepts": "true",
    }
    for kind, condition in conditions.items():
        unowned = (
            f"course_id = :course AND import_id IS NULL AND origin IN ('file', 'bank') AND ({condition})"
        )
        things = f"SELECT count(DISTINCT (key, target)) FROM map_entries WHERE {unowned}"
        if import_id := _add_import(course_id, kind, _run(things, course=course_id).scalar()):
            _run(f"UPDATE map_entries SET import_id = :id WHERE {unowned}", course=course_id, id=import_id)


def _roster(course_id: int) -> None:
    """Share out each person's one row of roster between the LMS, a teacher's hand and the files."""
    statement = f"""
        CREATE TEMP TABLE listed AS
        SELECT enrolment_id, {_KEY} AS key, detail, value, CASE
            WHEN detail IN ('listed', 'role') AND by_lms OR detail = 'left' AND lti.listed IS FALSE THEN 'lms'
            WHEN detail = 'role' AND f.role = 'other' AND lms_seen_at IS NOT NULL THEN 'hand'
            WHEN detail = 'name' THEN 'teacher''s file' ELSE {_SPEAKER_OF_FILE} END AS speaker
        FROM standings f {_ENROLLED} LEFT JOIN lti_members lti USING (enrolment_id), LATERAL (
            SELECT lti.enrolment_id IS NOT NULL OR EXISTS (
                SELECT FROM page_links link WHERE (link.course_id, link.person_id) = (e.course_id, p.id))
        ) AS launched (by_lms), LATERAL (VALUES
            ('listed', to_jsonb(true)), ('role', to_jsonb(f.role)), ('result', to_jsonb(f.result)),
            ('left', {_written("occurred_at", "local_time")}), ('name', to_jsonb(roster_name)),
            ('section', to_jsonb(nullif(roster_sections, '{{}}')))
        ) AS said (detail, value)
        WHERE event_id IS NULL AND value IS NOT NULL
    """
    _run(statement.replace(":course", str(course_id)))
    people = _run("SELECT count(DISTINCT key) FROM listed WHERE speaker LIKE '%file'").scalar()
    statement = f"""
        INSERT INTO stated_details ({_DETAIL_COLUMNS})
        SELECT :course, 'member', key, detail, speaker,
            CASE WHEN speaker LIKE '%file' THEN CAST(:id AS bigint) END, enrolment_id, value, now()
        FROM listed ON CONFLICT DO NOTHING
    """
    _run(statement, course=course_id, id=_add_import(course_id, "roster", people))
    _run("DROP TABLE listed")


def _facts(course_id: int) -> None:
    """Only a Grades report gave answers a quiz, so each quiz's grades are known apart from other answers."""
    time = _written("occurred_at", "local_time")
    layouts = {  # the kind of import, its assessment, the fields and their values, and the order of rows
        "answers": (
            "CASE WHEN to_minute THEN 'moodle-grades' ELSE 'answers' END, quiz",
            "{time,question,correct,quiz,response,to_minute}",
            "question, correct, quiz, response, to_minute",
            "attempt",
        ),
        "activity": ("'activity', CAST(NULL AS text)", "{time,type,count}", "type, count", "type"),
        "scores": (
            "CASE WHEN to_minute THEN 'moodle-grades' ELSE 'scores' END, a.key",
            "{time,assessment,score,max_score,to_minute}",
            "a.key, score, max_score, to_minute",
            "a.key",
        ),
    }
    import_of: dict[tuple[str, str | None], int | None] = {}
    for table, (origin, fields, values, order) in layouts.items():
        named = "JOIN assessments a ON a.id = assessment_id" if table == "scores" else ""
        rows = f"FROM (SELECT * FROM {table} WHERE event_id IS NULL) f {_ENROLLED} {named}"
        written = time.replace("local_time", "f.local_time")
        origins: Any = _run(
            f"SELECT {origin}, count(*) {rows} GROUP BY 1, 2 ORDER BY 1, 2", course=course_id
        ).all()
        for kind, assessment, count in origins:
            if (kind, assessment) not in import_of:
                import_of[kind, assessment] = _add_import(course_id, kind, count, assessment)
            oldest = "min(occurred_at) FILTER (WHERE response IS NOT NULL)" if table == "answers" else "NULL"
            statement = f"""
                WITH own AS (
                    SELECT enrolment_id, {_KEY} AS key, {_SPEAKER_OF_FILE} AS speaker,
                        json_agg(json_build_array({written}, {values}) ORDER BY occurred_at, {order}) AS rows,
                        CAST({oldest} AS timestamptz) AS oldest
                    {rows} WHERE ({origin})
                        IS NOT DISTINCT FROM (CAST(:kind AS text), CAST(:assessment AS text))
                    GROUP BY 1, 2, 3
                ), saved AS (
                    INSERT INTO imported_rows
                    SELECT :id, '{table}', key, enrolment_id, '{fields}', rows, oldest FROM own
                )
                INSERT INTO stated_details ({_DETAIL_COLUMNS})
                SELECT :course, 'member', key, 'first_seen', speaker, :id, enrolment_id,
                    CAST(rows -> 0 -> 0 AS jsonb), now()
                FROM own ON CONFLICT DO NOTHING
            """
            _run(
                statement, course=course_id, id=import_of[kind, assessment], kind=kind, assessment=assessment
            )


def _assessments(course_id: int) -> None:
    """An assessment is the LMS's unless only imported rows name it. A due date with no event is a file's."""
    statement = f"""
        WITH described AS (
            SELECT a.*,
                (SELECT max(id) FROM imports WHERE course_id = :course AND assessment = a.key) AS import_id
            FROM assessments a WHERE course_id = :course
        ), sent AS (
            SELECT a.key FROM scores {_ENROLLED} JOIN assessments a ON a.id = assessment_id
            WHERE event_id IS NOT NULL
            UNION SELECT quiz FROM answers {_ENROLLED} WHERE event_id IS NOT NULL AND quiz IS NOT NULL
        )
        INSERT INTO stated_details ({_DETAIL_COLUMNS})
        SELECT course_id, 'assessment', key, detail, CASE WHEN by_file THEN 'operator''s file' ELSE 'lms' END,
            CASE WHEN by_file THEN import_id END, CAST(NULL AS bigint), value,
            coalesce(CAST(stated_at ->> detail AS timestamptz), CASE WHEN detail = 'due_at' THEN
                coalesce(due_stated_at, CASE WHEN by_file THEN now() ELSE '9000-01-01Z' END) END,
                '1970-01-02Z')
        FROM described, LATERAL (VALUES
            ('name', to_jsonb(name)), ('url', to_jsonb(url)), ('attempts', to_jsonb(attempts)),
            ('visible', to_jsonb(visible)), ('due_at', {_written("due_at", "local_time")}),
            ('opens_at', {_written("opens_at", "opens_local")}),
            ('closes_at', {_written("closes_at", "closes_local")}),
            ('exists', CASE WHEN import_id IS NULL OR key IN (SELECT key FROM sent) THEN to_jsonb(true) END)
        ) AS said (detail, value), LATERAL (
            SELECT detail = 'due_at' AND due_stated_at IS NULL AND import_id IS NOT NULL
        ) AS own (by_file)
        WHERE value IS NOT NULL
        UNION ALL
        SELECT course_id, 'assessment', assessment, 'exists', 'operator''s file', id, NULL, 'true', now()
        FROM imports WHERE course_id = :course AND assessment IS NOT NULL
    """
    _run(statement, course=course_id)
    op.execute("UPDATE stated_details SET stated_at = '9000-01-01Z' WHERE stated_at > '9000-01-01Z'")


def _written(time: str, is_local: str) -> str:
    """Write SQL for a time as JSON, with no zone if it came with none."""
    return f"CASE WHEN {is_local} THEN to_jsonb(CAST({time} AS timestamp)) ELSE to_jsonb({time}) END"


def _add_import(course_id: int, kind: str, rows: int | None, assessment: str | None = None) -> int | None:
    statement = """
        INSERT INTO imports (course_id, kind, rows, assessment) VALUES (:course, :kind, :rows, :assessment)
        RETURNING id
    """
    return (
        _run(statement, course=course_id, kind=kind, rows=rows, assessment=assessment).scalar()
        if rows
        else None
    )


def _run(statement: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _owner(name: str, table: str, *, nullable: bool = False, **options: Any) -> sa.Column[int]:
    reference = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.BigInteger(), reference, nullable=nullable, **options)


def _moment(name: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.DateTime(timezone=True), **options)


def _identity_index(table: str, *columns: str, last: str) -> None:
    op.create_index(f"{table}_identity_idx", table, [*columns, sa.text(f"coalesce({last}, 0)")], unique=True)


def _partial_index(name: str, table: str, condition: str) -> None:
    op.create_index(name, table, [condition.split()[0]], postgresql_where=sa.text(condition))
