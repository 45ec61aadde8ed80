"""The keys with which we sign our calls to platforms."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row

from services.core.vault import decrypt, encrypt
from services.flows.transaction import transaction
from services.lms.lti.keys import new_key
from services.store.lti.keys import add_key, live_keys, lock_keys

NOTICE = timedelta(hours=24)  # for platforms that cache our key set
OVERLAP = timedelta(hours=1)  # for calls that are under way
_AT_ONCE = timedelta()


@dataclass(frozen=True)
class KeyRotation:
    kid: str
    signs_from: str  # ISO 8601


def public_keys() -> list[dict[str, Any]]:
    """Return the keys that we publish, as JWKs."""
    return [key.public_key for key in _keys()]


def signing_key() -> tuple[str, str]:
    """Return the id of the key that signs now, and its private half."""
    key = _keys()[0]
    return key.public_key["kid"], decrypt(key.secret)


def rotate(*, at_once: bool) -> KeyRotation:
    _keys()  # a first key must not be one that waits
    with transaction() as db:
        lock_keys(db)
        kid = _add(db, _AT_ONCE, _AT_ONCE) if at_once else _add(db, NOTICE, OVERLAP)
        added = next(key for key in live_keys(db) if key.public_key["kid"] == kid)
    return KeyRotation(kid, added.signs_from.isoformat(timespec="seconds"))


def _keys() -> Sequence[Row]:
    with transaction() as db:
        if keys := live_keys(db):
            return keys
        lock_keys(db)
        if not live_keys(db):
            _add(db, _AT_ONCE, _AT_ONCE)
        return live_keys(db)


def _add(db: Connection, notice: timedelta, overlap: timedelta) -> str:
    public, private = new_key()
    add_key(db, public, encrypt(private), notice, overlap)
    return public["kid"]
