"""Storing what one source's events mean. The result does not depend on their order or batching."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Connection

from services.core.readings import Answered, Assessment, Outcome, Question, Reading, Scored, Standing
from services.store import courses, events, facts, jobs, mapping, people

T = TypeVar("T")
Readings = Mapping[int, Reading]  # by event id
Touched = dict[type, set[int]]  # the enrolments whose facts of each kind changed

TEACHES = Standing(role="teacher")


def record(db: Connection, source_id: int, readings: Readings, *, backfill: bool) -> None:
    events.lock_source(db, source_id)
    replayed = facts.delete_facts(db, events.forget_interpretations(db, readings))
    readings = _reject_conflicts(db, source_id, _without_erased(db, source_id, readings))
    events.save_interpretations(db, source_id, readings)

    aliases = {each.alias: each.person for each in readings.values() if each.alias and each.person}
    students = people.link_aliases(db, source_id, aliases)
    by_course: dict[str, dict[int, Reading]] = defaultdict(dict)
    for event_id, reading in readings.items():
        if reading.course and (reading.facts or reading.descriptions):
            by_course[reading.course][event_id] = reading
    course_of = courses.ensure_courses(db, source_id, by_course)
    stale_courses = mapping.save_outcomes(db, source_id, _described(readings.values(), Outcome))
    assessment_of = {}
    for key, of_course in by_course.items():
        stale_courses |= _describe_course(db, course_of[key], list(of_course.values()))
        assessment_of[key] = _save_assessments(db, course_of[key], list(of_course.values()))
    added = _add_facts(db, source_id, readings, course_of, assessment_of)
    voided = _apply_voids(db, source_id, readings)

    answering, standing = (
        {enrolment for touched in (replayed, added, voided) for enrolment in touched.get(kind, ())}
        for kind in (Answered, Standing)
    )
    students |= answering | facts.with_answers(db, people.derive_standings(db, standing))
    jobs.replan_courses(db, stale_courses)
    jobs.replan_students(db, students, backfill=backfill)


def _without_erased(db: Connection, source_id: int, readings: Readings) -> Readings:
    named = {key for each in readings.values() for key in (each.person, each.alias, each.teacher) if key}
    if not (gone := people.erased(db, source_id, named)):
        return readings
    theirs = {event_id for event_id, each in readings.items() if each.person in gone or each.alias in gone}
    events.delete_events(db, theirs)
    for reading in readings.values():
        reading.teacher = None if reading.teacher in gone else reading.teacher
    return {event_id: each for event_id, each in readings.items() if event_id not in theirs}


def _reject_conflicts(db: Connection, source_id: int, readings: Readings) -> Readings:
    """An exact resend never gets this far, so a known id means that its content differs. The first stands."""
    accepted = {event_id: each.id for event_id, each in readings.items() if each.id and not each.rejection}
    holders = events.events_by_key(db, source_id, set(accepted.values()))
    return {
        **readings,
        **{
            event_id: readings[event_id].reject("conflict: an earlier event has the same id")
            for event_id, key in accepted.items()
            if holders.setdefault(key, event_id) != event_id
        },
    }


def _described(readings: Iterable[Reading], kind: type[T]) -> list[tuple[datetime, T]]:
    return [
        (reading.time, each)
        for reading in readings
        for each in reading.descriptions
        if isinstance(each, kind) and reading.time
    ]


def _describe_course(db: Connection, course_id: int, readings: list[Reading]) -> set[int]:
    if name := next((each.course_name for each in readings if each.course_name), None):
        mapping.name_course(db, course_id, name)
    answers = [fact for each in readings for fact in each.facts if isinstance(fact, Answered)]
    in_quizzes = {
        (each.quiz, each.question) for each in answers if each.quiz and each.question and not each.if_mapped
    }
    return (
        mapping.note_questions(
            db, course_id, dict(question for _, question in _described(readings, Question))
        )
        | mapping.note_quiz_questions(db, course_id, in_quizzes)
        | mapping.note_assessed_outcomes(db, course_id, {each.concept for each in answers if each.concept})
    )


def _save_assessments(db: Connection, course_id: int, readings: list[Reading]) -> Mapping[str, int]:
    scored = {fact.assessment for each in readings for fact in each.facts if isinstance(fact, Scored)}
    unnamed = [(None, Assessment(key, None)) for key in scored]
    return facts.save_assessments(db, course_id, [*unnamed, *_described(readings, Assessment)])


def _add_facts(
    db: Connection,
    source_id: int,
    readings: Readings,
    course_of: Mapping[str, int],
    assessment_of: Mapping[str, Mapping[str, int]],
) -> Touched:
    entries = [
        (reading.course, person, event_id, reading.time, of_person)
        for event_id, reading in readings.items()
        if reading.facts and reading.course and reading.time
        for person, of_person in ((reading.person, reading.facts), (reading.teacher, (TEACHES,)))
        if person
    ]
    named = {
        each.person: each.person_name
        for each in readings.values()
        if each.person and each.person_name and (each.facts or each.alias)
    }
    person_of = people.ensure_people(db, source_id, {person for _, person, *_ in entries} | set(named))
    people.name_people(db, {person_of[key]: name for key, name in named.items()}, replace=False)
    first_seen: dict[people.Place, datetime] = {}
    for course, person, _, time, _ in entries:
        place = course_of[course], person_of[person]
        first_seen[place] = min(time, first_seen.get(place, time))
    enrolment_of = people.ensure_enrolments(db, first_seen)

    rows: dict[type, list[tuple[Any, ...]]] = defaultdict(list)
    with_results = set()
    for course, person, event_id, time, of_person in entries:
        enrolment = enrolment_of[course_of[course], person_of[person]]
        for fact in of_person:
            values = (assessment_of[course][fact.assessment], *fact[1:]) if isinstance(fact, Scored) else fact
            rows[type(fact)].append((enrolment, event_id, time, *values))
            if isinstance(fact, Answered) and fact.result:
                with_results.add(enrolment)
    for kind, of_kind in rows.items():
        facts.add_facts(db, kind, of_kind)
    facts.drop_superseded(db, with_results)
    return {kind: {row[0] for row in of_kind} for kind, of_kind in rows.items()}


def _apply_voids(db: Connection, source_id: int, readings: Readings) -> Touched:
    """Either the voiding statement or its target may be the one that has just come."""
    keys = {key for each in readings.values() for key in (each.id, each.voids) if key}
    voided = events.events_by_key(db, source_id, events.voided_keys(db, source_id, keys))
    return facts.delete_facts(db, voided.values())
