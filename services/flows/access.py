"""Handing out secrets, tokens and links, and checking them."""

import re
from datetime import timedelta

from services.core.errors import AuthenticationError, InputError
from services.core.records import Course, SourceKind
from services.core.secrets import digest, new_secret
from services.core.settings import settings
from services.flows.transaction import transaction
from services.store import access, courses, sources
from services.store.database import snapshot


def add_source(name: str, kind: SourceKind) -> dict[str, str]:
    # The name goes into a URL and serves as the Basic user name.
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,62}", name, re.ASCII):
        raise InputError(
            f"A source's name is up to 63 letters, digits, dots, dashes and underscores, not {name!r}."
        )
    secret = new_secret()
    with transaction() as db:
        sources.add_source(db, name, kind, digest(secret))
    return {"url": f"{settings().public_url}/ingest/{name}", "username": name, "secret": secret}


def add_token(name: str, source: str | None = None) -> str:
    token = new_secret()
    with transaction() as db:
        access.add_token(db, name, digest(token), sources.get_source(db, source).id if source else None)
    return token


def revoke_token(name: str) -> None:
    with transaction() as db:
        access.revoke_token(db, name)


def check_token(token: str) -> str | None:
    """The one source that the token may read, or None if it may read them all."""
    with snapshot() as db:
        if (found := access.find_token(db, digest(token))) is None:
            raise AuthenticationError("The API token is wrong or has been revoked.")
    return found.source


def add_link(source: str, course: str, lifetime: timedelta) -> dict[str, str]:
    secret = new_secret()
    with transaction() as db:
        expires_at = access.add_link(db, digest(secret), courses.get_course(db, source, course).id, lifetime)
    return {
        "url": f"{settings().public_url}/teach/{secret}/",
        "expires": expires_at.isoformat(timespec="seconds"),
    }


def course_of_link(secret: str) -> Course:
    with snapshot() as db:
        if (link := access.find_link(db, digest(secret))) is None:
            raise AuthenticationError("This link is wrong or has expired. Ask for a new one.")
        return courses.course_by_id(db, link.course_id)
