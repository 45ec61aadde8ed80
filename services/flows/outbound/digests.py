"""The daily digest of study plans, and the weekly one of groups. They hold counts and a link."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.deliveries import Letter
from services.core.records import Course
from services.core.weekly import Findings
from services.core.wording import amount
from services.events.values import fingerprint
from services.flows.outbound.messages import queue_letters
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.lms.messaging import messenger_of
from services.store import courses
from services.store.database import snapshot
from services.store.lti import course_launches
from services.store.outbound import channels, digests

MORNING, EVENING = time(7), time(19)
_DAY = timedelta(days=1)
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
        news = f"{amount(plans, 'new study plan')} for {amount(students, 'student')}"
        _queue(db, course, "daily", until.astimezone(UTC).isoformat(), news, None)


def queue_weekly_digest(
    db: Connection, course: Course, as_of: date, findings: Findings, now: datetime
) -> None:
    """At most one a week, and none if the groups and their plans are those of the last review."""
    groups = sorted((sorted(group.members), group.plan.sentence) for group in findings.groups)
    singles = sorted(
        (each.student, each.plan.sentence) for each in findings.risks if each.plan and each.plan.within_reach
    )
    said = fingerprint(groups, singles)
    if digests.lock_progress(db, course.id).groups_fingerprint == said:
        return
    digests.save_progress(db, course.id, groups_fingerprint=said)
    members = sum(len(group.members) for group in findings.groups)
    parts = [f"{amount(len(groups), 'group')} ({amount(members, 'student')})"] if groups else []
    parts += [amount(len(singles), "individual student")] if singles else []
    if parts:
        zone = ZoneInfo(course.timezone)
        due_at = None if MORNING <= now.astimezone(zone).time() < EVENING else _last_morning(now, zone) + _DAY
        _queue(
            db, course, "weekly", f"{as_of:%G-W%V}", f"this week's plans for {' and '.join(parts)}", due_at
        )


def _queue(
    db: Connection,
    course: Course,
    digest: Literal["daily", "weekly"],
    period: str,
    news: str,
    due_at: datetime | None,
) -> None:
    if (channel := channels.messenger(db, course.source_id)) is None:
        return
    # An inbox is no place for a page's secret, so the link leads through the LMS's own login.
    launched = course_launches.find_course_launch(db, course.id)
    messenger = messenger_of(vendor_of(channel.kind))
    link = messenger.course_url(
        channel.url, quote(course.key, safe=""), launched.link_id if launched else None
    )
    subject = f"{(course.name or f'Course {course.key}')[:120]}: {news}"
    text = f"To see who needs help and what to do, open Recourse in your course:\n{link}\n\n"
    text += f"You can turn this {digest} digest off there, under Set-up."
    teachers = digests.subscribers(db, course.id, digest)
    letters = (Letter(channel.id, f"{digest}:{period}", teacher, subject, text) for teacher in teachers)
    queue_letters(db, course, "digest", letters, due_at)
