"""Telling receivers about plans, in the transaction that stores them, so that none is lost or doubled."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

import orjson
from sqlalchemy import Connection

from services.core.advice import StudyPlan
from services.core.deliveries import Letter
from services.core.facts import facts_of
from services.core.records import Course
from services.core.settings import settings
from services.core.weekly import Findings
from services.events.values import fingerprint
from services.flows.outbound.digests import queue_weekly_digest
from services.flows.outbound.messages import queue_letters
from services.store import sources
from services.store.outbound import channels
from services.store.pilot.pilots import find_pilot

_STILL_NEWS = timedelta(days=7)


def announce_plans(db: Connection, course: Course, plans: Iterable[tuple[int, StudyPlan]]) -> None:
    """Queue a webhook for each plan, which comes with its student's person id."""
    receivers, where, letters = channels.webhooks(db, course.source_id), _where(db, course), []
    for person_id, plan in plans:
        event = "study_plan.created" if plan.revision == 1 else "study_plan.revised"
        data = plan.model_dump(mode="json", exclude={"student_name"})
        body = _event(event, where | data | {"waiting": False})  # as in the API; one who waits gets none
        key = f"plan:{plan.id}:{plan.revision}"
        letters += [Letter(each.id, key, person_id, event, body) for each in receivers]
    queue_letters(db, course, "webhook", letters)


def announce_review(db: Connection, course: Course, as_of: date, findings: Findings) -> None:
    """Queue the weekly digest, and a webhook for each group's plan. A review of the past tells nobody."""
    now = datetime.now(UTC)
    if now.date() - as_of > _STILL_NEWS:
        return
    queue_weekly_digest(db, course, as_of, findings, now)
    receivers, where = channels.webhooks(db, course.source_id), _where(db, course)
    event, letters = "group_plan.created", []
    pilot = find_pilot(db, course.id)
    members = where | ({"without_waiting": "true"} if pilot and pilot.is_running else {})
    for group in findings.groups:
        # Receivers fetch the members from the API, so that erasing a student leaves nothing of them here.
        data = where | {
            "as_of": as_of,
            "name": group.name,
            "size": len(group.members),
            "plan": group.plan.sentence,
            "minimums": group.plan.minimums,
            "validity": group.validity,
            "validity_if_unchanged": group.validity_if_unchanged,
            "url": f"{settings().public_url}/api/v1/groups?{urlencode(members)}",
        }
        key = f"group:{as_of}:{fingerprint(group.identity, facts_of(group.plan)).hex()}"
        letters += [Letter(each.id, key, None, event, _event(event, data)) for each in receivers]
    queue_letters(db, course, "webhook", letters)


def announce_about_student(
    db: Connection, course: Course, person_id: int, key: str, event: str, data: dict[str, Any]
) -> None:
    """Queue a webhook about one student. It is erased with them."""
    body, receivers = _event(event, _where(db, course) | data), channels.webhooks(db, course.source_id)
    queue_letters(db, course, "webhook", [Letter(each.id, key, person_id, event, body) for each in receivers])


def _where(db: Connection, course: Course) -> dict[str, Any]:
    return {"source": sources.source_name(db, course.source_id), "course": course.key}


def _event(kind: str, data: dict[str, Any]) -> str:
    event = {"type": kind, "timestamp": datetime.now(UTC), "data": data}
    return orjson.dumps(event, option=orjson.OPT_SERIALIZE_NUMPY).decode()
