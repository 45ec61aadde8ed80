"""Storing what senders post. When a function returns, its events are durable."""

from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy import Connection

from services import queue
from services.core.errors import AuthenticationError, InputError
from services.core.readings import Format, RawEvent
from services.core.records import Source, SourceKind, Work
from services.core.secrets import digest
from services.core.settings import settings
from services.events import caliper, canvas, signature, xapi
from services.events.values import parse_json
from services.flows.transaction import transaction
from services.store import events, sources
from services.store.database import autocommit

Body = Callable[[], bytes]  # called only once the sender is known


def receive_statements(name: str, secret: str | None, body: Body, put_id: str | None = None) -> list[str]:
    """Returns the statements' ids, in order."""
    with autocommit() as db:
        source = _authenticate(db, name, secret)
        payload = parse_json(body())
        statements = xapi.split(payload) if put_id is None else [xapi.with_id(payload, put_id)]
        now = datetime.now(UTC)
        raws = [xapi.to_raw(statement, now) for statement in statements]
        _store(db, source, "xapi", raws)
    return list(map(xapi.statement_id, statements, raws))


def receive_events(name: str, secret: str | None, body: Body, check_caliper: Callable[[], None]) -> int:
    """Caliper envelopes, or one Canvas event. Returns how many events there were."""
    with autocommit() as db:
        if not secret and (account := sources.canvas_account(db, name)):
            if not (token := signature.as_token(body())):
                raise AuthenticationError("The event is not signed, and the request has no secret.")
            source = sources.get_source(db, name)
            payload = signature.verified_claims(token, account, settings().canvas_keys_url)
        else:
            source = _authenticate(db, name, secret)
            token = signature.as_token(data := body())
            payload = signature.claims(token) if token else parse_json(data)
        if canvas.is_native(payload):
            _store(db, source, "canvas", [canvas.to_raw(payload)])
            return 1
        if source.kind is not SourceKind.CANVAS:  # which does not document its media type
            check_caliper()
        raws = [caliper.to_raw(item) for item in caliper.split(payload)]
        _store(db, source, "caliper", raws)
    return len(raws)


def trust_canvas_account(name: str, account: str) -> None:
    with transaction() as db:
        source = sources.get_source(db, name)
        if source.kind is not SourceKind.CANVAS:
            raise InputError(f"Source {name!r} is of kind {source.kind}, and only Canvas signs its events.")
        sources.set_canvas_account(db, source.id, account or None)


def _authenticate(db: Connection, name: str, secret: str | None) -> Source:
    if not secret:
        raise AuthenticationError("Send the source's secret as the Basic password or as a Bearer token.")
    source = sources.find_source_by_secret(db, digest(secret))
    if source is None or source.name != name:
        raise AuthenticationError("The secret is wrong for this source.")
    return source


def _store(db: Connection, source: Source, format: Format, raws: list[RawEvent]) -> None:
    if events.store_events(db, source.id, format, raws, backfill=False):
        queue.wake_soon(Work.INTERPRET)
