"""Our LTI signing keys."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.lti import lti_keys


def lock_keys(db: Connection) -> None:
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext('lti_keys'))"))


def add_key(
    db: Connection, public_key: dict[str, Any], secret: bytes, notice: timedelta, overlap: timedelta
) -> None:
    """Add a key that signs after `notice`. Earlier ones stay published for `overlap` beyond that."""
    db.execute(
        update(lti_keys).values(expires_at=func.least(lti_keys.c.expires_at, func.now() + notice + overlap))
    )
    db.execute(delete(lti_keys).where(lti_keys.c.expires_at <= func.now()))
    db.execute(insert(lti_keys).values(public_key=public_key, secret=secret, signs_from=func.now() + notice))


def live_keys(db: Connection) -> Sequence[Row]:
    """List the published keys, starting with the one that signs."""
    live = select(lti_keys).where(or_(lti_keys.c.expires_at.is_(None), lti_keys.c.expires_at > func.now()))
    return db.execute(live.order_by(lti_keys.c.signs_from > func.now(), lti_keys.c.signs_from.desc())).all()
