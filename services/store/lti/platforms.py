"""LTI platforms, invitations and logins under way."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta

from sqlalchemy import Connection, Row, delete, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.core.errors import InputError, NotFoundError
from services.core.lti import MatchBy, Platform, Registration
from services.core.records import SourceKind
from services.store.tables.courses import sources
from services.store.tables.lti import lti_invitations, lti_logins, lti_platforms


def save_platform(
    db: Connection, source_id: int, registration: Registration, origins: Sequence[str], match_by: MatchBy
) -> int:
    """Add a deployment or update it, but never hand it to another source."""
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
        raise _unknown(platform_id)


def get_platform(db: Connection, platform_id: int) -> Platform:
    if not (found := find_platforms(db, id=platform_id)):
        raise _unknown(platform_id)
    return found[0]


def _unknown(platform_id: int) -> NotFoundError:
    return NotFoundError(f"There is no platform {platform_id}. See `recourse lti list`.")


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
    """Record the first launch's deployment. Returns False if another launch has just pinned another."""
    column = lti_platforms.c.deployment_id
    free = update(lti_platforms).where(
        lti_platforms.c.id == platform_id, column.is_(None) | (column == deployment_id)
    )
    return bool(db.execute(free.values(deployment_id=deployment_id)).rowcount)


def unpin_deployment(db: Connection, platform_id: int) -> None:
    db.execute(update(lti_platforms).filter_by(id=platform_id).values(deployment_id=None))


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
        RETURNING source_id, kind, lti_invitations.origins, match_by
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


def frame_ancestors(db: Connection, source_id: int) -> list[str]:
    """List the origins that may show the source's pages in a frame."""
    return sorted({each for platform in find_platforms(db, source_id=source_id) for each in platform.origins})
