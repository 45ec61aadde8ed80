"""What is known of the marks in a student's quiz attempts, for `flows.inbound.marking` to weigh."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, text

from services.core.readings import AttemptState
from services.store.inbound.counting import COUNTED_ANSWERS

# A Grades report drops the seconds, and the event can come a second after the attempt's end.
SAME_MINUTE = timedelta(seconds=61)
# A report is in its downloader's time zone, which is unknown while the course has only the default.
MAX_ZONE_OFFSET = timedelta(hours=14)
ZONE_IS_UNSET = "(SELECT timezone = 'UTC' FROM courses WHERE courses.id = {})"

StudentAndQuiz = tuple[int, str]

_IDS = "CAST(:ids AS bigint[])"
_CHOSEN = "(CAST(:quizzes AS text[]) IS NULL OR quiz = ANY(CAST(:quizzes AS text[])))"


class StoredReport(NamedTuple):
    event_id: int
    attempt: int
    state: AttemptState
    score_share: float | None


class StoredAnswer(NamedTuple):
    enrolment_id: int
    time: datetime
    question: str
    attempt: int
    event_id: int | None  # None for a row of a Grades report
    current_question: str  # the id that the question has had since its last edit
    stated: bool | None  # the mark that it came with
    correct: bool | None
    merged: bool


@dataclass
class QuizEvidence:
    """What events and Grades reports say of one student's attempts at one quiz, oldest first."""

    reports: list[StoredReport] = field(default_factory=list)
    sent: list[StoredAnswer] = field(default_factory=list)
    graded: list[StoredAnswer] = field(default_factory=list)
    zone_is_unset: bool = False


def load_evidence(
    db: Connection, enrolment_ids: Collection[int], quizzes: Collection[str] | None
) -> dict[StudentAndQuiz, QuizEvidence]:
    """Load the students' quizzes in which a mark may be overruled. Our own plugin's marks never are."""
    values = {"ids": list(enrolment_ids), "quizzes": None if quizzes is None else list(quizzes)}
    evidence: dict[StudentAndQuiz, QuizEvidence] = defaultdict(QuizEvidence)
    statement = f"""
        SELECT enrolment_id, quiz, event_id, attempt, state, score_share FROM attempt_reports
        WHERE enrolment_id = ANY({_IDS}) AND {_CHOSEN} ORDER BY occurred_at, attempt, score_share
    """
    for enrolment_id, quiz, *report in db.execute(text(statement), values):
        evidence[enrolment_id, quiz].reports.append(StoredReport(*report))
    # A student at a time, so that each is read through an index however stale the statistics are.
    statement = f"""
        SELECT {ZONE_IS_UNSET.format("e.course_id")}, own.* FROM enrolments e, LATERAL (
            SELECT array_agg(DISTINCT quiz) AS quizzes FROM (
                SELECT quiz FROM attempt_reports WHERE enrolment_id = e.id
                UNION ALL SELECT quiz FROM answers WHERE enrolment_id = e.id AND (to_minute OR overruled)
            ) AS weighed WHERE {_CHOSEN} HAVING count(*) > 0
        ) AS concerned, LATERAL (
            SELECT quiz, enrolment_id, occurred_at, question, attempt, event_id,
                coalesce((SELECT same_as FROM questions WHERE course_id = e.course_id AND key = a.question),
                    question),
                CASE WHEN overruled THEN sent_correct ELSE correct END, correct, merged
            FROM answers a
            WHERE enrolment_id = e.id AND quiz = ANY(concerned.quizzes) AND question IS NOT NULL
                AND (to_minute OR event_id IS NOT NULL)
                AND (SELECT true FROM snapshots WHERE event_id = a.event_id LIMIT 1) IS NULL OFFSET 0
        ) AS own
        WHERE e.id = ANY({_IDS}) ORDER BY occurred_at, attempt
    """
    for zone_is_unset, quiz, *columns in db.execute(text(statement), values).all():
        answer = StoredAnswer(*columns)
        own = evidence[answer.enrolment_id, quiz]
        (own.sent if answer.event_id else own.graded).append(answer)
        own.zone_is_unset = zone_is_unset
    return evidence


