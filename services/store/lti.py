"""LTI platforms, invitations, logins under way, our keys, and what launches said of each course."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.core.errors import InputError, NotFoundError
from services.core.lti import Launch, MatchBy, Platform, Registration
from services.core.records import SourceKind
from services.store.tables.courses import page_links, sources
from services.store.tables.lms import lti_courses, lti_invitations, lti_keys, lti_logins, lti_platforms


def save_platform(
    db: Connection, source_id: int, registration: Registration, origins: Sequence[str], match_by: MatchBy
) -> int:
    """Saving a deployment again updates it, but never hands it to another source."""
    values = asdict(registration) | {"origins": origins, "match_by": match_by}
    saved = (
        insert(lti_platforms)
        .values(source_id=source_id, **values)
        .on_conflict_do_update(
            index_elements=["issuer", "client_id", "deployment_id"],
            set_=values,
            where=lti_platforms.c.source_id == source_id,
        )
    )
    if (platform_id := db.scalar(saved.returning(lti_platforms.c.id))) is None:
        raise InputError("This issuer, client id and deployment are already registered for another source.")
    return platform_id


def remove_platform(db: Connection, platform_id: int) -> None:
    if not db.execute(delete(lti_platforms).where(lti_platforms.c.id == platform_id)).rowcount:
        raise NotFoundError(f"There is no platform {platform_id}. See `recourse lti list`.")


def find_platforms(db: Connection, **wanted: str | int) -> list[Platform]:
    found = select(lti_platforms, sources.c.name.label("source"), sources.c.kind).join_from(
        lti_platforms, sources
    )
    found = found.where(*(lti_platforms.c[name] == value for name, value in wanted.items()))
    return [
        Platform(**{**row, "kind": SourceKind(row["kind"]), "match_by": MatchBy(row["match_by"])})
        for row in db.execute(found.order_by(lti_platforms.c.id)).mappings()
    ]


def pin_deployment(db: Connection, platform_id: int, deployment_id: str) -> bool:
    """False if another launch has just pinned another."""
    column = lti_platforms.c.deployment_id
    free = update(lti_platforms).where(
        lti_platforms.c.id == platform_id, column.is_(None) | (column == deployment_id)
    )
    return bool(db.execute(free.values(deployment_id=deployment_id)).rowcount)


def add_invitation(
    db: Connection,
    digest: bytes,
    source_id: int,
    origins: Sequence[str],
    match_by: MatchBy,
    lifetime: timedelta,
) -> None:
    db.execute(delete(lti_invitations).where(lti_invitations.c.expires_at < func.now()))
    new = insert(lti_invitations).values(
        digest=digest, source_id=source_id, origins=origins, match_by=match_by
    )
    db.execute(new.values(expires_at=func.now() + lifetime))


def take_invitation(db: Connection, digest: bytes) -> Row | None:
    statement = """
        DELETE FROM lti_invitations USING sources
        WHERE sources.id = source_id AND digest = :digest AND expires_at > now()
        RETURNING source_id, kind, origins, match_by
    """
    return db.execute(text(statement), {"digest": digest}).first()


def add_login(db: Connection, state_digest: bytes, nonce: str, platform_id: int, lifetime: timedelta) -> None:
    expired = select(lti_logins.c.state_digest).where(lti_logins.c.expires_at < func.now())
    db.execute(
        delete(lti_logins).where(lti_logins.c.state_digest.in_(expired.with_for_update(skip_locked=True)))
    )
    new = insert(lti_logins).values(state_digest=state_digest, nonce=nonce, platform_id=platform_id)
    db.execute(new.values(expires_at=func.now() + lifetime))


def take_login(db: Connection, state_digest: bytes) -> Row | None:
    statement = """
        DELETE FROM lti_logins USING lti_platforms
        WHERE lti_platforms.id = platform_id AND state_digest = :digest AND expires_at > now()
        RETURNING nonce, issuer, client_id
    """
    return db.execute(text(statement), {"digest": state_digest}).first()


def lock_keys(db: Connection) -> None:
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext('lti_keys'))"))


def add_key(
    db: Connection, public_key: dict[str, Any], secret: bytes, notice: timedelta, overlap: timedelta
) -> None:
    """The key signs after `notice`. Earlier ones stay published for `overlap` beyond that."""
    db.execute(
        update(lti_keys).values(expires_at=func.least(lti_keys.c.expires_at, func.now() + notice + overlap))
    )
    db.execute(delete(lti_keys).where(lti_keys.c.expires_at <= func.now()))
    db.execute(insert(lti_keys).values(public_key=public_key, secret=secret, signs_from=func.now() + notice))


def live_keys(db: Connection) -> Sequence[Row]:
    """The published keys, the one that signs first."""
    live = select(lti_keys).where(or_(lti_keys.c.expires_at.is_(None), lti_keys.c.expires_at > func.now()))
    return db.execute(live.order_by(lti_keys.c.signs_from > func.now(), lti_keys.c.signs_from.desc())).all()


def save_course_launch(db: Connection, course_id: int, platform_id: int, launch: Launch) -> None:
    values = {"platform_id": platform_id, "link_id": launch.link_id, "roster_url": launch.roster_url}
    new = insert(lti_courses).values(course_id=course_id, **values)
    db.execute(
        new.on_conflict_do_update(index_elements=["course_id"], set_=values | {"launched_at": func.now()})
    )


def find_course_launch(db: Connection, course_id: int) -> Row | None:
    return db.execute(select(lti_courses).where(lti_courses.c.course_id == course_id)).first()


def record_roster(db: Connection, course_id: int, error: str | None) -> None:
    tried = update(lti_courses).where(lti_courses.c.course_id == course_id)
    db.execute(tried.values(roster_tried_at=func.now(), roster_error=error))


def stale_rosters(db: Connection, *, age: timedelta, short_age: timedelta, idle: timedelta) -> Sequence[Row]:
    """Courses that teachers still open, whose roster is old: sooner if it failed or a teacher is inside."""
    inside = exists().where(
        page_links.c.course_id == lti_courses.c.course_id,
        page_links.c.role == "teacher",
        page_links.c.person_id.is_not(None),
        page_links.c.expires_at > func.now(),
    )
    failed = lti_courses.c.roster_error.is_not(None)
    stale = _tried_before(age) | ((failed | inside) & _tried_before(short_age))
    return _rosters(db, stale, lti_courses.c.launched_at > func.now() - idle)


def roster_if_stale(db: Connection, course_id: int, age: timedelta) -> Sequence[Row]:
    return _rosters(db, lti_courses.c.course_id == course_id, _tried_before(age))


def _tried_before(age: timedelta) -> ColumnElement[bool]:
    return lti_courses.c.roster_tried_at.is_(None) | (lti_courses.c.roster_tried_at < func.now() - age)


def _rosters(db: Connection, *conditions: ColumnElement[bool]) -> Sequence[Row]:
    found = select(*lti_courses.c["course_id", "roster_tried_at"]).where(
        lti_courses.c.roster_url.is_not(None)
    )
    return db.execute(found.where(*conditions).order_by(lti_courses.c.course_id)).all()
