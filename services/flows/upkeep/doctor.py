"""What each source and course still lacks, and what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Row

from services.core.records import Course, Source
from services.flows.inbound.xapi_senders import UnplacedActivity, list_unplaced_activities
from services.flows.lti.rosters import roster_problem
from services.flows.upkeep.fetch_problems import connection_problems, fetch_problems
from services.lms import vendor_of
from services.store import courses, sources, totals
from services.store.content import syllabus
from services.store.database import snapshot
from services.store.inbound import connections, fetches, plugin_sites
from services.store.outbound import channels
from services.store.students import answer_counts
from services.store.tables.courses import courses as course_table
from services.store.upkeep import checkup

SILENCE = timedelta(days=1)  # as in the alert
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class CourseReport:
    course: str
    name: str | None
    students: int
    teachers: int
    links: int
    answers: int
    concepts: int
    quizzes_as_concepts: bool
    unmapped_questions: list[checkup.UnmappedQuestion]
    quizzes: list[checkup.QuizCoverage]
    problems: list[str]


@dataclass(frozen=True)
class SourceReport:
    source: str
    last_event: str | None
    problems: list[str]
    rejected_events: list[checkup.Rejections]
    unplaced_activities: list[UnplacedActivity]
    courses: list[CourseReport]


def examine(source_name: str | None, course_key: str | None) -> list[SourceReport]:
    with snapshot() as db:
        chosen = [sources.get_source(db, source_name)] if source_name else sources.list_sources(db)
        return [_examine_source(db, source, course_key) for source in chosen]


def _examine_source(db: Connection, source: Source, course_key: str | None) -> SourceReport:
    if course_key:
        chosen = [courses.get_course(db, source.name, course_key)]
    else:
        chosen = courses.list_courses(db, course_table.c.source_id == source.id)
    refused = int(totals.read_totals(db).get(("intake_responses", ("401",)), 0))
    last = checkup.last_event(db, source.id)
    rejected = checkup.rejections(db, source.id, course_key)
    if contact := plugin_sites.find_contact(db, source.id):
        problems = list(_plugin_problems(db, source, contact, has_sent=last is not None))
    elif connection := connections.find_connection(db, source.id):  # which needs no events
        problems = [*connection_problems(db, connection), *(_sender_problems(last, refused) if last else ())]
    else:
        problems = list(_sender_problems(last, refused))
        if vendor_of(source.kind).fetcher:
            problems.append(f"Its quizzes' marks are not read. Run `recourse source connect {source.name}`.")
    if count := sum(each.events for each in rejected):
        problems.append(
            f"Events stored but not used: {count:,}. After fixing a cause, run `recourse replay`."
        )
    if unplaced := list_unplaced_activities(db, source.id):
        problems.append(
            f"Some statements name no course. Run `recourse source name-course {source.name} --course ID`, "
            "with `--activity` if the source has several."
        )
    return SourceReport(
        source=source.name,
        last_event=last.received_at.astimezone(UTC).isoformat(timespec="seconds") if last else None,
        problems=problems,
        rejected_events=rejected,
        unplaced_activities=unplaced,
        courses=[_examine_course(db, course, vendor_of(source.kind).name) for course in chosen],
    )


def _plugin_problems(db: Connection, source: Source, contact: Row, *, has_sent: bool) -> Iterator[str]:
    if contact.expires_at:
        yield (
            f"The plugin at {contact.url} last used a secret that works until "
            f"{contact.expires_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC. Paste the new `plugin_address`."
        )
    if not has_sent:
        yield "The plugin has connected, but sent no course. Choose courses in its settings, and check cron."
    elif (silence := datetime.now(UTC) - contact.heard_at) > SILENCE:
        yield f"The plugin has been silent for {silence // HOUR} hours. See its status page in Moodle."
    for channel in channels.list_channels(db):
        if channel.disabled and (channel.source, channel.kind) == (source.name, channels.PLUGIN):
            yield f"Notes do not reach Moodle's inbox. Run `recourse channel enable {channel.id}`."


def _sender_problems(last: checkup.LastEvent | None, refused: int) -> Iterator[str]:
    if not last:
        yield "No event has arrived. Check the address and the secret in the LMS."
        if refused:
            yield f"Requests to any source that had a wrong name or secret: {refused:,}."
    elif (silence := datetime.now(UTC) - last.received_at) > SILENCE:
        yield (
            f"The source has been silent for {silence // HOUR} hours. Check its sender, and recover what "
            "was missed as the runbook says under Outages."
        )
    elif last.occurred_at.year > 1970 and (late := last.received_at - last.occurred_at) > HOUR:
        hours = late / HOUR
        yield f"The newest event arrived {hours:,.0f} hours after it happened. The sender may be behind."


def _examine_course(db: Connection, course: Course, lms: str) -> CourseReport:
    counted = answer_counts.count_answers(db, course.id)
    report = CourseReport(
        course=course.key,
        name=course.name,
        **vars(checkup.count_course(db, course)),
        answers=counted.answers,
        concepts=len(syllabus.concepts_in_use(db, course)),
        quizzes_as_concepts=not syllabus.is_mapped(db, course.id),
        unmapped_questions=checkup.unmapped_questions(db, course) if counted.unmapped_answers else [],
        quizzes=checkup.quiz_coverage(db, course),
        problems=[],
    )
    fetch = fetches.find_fetch(db, course.id)
    problems = list(fetch_problems(fetch)) if fetch else []
    if plugin_sites.reports_course(db, course.id):
        problems += _reported_course_problems(course, report, lms)
    elif not fetch:
        problems += _course_problems(course, report, checkup.unlinked_people(db, course))
    if problem := roster_problem(db, course):
        problems.append(f"The last fetch of its roster had a problem. {problem}")
    return replace(report, problems=problems)


def _reported_course_problems(course: Course, report: CourseReport, lms: str) -> Iterator[str]:
    """List the problems of a course that has snapshots. Their cure is in the LMS, and not in a file."""
    if not course.starts_on:
        yield f"It has no dates, so its weekly review has to guess them. Give it an end date in {lms}."
    if not report.answers:
        yield "No student has answered a marked quiz question yet, so it has no study plans."
    if report.quizzes_as_concepts:
        yield "Its question bank has no categories, so each quiz stands in for a concept."
    if waiting := sum(quiz.usable_share < 1 for quiz in report.quizzes):
        yield f"Quizzes with answers that wait for marking in {lms}: {waiting:,}."
    if not report.teachers:
        yield "Nobody is enrolled in it as a teacher."


def _course_problems(course: Course, report: CourseReport, unlinked: int) -> Iterator[str]:
    if not course.starts_on:
        yield "It has no dates, so its weekly review has to guess them. Import a `course` file."
    if not report.answers:
        yield "It has no answers known to be right or wrong, so it gets no study plans."
    if report.quizzes_as_concepts:
        yield "It has no question map, so each quiz stands in for a concept. Import a `questions` file."
    elif unmapped := report.unmapped_questions:
        yield f"Unmapped questions: {len(unmapped):,}. Each counts under its quiz until it has a concept."
    if not report.links:
        yield "It has no concept graph, so one is inferred from the answers. Import a `links` file."
    if partial := sum(quiz.usable_share < 1 for quiz in report.quizzes):
        yield f"Quizzes with unmarked answers: {partial:,}. Import `moodle-grades` or `answers` for them."
    if not report.teachers:
        yield "No teacher is known, so any staff count as students. Import a `roster` with their `role`."
    if unlinked:
        yield f"Students known only by user_uuid: {unlinked:,}. Import a `roster` with it as `alias`."
