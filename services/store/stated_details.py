"""What the LMS, teachers and files say of people's places, assessments and courses.

Each speaker's word on a detail is kept apart, so that when an import goes, the word beneath is still there.
The columns that everything else reads are derived from these.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import Connection, text

from services.store.bulk import insert_rows
from services.store.tables.imports import stated_details

# An alias is a detail of its owner, named by the alias itself. A placement's key is its question.
DetailSubject = Literal["member", "alias", "assessment", "placement", "course"]
SpeakerKind = Literal["lms", "hand", "teacher's file", "operator's file"]


class Speaker(NamedTuple):
    kind: SpeakerKind
    import_id: int | None = None

    @property
    def is_teacher(self) -> bool:
        return self.kind in ("hand", "teacher's file")


LMS, HAND = Speaker("lms"), Speaker("hand")


class StatedDetail(NamedTuple):
    course_id: int
    subject: DetailSubject
    key: str  # for a person, the id that the speaker used
    detail: str
    value: Any  # as JSON; None says that there is none
    speaker: Speaker
    stated_at: datetime
    enrolment_id: int | None = None


def save_details(db: Connection, details: Iterable[StatedDetail]) -> None:
    """Store details, each in place of what the same speaker said of it before."""
    rows = {
        (*each[:4], each.speaker): (
            *each[:4],
            *each.speaker,
            each.enrolment_id,
            orjson.dumps(each.value).decode(),
            each.stated_at,
        )
        for each in details
    }
    clauses = """
        ON CONFLICT (course_id, subject, key, detail, speaker, coalesce(import_id, 0)) DO UPDATE
        SET (enrolment_id, value, stated_at) = (excluded.enrolment_id, excluded.value, excluded.stated_at)
    """
    columns = "course_id, subject, key, detail, speaker, import_id, enrolment_id, value, stated_at"
    insert_rows(db, stated_details, columns, rows.values(), clauses)


def load_details(
    db: Connection, course_id: int, subject: DetailSubject, keys: Collection[str]
) -> list[StatedDetail]:
    condition = "course_id = :course AND subject = :subject AND key = ANY(:keys)"
    return _load(db, condition, course=course_id, subject=subject, keys=list(keys))


def load_of_members(db: Connection, enrolment_ids: Collection[int]) -> list[StatedDetail]:
    condition = "enrolment_id = ANY(CAST(:ids AS bigint[])) AND subject = 'member'"
    return _load(db, condition, ids=list(enrolment_ids))


def load_of_import(db: Connection, import_id: int) -> list[StatedDetail]:
    return _load(db, "import_id = :id", id=import_id)


def forget_details(db: Connection, course_id: int, subject: DetailSubject, key: str) -> None:
    statement = "DELETE FROM stated_details WHERE (course_id, subject, key) = (:course, :subject, :key)"
    db.execute(text(statement), {"course": course_id, "subject": subject, "key": key})


def _load(db: Connection, condition: str, **values: object) -> list[StatedDetail]:
    """Load details, the oldest first."""
    statement = f"""
        SELECT course_id, subject, key, detail, value, speaker, import_id, stated_at, enrolment_id
        FROM stated_details WHERE {condition} ORDER BY stated_at, import_id, key
    """
    return [
        StatedDetail._make((*row[:5], Speaker(row.speaker, row.import_id), *row[7:]))
        for row in db.execute(text(statement), values)
    ]


class Words(NamedTuple):
    """The latest word on one detail from each side."""

    lms: StatedDetail | None = None
    hand: StatedDetail | None = None
    file: StatedDetail | None = None


def latest_words(oldest_first: Iterable[StatedDetail]) -> dict[str, Words]:
    """Sort what is said of one thing by detail."""
    words: dict[str, Words] = {}
    for each in oldest_first:
        side = "file" if each.speaker.import_id else each.speaker.kind
        words[each.detail] = words.get(each.detail, Words())._replace(**{side: each})
    return words
