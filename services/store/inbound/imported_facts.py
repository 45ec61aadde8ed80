"""The imported answers, activity and scores that are in force: each import's rows, laid over the earlier."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, text

from services.core.records import Course
from services.core.written_times import moment_of
from services.store.bulk import copy_rows, raw_cursor
from services.store.content import assessments
from services.store.inbound import imported_rows
from services.store.inbound.imported_rows import FactKind, StudentRows

FactKey = tuple[int, datetime, str, int]  # enrolment, moment, question or type or assessment, and attempt
Facts = dict[FactKey, tuple[Any, ...]]  # each with the kind's `VALUES`

VALUES: dict[FactKind, dict[str, Any]] = {  # with what each is when no file speaks of it
    "answers": {"correct": None, "quiz": None, "response": None, "to_minute": False},
    "activity": {"count": 1},
    "scores": {"score": None, "max_score": None, "to_minute": False},
}
_NAMED_BY = {"answers": "question", "activity": "type", "scores": "assessment_id"}
_STUDENTS_AT_ONCE = 200


@dataclass(frozen=True)
class FactChanges:
    """How some students' imported facts of one kind differ from those that are stored."""

    kind: FactKind
    before: Facts  # those that go or change
    after: Facts  # those that come or change
    unchanged: int
    zoneless: Collection[datetime]  # the moments that were written with no zone

    @property
    def enrolment_ids(self) -> set[int]:
        return {key[0] for facts in (self.before, self.after) for key in facts}


def compare_with_import(db: Connection, course: Course, new: Sequence[StudentRows]) -> FactChanges:
    """Work out what a further import's rows, all of one kind, would change."""
    kind, moment = new[0].kind, cache(partial(moment_of, zone=course.timezone))
    times = {row[0] for each in new for row in each.rows}
    moments = set(map(moment, times))
    stored = _load(db, kind, {each.enrolment_id for each in new}, min(moments), max(moments))
    said = _lay_over(stored, new, moment)
    after = {key: values for key, values in said.items() if stored.get(key) != values} if stored else said
    before = {key: stored[key] for key in stored.keys() & after.keys()}
    return FactChanges(kind, before, after, len(said) - len(after), _zoneless(times, moment))


def derive_facts(
    db: Connection, course: Course, kind: FactKind, enrolment_ids: Collection[int]
) -> Iterator[FactChanges]:
    """Work out these students' imported facts afresh, a few students at a time. Yields what that changed."""
    ordered = sorted(enrolment_ids)
    for start in range(0, len(ordered), _STUDENTS_AT_ONCE):
        ids, moment = (
            ordered[start : start + _STUDENTS_AT_ONCE],
            cache(partial(moment_of, zone=course.timezone)),
        )
        surviving = imported_rows.load_rows(db, kind, ids)
        stored, wanted = _load(db, kind, ids, "-infinity", "infinity"), Facts()
        for _, of_import in groupby(surviving, lambda each: each.import_id):
            wanted |= _lay_over(wanted, of_import, moment)
        changes = FactChanges(
            kind,
            before={key: values for key, values in stored.items() if wanted.get(key) != values},
            after={key: values for key, values in wanted.items() if stored.get(key) != values},
            unchanged=0,
            zoneless=_zoneless({row[0] for each in surviving for row in each.rows}, moment),
        )
        save_changes(db, course, changes)
        yield changes


def _zoneless(times: Iterable[datetime], moment: Callable[[datetime], datetime]) -> set[datetime]:
    return {moment(time) for time in times if time.tzinfo is None}


def _lay_over(earlier: Facts, new: Iterable[StudentRows], moment: Callable[[datetime], datetime]) -> Facts:
    """Return the facts that one import speaks of. A field that it lacks keeps its earlier value.

    Rows meet when two ids name one person, or two clock times are one moment. Answers are then separate
    attempts, activity adds up, and the lower score stands.
    """
    said: Facts = {}
    for each in new:
        if each.kind == "answers":
            _add_answers(said, earlier, each, moment)
            continue
        for time, name, *values in each.rows:
            key = each.enrolment_id, moment(time), name, 0
            if key not in said:
                said[key] = tuple(values)
            elif each.kind == "activity":
                said[key] = (said[key][0] + values[0],)
            else:
                said[key] = min(said[key], tuple(values))
    return said


def _add_answers(
    said: Facts, earlier: Facts, each: StudentRows, moment: Callable[[datetime], datetime]
) -> None:
    unsaid = tuple(VALUES["answers"].values())
    places = [each.fields.index(name) if name in each.fields else None for name in VALUES["answers"]]
    attempts: Counter[tuple[datetime, str]] = Counter()
    for row in each.rows:
        asked = moment(row[0]), row[1]
        while (key := (each.enrolment_id, *asked, attempts[asked])) in said:
            attempts[asked] += 1
        known = earlier.get(key, unsaid)
        said[key] = tuple([known[n] if place is None else row[place] for n, place in enumerate(places)])


def _load(
    db: Connection,
    kind: FactKind,
    enrolment_ids: Collection[int],
    first: datetime | str,
    last: datetime | str,
) -> Facts:
    name = "(SELECT key FROM assessments WHERE id = assessment_id)" if kind == "scores" else _NAMED_BY[kind]
    # A student at a time, so that each is read through an index however stale the statistics are.
    statement = f"""
        SELECT own.* FROM unnest(CAST(%s AS bigint[])) AS asked, LATERAL (
            SELECT enrolment_id, occurred_at, {name}, {"attempt" if kind == "answers" else 0},
                {", ".join(VALUES[kind])}
            FROM {kind} WHERE enrolment_id = asked AND event_id IS NULL
                AND occurred_at BETWEEN CAST(%s AS timestamptz) AND CAST(%s AS timestamptz) OFFSET 0
        ) AS own
    """
    with raw_cursor(db) as cursor:
        rows = cursor.execute(statement, (list(enrolment_ids), first, last), binary=True).fetchall()
    # The driver gives the session's zone, in whose repeated hour a time would equal no other.
    in_utc = cache(lambda time, _fold: moment_of(time, "UTC"))
    return {(row[0], in_utc(row[1], row[1].fold), row[2], row[3]): row[4:] for row in rows}


def save_changes(db: Connection, course: Course, changes: FactChanges) -> None:
    kind = changes.kind
    id_of: Mapping[str, int] = assessments.load_ids(db, course.id) if kind == "scores" else {}
    known_by = f"enrolment_id, occurred_at, {_NAMED_BY[kind]}" + (", attempt" if kind == "answers" else "")

    def columns_of(key: FactKey) -> tuple[Any, ...]:
        return (key[0], key[1], id_of[key[2]]) if kind == "scores" else key if kind == "answers" else key[:3]

    if changes.before:
        db.execute(text(f"CREATE TEMP TABLE going AS SELECT {known_by} FROM {kind} WITH NO DATA"))
        copy_rows(db, "going", known_by, map(columns_of, changes.before))
        same = " AND ".join(f"{name} = going.{name}" for name in known_by.split(", "))
        statement = f"""
            DELETE FROM {kind} WHERE ctid = ANY(ARRAY(
                SELECT (SELECT ctid FROM {kind} WHERE {same} AND coalesce(event_id, 0) = 0) FROM going))
        """
        db.execute(text(statement))
        db.execute(text("DROP TABLE going"))
    if changes.after:
        rows = (
            (*columns_of(key), *values, key[1] in changes.zoneless) for key, values in changes.after.items()
        )
        copy_rows(db, kind, f"{known_by}, {', '.join(VALUES[kind])}, local_time", rows)
