"""Who saw or changed what. An entry is stored before a request is served, so none is served without one."""

import os
import pwd
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from services.core.errors import InputError, NotFoundError
from services.core.records import Visitor
from services.flows.transaction import transaction
from services.store import sources
from services.store.database import snapshot
from services.store.people import identities
from services.store.upkeep import audit


@dataclass(frozen=True)
class AuditEntry:
    at: str
    actor: str
    action: str
    source: str | None
    course: str | None
    student: str | None
    details: Mapping[str, Any]


def note_visit(visitor: Visitor, role: str, action: str, enrolment_ids: Collection[int]) -> None:
    with transaction() as db:
        actor = role if visitor.person_id else "link"
        audit.add_visit(db, actor, visitor.person_id, action, visitor.course, enrolment_ids)


def note_api_call(token_name: str, action: str, source: str, course: str, student: str) -> None:
    with transaction() as db:
        student_id = _person(db, source, student) if student else None
        audit.add(db, f"token {token_name}", action, source=source, course=course, student_id=student_id)


def note_command(action: str, source: str | None, course: str | None, details: Mapping[str, Any]) -> None:
    with transaction() as db:
        audit.add(db, operator(), action, source=source, course=course, details=details)


def operator() -> str:
    """Name the account that runs this command."""
    account = str(os.getuid())
    with suppress(KeyError):  # a container's user may have no name
        account = pwd.getpwuid(os.getuid()).pw_name
    return f"operator {os.environ.get('SUDO_USER') or account}"


def entries(
    source: str | None, course: str | None, student: str | None, since: datetime | None, limit: int
) -> list[AuditEntry]:
    if student and not source:
        raise InputError("--student needs --source.")
    with snapshot() as db:
        person_ids = None
        if source and student:
            if (person_id := _person(db, source, student)) is None:
                raise NotFoundError(f"Source {source!r} knows nobody as {student!r}.")
            person_ids = [person_id]
        found = audit.entries(
            db, source=source, course=course, person_ids=person_ids, since=since, limit=limit
        )
    return [AuditEntry(row.at.isoformat(timespec="seconds"), *row[1:]) for row in found]


def _person(db: Connection, source: str, key: str) -> int | None:
    return identities.find_people(db, sources.get_source(db, source).id, [key]).get(key)
