"""The daily digest of study plans, and the weekly one of groups. They hold counts and a link."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.deliveries import Letter
from services.core.facts import facts_of
from services.core.language import N_, _, format_list, in_language, ngettext
from services.core.records import Course
from services.core.weekly import Findings
from services.events.values import fingerprint
from services.flows.outbound.messages import queue_letters
from services.flows.outbound.signatures import course_link
from services.flows.transaction import transaction
from services.store import courses
from services.store.database import snapshot
from services.store.outbound import channels, digests
from services.store.people.languages import load_language_of

MORNING, EVENING = time(7), time(19)
_DAY = timedelta(days=1)
_HOW_TO_TURN_OFF = {
    "daily": N_("You can turn this daily digest off there, under Set-up."),
    "weekly": N_("You can turn this weekly digest off there, under Set-up."),
}
# A plan is dated when its transaction starts, so the last ones of a period need a moment to appear.
_SETTLING = timedelta(minutes=2)


def queue_daily_digests(now: datetime) -> None:
    with snapshot() as db:
        candidates = digests.courses_with_messenger(db)
    for course_id, timezone, covered in candidates:
        until = _last_morning(now - _SETTLING, ZoneInfo(timezone))
        if covered is None or covered < until:
            with transaction() as db:
                _queue_daily(db, courses.course_by_id(db, course_id), until)


def _last_morning(moment: datetime, zone: ZoneInfo) -> datetime:
    local = moment.astimezone(zone)
    return datetime.combine(local.date() - _DAY * (local.time() < MORNING), MORNING, zone)


def _queue_daily(db: Connection, course: Course, until: datetime) -> None:
    after = digests.lock_progress(db, course.id).plans_until or until - _DAY
    if after >= until:
        return  # another beat was first
    digests.save_progress(db, course.id, plans_until=until)
    plans, students = digests.count_new_plans(db, course.id, after, until)
    if plans:
        subject = partial(_daily_subject, course, plans, students)
        _queue(db, course, "daily", until.astimezone(UTC).isoformat(), subject, None)


def _daily_subject(course: Course, plans: int, students: int) -> str:
    return ngettext(
        "%(course)s: %(count)s new study plan for %(students)s",
        "%(course)s: %(count)s new study plans for %(students)s",
        plans,
        course=_title(course),
        students=_counted_students(students),
    )


def queue_weekly_digest(
    db: Connection, course: Course, as_of: date, findings: Findings, now: datetime
) -> None:
    """Queue the week's one digest, unless the groups and plans are those that were last announced."""
    groups = sorted((sorted(group.members), facts_of(group.plan)) for group in findings.groups)
    singles = sorted(
        (own.student, facts_of(own.plan)) for own in findings.risks if own.plan and own.plan.within_reach
    )
    news = fingerprint(groups, singles)
    if digests.lock_progress(db, course.id).groups_fingerprint == news:
        return
    digests.save_progress(db, course.id, groups_fingerprint=news)
    if groups or singles:
        zone = ZoneInfo(course.timezone)
        due_at = None if MORNING <= now.astimezone(zone).time() < EVENING else _last_morning(now, zone) + _DAY
        members = sum(len(group.members) for group in findings.groups)
        subject = partial(_weekly_subject, course, len(groups), members, len(singles))
        _queue(db, course, "weekly", f"{as_of:%G-W%V}", subject, due_at)


def _weekly_subject(course: Course, groups: int, members: int, singles: int) -> str:
    whom = []
    if groups:
        students = _counted_students(members)
        whom.append(
            ngettext(
                "%(count)s group (%(students)s)", "%(count)s groups (%(students)s)", groups, students=students
            )
        )
    if singles:
        whom.append(ngettext("%(count)s individual student", "%(count)s individual students", singles))
    return _("%(course)s: this week's plans for %(whom)s", course=_title(course), whom=format_list(whom))


def _title(course: Course) -> str:
    return (course.name or _("Course %(key)s", key=course.key))[:120]


def _counted_students(count: int) -> str:
    return ngettext("%(count)s student", "%(count)s students", count)


def _queue(
    db: Connection,
    course: Course,
    digest: Literal["daily", "weekly"],
    period: str,
    word_subject: Callable[[], str],
    due_at: datetime | None,
) -> None:
    if (channel := channels.course_messenger(db, course)) is None:
        return
    link, letters = course_link(db, course, channel), []
    for teacher in digests.subscribers(db, course.id, digest):
        with in_language(load_language_of(db, course, teacher)):
            invitation = _("To see who needs help and what to do, open Recourse in your course:")
            text = f"{invitation}\n{link}\n\n{_(_HOW_TO_TURN_OFF[digest])}"
            letters.append(Letter(channel.id, f"{digest}:{period}", teacher, word_subject(), text))
    queue_letters(db, course, "digest", letters, due_at)
