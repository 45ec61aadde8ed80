"""Storing what one source's events mean. The result does not depend on their order or batching."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.readings import (
    AS_MARKER,
    Activity,
    Answered,
    Assessment,
    AttemptReport,
    EnrolmentChange,
    Fact,
    LearningOutcome,
    QuestionTitle,
    Reading,
    Scored,
)
from services.core.records import LIVE, REWRITE, WorkKind
from services.flows.content.reported_contents import merge_versions
from services.flows.inbound import marking, snapshot_recording
from services.store import courses, jobs, sources
from services.store.content import assessments, placements, questions
from services.store.content.outcomes import note_assessed_outcomes, save_outcomes
from services.store.inbound import (
    course_directory,
    events,
    facts,
    fetches,
    interpretations,
    last_activity,
    snapshots,
)
from services.store.people import enrolments, erasures, identities
from services.store.students import replanning

T = TypeVar("T")
Readings = Mapping[int, Reading]  # by event id
Touched = Mapping[type, Collection[int]]  # the enrolments whose facts of each kind changed
EventIds = dict[int, list[int]]  # by enrolment

TEACHES = EnrolmentChange(role="teacher", membership=AS_MARKER)


class Placed(NamedTuple):
    event_id: int
    course_id: int
    time: datetime
    reading: Reading


def record(db: Connection, source_id: int, readings: Readings, *, backfill: bool) -> None:
    sources.lock_source(db, source_id)
    replayed = facts.delete_facts(db, interpretations.forget(db, source_id, readings))
    readings = _reject_conflicts(db, source_id, _without_erased(db, source_id, readings))
    interpretations.save(db, source_id, readings)

    aliases = {each.alias: each.person for each in readings.values() if each.alias and each.person}
    students = identities.link_aliases(db, source_id, aliases)
    kept = snapshot_recording.keep_latest(db, source_id, readings)
    placed = _in_courses(db, source_id, kept.readings)
    outcomes = [
        (each.time, outcome)
        for each in readings.values()
        for outcome in each.descriptions
        if isinstance(outcome, LearningOutcome) and each.time
    ]
    # People, then assessments, then questions, then courses: an import locks them in that order too.
    added = _add_facts(db, placed, _find_people(db, source_id, readings))
    changes = assessments.describe_assessments(db, _of_kind(placed, Assessment))
    changes |= save_outcomes(db, source_id, outcomes) | _describe_courses(db, placed)
    changes |= snapshot_recording.follow_courses(db, kept)
    for course_id in sorted({course_id for course_id, *_ in _of_kind(placed, QuestionTitle)}):
        remapped, moved = merge_versions(db, course_id)
        changes, students = changes | remapped, students | moved
    outranked = snapshots.drop_outranked(db, kept.enrolment_ids.union(*added.values()))
    voided = _apply_voids(db, source_id, readings)
    all_touched = (replayed, kept.lost_facts, added, outranked, voided)
    students |= _settle_marks(db, placed, added, [replayed, outranked, voided])

    answering, active, standing = (
        {enrolment for touched in all_touched for enrolment in touched.get(kind, ())}
        for kind in (Answered, Activity, EnrolmentChange)
    )
    last_activity.derive_last_activity(db, answering | active)
    students |= answering | facts.with_answers(db, enrolments.derive_standings(db, standing))
    replanning.record_changes(db, changes)
    refresh = facts.with_answers(db, kept.with_new_access)
    if backfill:
        replanning.replan_students(db, students, REWRITE, refresh=refresh)
    else:
        replanning.replan_students(db, students, LIVE, added.get(Answered), refresh=refresh)
        _prompt_fetches(db, source_id, readings)


def _prompt_fetches(db: Connection, source_id: int, readings: Readings) -> None:
    people_of: dict[str, set[str]] = {}
    for each in readings.values():
        if each.prompts_fetch and each.course:
            people_of.setdefault(each.course, set()).update([each.person] if each.person else ())
    if people_of:
        fetches.prompt(db, source_id, people_of)


def _settle_marks(db: Connection, placed: list[Placed], added: Touched, lost: list[Touched]) -> set[int]:
    """Settle the quizzes that the batch tells of. Which quiz a deleted fact was in is not known."""
    kinds = (Answered, AttemptReport, Scored)
    gaining = {enrolment for kind in kinds for enrolment in added.get(kind, ())}
    losing = {enrolment for touched in lost for kind in kinds for enrolment in touched.get(kind, ())}
    quizzes = {
        fact.quiz
        for each in placed
        for fact in each.reading.facts
        if isinstance(fact, Answered | AttemptReport) and fact.quiz
    }
    quizzes |= {scored.assessment for *_, scored in _of_kind(placed, Scored)}
    return marking.settle_marks(db, gaining - losing, quizzes) | marking.settle_marks(db, losing)


def _without_erased(db: Connection, source_id: int, readings: Readings) -> Readings:
    named = {
        key for it in readings.values() for key in (it.person, it.alias, it.teacher, *it.mentions) if key
    }
    if not (gone := erasures.find_erased(db, source_id, named)):
        return readings
    theirs = {event_id for event_id, each in readings.items() if each.person in gone or each.alias in gone}
    events.delete_events(db, theirs)
    erasures.extend_erasures(
        db, source_id, {readings[each].person for each in theirs} | {readings[each].alias for each in theirs}
    )
    naming = [event_id for event_id, each in readings.items() if not gone.isdisjoint(each.mentions)]
    events.empty_events(db, naming)
    for event_id in naming:
        readings[event_id].mentions = ()
    for reading in readings.values():
        reading.teacher = None if reading.teacher in gone else reading.teacher
    return {event_id: each for event_id, each in readings.items() if event_id not in theirs}


def _reject_conflicts(db: Connection, source_id: int, readings: Readings) -> Readings:
    """Reject events whose id is taken. An exact resend never gets this far, so their content differs."""
    accepted = {event_id: each.id for event_id, each in readings.items() if each.id and not each.rejection}
    holders = interpretations.events_by_key(db, source_id, set(accepted.values()))
    return {
        **readings,
        **{
            event_id: readings[event_id].reject("conflict: an earlier event has the same id")
            for event_id, key in accepted.items()
            if holders.setdefault(key, event_id) != event_id
        },
    }


def _in_courses(db: Connection, source_id: int, readings: Readings) -> list[Placed]:
    useful = [
        (event_id, each.course, each.time, each)
        for event_id, each in readings.items()
        if each.course and each.time and (each.facts or each.descriptions)
    ]
    keys = {course for _, course, *_ in useful}
    course_of = courses.find_course_ids(db, source_id, keys)
    for key in sorted(keys - course_of.keys()):
        course_of[key] = courses.ensure_course(db, source_id, key).id
        if course_directory.queue_unplaced(db, source_id, key):
            jobs.kinds_to_wake(db).add(WorkKind.INTERPRET)
    return [Placed(event_id, course_of[course], time, each) for event_id, course, time, each in useful]


def _of_kind(placed: list[Placed], kind: type[T]) -> list[tuple[int, datetime, T]]:
    """The facts or descriptions of one kind, each with its course and time."""
    return [
        (course_id, time, each)
        for _, course_id, time, reading in placed
        for each in (*reading.facts, *reading.descriptions)
        if isinstance(each, kind)
    ]


def _describe_courses(db: Connection, placed: list[Placed]) -> set[CourseChange]:
    titles = _of_kind(placed, QuestionTitle)
    # An LMS that sends snapshots says what each quiz holds now, which its old answers do not show.
    answers = _of_kind([each for each in placed if not each.reading.snapshot], Answered)
    names = {(course_id, each.question): each.name for course_id, _, each in titles}
    answered = placements.latest_times(
        ((course_id, answer.quiz, answer.question), time)
        for course_id, time, answer in answers
        if answer.quiz and answer.question and not answer.if_mapped
    )
    outcomes = {(course_id, answer.concept) for course_id, _, answer in answers if answer.concept}
    changes = questions.note_questions(db, names) | placements.note_answered(db, answered)
    changes |= questions.save_texts(
        db, ((course, it.question, it.text, time) for course, time, it in titles if it.text)
    )
    changes |= note_assessed_outcomes(db, outcomes)
    courses.name_courses(db, {each.course_id: name for each in placed if (name := each.reading.course_name)})
    return changes


def _find_people(db: Connection, source_id: int, readings: Readings) -> dict[str, int]:
    telling = [each for each in readings.values() if each.facts or each.alias]
    keys = {key for each in telling for key in (each.person, each.teacher) if key}
    person_of = identities.ensure_people(db, source_id, keys)
    names = {person_of[each.person]: each.person_name for each in telling if each.person and each.person_name}
    identities.name_people(db, names, replace=False)
    return person_of


def _add_facts(db: Connection, placed: list[Placed], person_of: Mapping[str, int]) -> dict[type, EventIds]:
    entries = [
        ((course_id, person_of[person]), event_id, time, of_person)
        for event_id, course_id, event_time, reading in placed
        for person, time, of_person in _facts_by_time(reading, event_time)
        if person and reading.facts
    ]
    first_seen: dict[enrolments.CourseAndPerson, datetime] = {}
    for place, _, time, _ in entries:
        first_seen[place] = min(time, first_seen.get(place, time))
    enrolment_of = enrolments.ensure_enrolments(db, first_seen)
    scored = {(course_id, each.assessment) for course_id, _, each in _of_kind(placed, Scored)}
    described = {(course_id, each.assessment) for course_id, _, each in _of_kind(placed, Assessment)}
    assessment_of = assessments.ensure_assessments(db, scored | described)

    rows: dict[type, list[tuple[Any, ...]]] = defaultdict(list)
    with_results = set()
    for place, event_id, time, of_person in entries:
        for fact in of_person:
            values = (
                (assessment_of[place[0], fact.assessment], *fact[1:]) if isinstance(fact, Scored) else fact
            )
            rows[type(fact)].append((enrolment_of[place], event_id, time, *values))
            if isinstance(fact, Answered) and fact.result:
                with_results.add(enrolment_of[place])
    for kind, of_kind in rows.items():
        facts.add_facts(db, kind, of_kind)
    facts.drop_superseded(db, with_results)
    added: dict[type, EventIds] = {kind: defaultdict(list) for kind in rows}
    for kind, of_kind in rows.items():
        for row in of_kind:
            added[kind][row[0]].append(row[1])
    return added


def _facts_by_time(reading: Reading, time: datetime) -> list[tuple[str | None, datetime, tuple[Fact, ...]]]:
    """List a reading's facts, with whom they are about and when they happened."""
    if reading.fact_times:
        return [
            (reading.person, own, (fact,))
            for own, fact in zip(reading.fact_times, reading.facts, strict=True)
        ]
    return [(reading.person, time, reading.facts), (reading.teacher, time, (TEACHES,))]


def _apply_voids(db: Connection, source_id: int, readings: Readings) -> Touched:
    """Delete the facts of voided events, whether the voiding statement or its target came first."""
    keys = {key for each in readings.values() for key in (each.id, each.voids) if key}
    voided = interpretations.events_by_key(db, source_id, interpretations.voided_keys(db, source_id, keys))
    return facts.delete_facts(db, voided.values())
