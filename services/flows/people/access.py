"""Handing out secrets, tokens and links, and checking them."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection

from services.core.errors import AuthenticationError, InputError, NotFoundError
from services.core.language import _
from services.core.records import Course, SectionLimit, SourceKind, Visitor
from services.core.secrets import digest, new_secret
from services.core.settings import settings
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store import courses, sources
from services.store.database import snapshot
from services.store.learning import learners
from services.store.lti.platforms import frame_ancestors
from services.store.people import access, identities, languages, sections

PageRole = Literal["teacher", "student"]


@dataclass(frozen=True)
class Credentials:
    """What an administrator enters in the LMS."""

    url: str
    username: str
    secret: str


@dataclass(frozen=True)
class PluginCredentials(Credentials):
    plugin_address: str  # the one value that our own plugin asks for


@dataclass(frozen=True)
class SourceAddress:
    name: str
    kind: SourceKind
    url: str


@dataclass(frozen=True)
class PageLink:
    url: str
    expires: str


def add_source(name: str, kind: SourceKind) -> Credentials:
    # The name goes into a URL and serves as the Basic user name.
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,62}", name, re.ASCII):
        raise InputError(
            f"A source's name is up to 63 letters, digits, dots, dashes and underscores, not {name!r}."
        )
    secret = new_secret()
    with transaction() as db:
        sources.add_source(db, name, kind, digest(secret))
    return _credentials(name, kind, secret)


def rotate_source(name: str, overlap: timedelta) -> Credentials:
    """Give a source a new secret. Its earlier ones work for `overlap` more, while the LMS is updated."""
    secret = new_secret()
    with transaction() as db:
        source = sources.get_source(db, name)
        sources.replace_secrets(db, source.id, digest(secret), overlap)
    return _credentials(name, source.kind, secret)


def _credentials(name: str, kind: SourceKind, secret: str) -> Credentials:
    if vendor_of(kind).has_plugin:
        return PluginCredentials(_url(name), name, secret, f"{_url(name)}?secret={secret}")
    return Credentials(_url(name), name, secret)


def list_sources() -> list[SourceAddress]:
    with snapshot() as db:
        return [SourceAddress(it.name, it.kind, _url(it.name)) for it in sources.list_sources(db)]


def _url(source: str) -> str:
    return f"{settings().public_url}/ingest/{source}"


def add_token(name: str, source: str | None = None) -> str:
    token = new_secret()
    with transaction() as db:
        access.add_token(db, name, digest(token), sources.get_source(db, source).id if source else None)
    return token


def revoke_token(name: str) -> None:
    with transaction() as db:
        access.revoke_token(db, name)


def check_token(token: str) -> tuple[str, str | None]:
    """Return the token's name, and the one source that it may read (None: all)."""
    with snapshot() as db:
        if (found := access.find_token(db, digest(token))) is None:
            raise AuthenticationError("The API token is wrong or has been revoked.")
    return found.name, found.source


def new_page_link(
    db: Connection, course_id: int, *, person_id: int | None, role: PageRole, lifetime: timedelta
) -> str:
    """Make an address for one course's pages. Its secret is in the path, as a frame may have no cookies."""
    secret = new_secret()
    access.add_link(db, digest(secret), course_id, person_id, role, lifetime)
    return f"{settings().public_url}/{'teach' if role == 'teacher' else 'learn'}/{secret}/"


def add_link(source: str, course: str, lifetime: timedelta, student: str | None = None) -> PageLink:
    """Make a link to a course's teacher pages, or to the own page of the student with this id or alias."""
    with transaction() as db:
        found = courses.get_course(db, source, course)
        person_id = None if student is None else _get_student(db, found, student)
        role: PageRole = "teacher" if student is None else "student"
        url = new_page_link(db, found.id, person_id=person_id, role=role, lifetime=lifetime)
    return PageLink(url, (datetime.now(UTC) + lifetime).isoformat(timespec="seconds"))


def _get_student(db: Connection, course: Course, key: str) -> int:
    if (person_id := identities.find_people(db, course.source_id, [key]).get(key)) is None:
        raise NotFoundError(f"Nobody has the id or alias {key!r} in this source.")
    if learners.find_learner(db, course.id, person_id) is None:
        raise InputError(
            f"{key!r} is not a student of course {course.key!r}: they are a teacher or other staff, "
            "have left, or were never enrolled. For the teacher's pages, leave out --student."
        )
    return person_id


def find_visitor(secret: str, role: PageRole, section: str | None = None) -> Visitor:
    """Find who holds a link. A teacher's course has in view the `section` chosen, within any limit."""
    with snapshot() as db:
        link = access.find_link(db, digest(secret))
        if link is None or link.role != role:
            raise AuthenticationError(
                _("This link is wrong or has expired. Open Recourse again from your course.")
            )
        course = courses.course_by_id(db, link.course_id)
        if role == "teacher":
            limit = sections.find_limit(db, course.id, link.person_id) if link.person_id else None
            course = _with_view(course, limit, section)
        language = languages.load_language_of(db, course, link.person_id)
        return Visitor(course, link.person_id, frame_ancestors(db, course.source_id), language)


def _with_view(course: Course, limit: SectionLimit | None, section: str | None) -> Course:
    course = replace(course, section_limit=limit, sections=limit.names if limit else None)
    return replace(course, sections=course.visible_sections([section])) if section else course