def save_marks(db: Connection, answers: Sequence[StoredAnswer]) -> None:
    """Store each answer's `correct` and `merged`. An overruled mark is kept, so that it can come back."""
    statement = f"""
        UPDATE answers a SET correct = new.correct, merged = new.merged,
            overruled = new.correct IS DISTINCT FROM stated,
            sent_correct = CASE WHEN new.correct IS DISTINCT FROM stated THEN stated END
        FROM unnest({_IDS}, CAST(:time AS timestamptz[]), CAST(:question AS text[]),
            CAST(:attempt AS bigint[]), CAST(:event_id AS bigint[]), CAST(:stated AS boolean[]),
            CAST(:correct AS boolean[]), CAST(:merged AS boolean[])
        ) AS new (enrolment_id, occurred_at, question, attempt, event_id, stated, correct, merged)
        WHERE a.enrolment_id = ANY({_IDS})
            AND (a.enrolment_id, a.occurred_at, a.question, a.attempt, coalesce(a.event_id, 0))
                = (new.enrolment_id, new.occurred_at, new.question, new.attempt, coalesce(new.event_id, 0))
    """
    if answers:
        columns = dict(zip(StoredAnswer._fields, map(list, zip(*answers, strict=True)), strict=True))
        db.execute(text(statement), columns | {"ids": columns["enrolment_id"]})


def drop_scores(db: Connection, event_ids: Collection[int]) -> None:
    for table in ("scores", "replaced_scores") if event_ids else ():
        db.execute(text(f"DELETE FROM {table} WHERE event_id = ANY({_IDS})"), {"ids": list(event_ids)})


def settle_scores(
    db: Connection,
    enrolment_ids: Collection[int],
    quizzes: Collection[str] | None,
    offsets: Mapping[StudentAndQuiz, timedelta],
) -> None:
    """Set aside events' scores of the attempts that a Grades report has scored, and restore the others.

    `offsets` says how far a report's clock is ahead of the events', wherever it is.
    """
    quiz = "(SELECT key FROM assessments WHERE id = sent.assessment_id)"
    ahead = f"CAST(offsets -> CAST(sent.enrolment_id AS text) ->> {quiz} AS interval)"
    sent_at = f"sent.occurred_at + coalesce({ahead}, '0')"
    is_graded = f"""(
        SELECT true FROM scores graded, CAST(:offsets AS jsonb) AS offsets
        WHERE (graded.enrolment_id, graded.assessment_id) = (sent.enrolment_id, sent.assessment_id)
            AND graded.to_minute AND graded.occurred_at <= {sent_at}
            AND graded.occurred_at > {sent_at} - :minute LIMIT 1
    )"""
    columns = "enrolment_id, event_id, assessment_id, score, max_score, occurred_at"
    moves = [("scores", "replaced_scores", is_graded), ("replaced_scores", "scores", f"{is_graded} IS NULL")]
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    for (enrolment_id, key), offset in offsets.items():
        seconds[str(enrolment_id)][key] = offset.total_seconds()
    values = {
        "ids": list(enrolment_ids),
        "quizzes": None if quizzes is None else list(quizzes),
        "offsets": orjson.dumps(seconds).decode(),
        "minute": SAME_MINUTE,
    }
    for origin, destination, condition in moves:
        statement = f"""
            WITH moving AS (
                DELETE FROM {origin} sent WHERE enrolment_id = ANY({_IDS}) AND event_id IS NOT NULL
                    AND (CAST(:quizzes AS text[]) IS NULL OR {quiz} = ANY(CAST(:quizzes AS text[])))
                    AND {condition}
                RETURNING {columns}
            )
            INSERT INTO {destination} ({columns}) SELECT * FROM moving
        """
        db.execute(text(statement), values)


def with_grades(db: Connection, course_id: int) -> set[int]:
    """Find the course's enrolments that have marks from a Grades report."""
    statement = """
        SELECT id FROM enrolments WHERE course_id = :course
            AND (SELECT true FROM answers WHERE enrolment_id = enrolments.id AND to_minute LIMIT 1)
    """
    return set(db.scalars(text(statement), {"course": course_id}))


class CountedMark(NamedTuple):
    """What a mark is known by. It stays the same when the mark changes."""

    enrolment_id: int
    question: str
    part: str
    time: datetime
    attempt: int


def counted_marks(
    db: Connection, enrolment_ids: Collection[int], quizzes: Collection[str]
) -> dict[CountedMark, bool]:
    """Read the marks that count in these quizzes."""
    statement = f"""
        SELECT enrolment_id, question, part, occurred_at, attempt, correct
        FROM unnest({_IDS}) AS asked, LATERAL (
            SELECT * FROM ({COUNTED_ANSWERS}) counted WHERE enrolment_id = asked AND {_CHOSEN} OFFSET 0
        ) AS own
    """
    rows = db.execute(text(statement), {"ids": list(enrolment_ids), "quizzes": list(quizzes)})
    return {CountedMark(*key): correct for *key, correct in rows}
