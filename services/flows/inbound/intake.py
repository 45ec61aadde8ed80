"""Storing what senders post. When a function returns, its events are durable."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from services import queue
from services.core.errors import AuthenticationError, InputError
from services.core.readings import Format, RawEvent
from services.core.records import Source
from services.core.secrets import digest
from services.core.settings import settings
from services.core.tallies import tally
from services.events import caliper, canvas, moodle_plugin, signature, xapi
from services.events.values import parse_json
from services.flows.transaction import transaction
from services.lms import VENDORS, vendor_of
from services.store import sources
from services.store.database import snapshot
from services.store.inbound import events, plugin_sites
from services.store.outbound import channels

PLUGIN_KINDS = frozenset(kind for kind, vendor in VENDORS.items() if vendor.has_plugin)
NO_SECRET = "Send the source's secret as the Basic password or as a Bearer token."
WRONG_SECRET = "The secret is wrong for this source."

Body = Callable[[], bytes]  # called only once the sender is known


def receive_statements(name: str, secret: str | None, body: Body, put_id: str | None = None) -> list[str]:
    """Store xAPI statements, and return their ids in order."""
    source, key = _authenticate(name, secret)
    raws, ids = _split_statements(parse_json(body()), put_id)
    _accept(source, key, "xapi", raws)
    return ids


def _split_statements(payload: Any, put_id: str | None) -> tuple[list[RawEvent], list[str]]:
    """Return the statements as they will be stored, and their ids. The parsed JSON can then be freed."""
    statements = xapi.split(payload) if put_id is None else [xapi.with_id(payload, put_id)]
    now = datetime.now(UTC)
    raws = [xapi.to_raw(statement, now) for statement in statements]
    return raws, list(map(xapi.statement_id, statements, raws))


def receive_events(name: str, secret: str | None, body: Body, check_caliper: Callable[[], None]) -> int:
    """Store Caliper envelopes, or one Canvas event. Returns how many events there were."""
    if not secret:
        return _receive_signed(name, body)
    source, key = _authenticate(name, secret)
    token = signature.as_token(data := body())
    payload = signature.claims(token) if token else parse_json(data)
    if canvas.is_native(payload):
        return _accept(source, key, "canvas", [canvas.to_raw(payload)])
    if vendor_of(source.kind).sends_json_media_type:
        check_caliper()
    return _accept(source, key, "caliper", [caliper.to_raw(item) for item in caliper.split(payload)])


def receive_snapshots(name: str, secret: str | None, body: Body) -> int:
    """Store a batch from the Moodle plugin, and note its site. Returns how many snapshots there were."""
    source, key = _authenticate(name, secret)
    if not (secret and (plugin := vendor_of(source.kind).plugin)):
        raise InputError(f"Source {name!r} is of kind {source.kind}. Add one of kind moodle for the plugin.")
    batch = moodle_plugin.split(parse_json(body()))
    site = plugin.read_site(batch.site_url, secret)
    with transaction() as db:
        if not sources.find_source_by_secret(db, key):
            raise AuthenticationError(WRONG_SECRET)
        new = events.store_events(db, source.id, "snapshot", batch.events, backfill=batch.is_past)
        plugin_sites.save_site(db, source.id, key, site)
        channels.save_plugin_channel(db, source.id, site.url)
    _announce(source, new)
    return len(batch.events)


def trust_canvas_account(name: str, account: str) -> None:
    with transaction() as db:
        source = sources.get_source(db, name)
        if not vendor_of(source.kind).signs_events:
            raise InputError(f"Source {name!r} is of kind {source.kind}, and only Canvas signs its events.")
        sources.set_canvas_account(db, source.id, account or None)


def _receive_signed(name: str, body: Body) -> int:
    with snapshot() as db:
        if not (account := sources.canvas_account(db, name)):
            raise AuthenticationError(NO_SECRET)
        source = sources.get_source(db, name)
    if not (token := signature.as_token(body())):
        raise AuthenticationError("The event is not signed, and the request has no secret.")
    raw = canvas.to_raw(signature.verified_claims(token, account, settings().canvas_keys_url))
    with transaction() as db:
        new = events.store_events(db, source.id, "canvas", [raw], backfill=False)
    _announce(source, new)
    return 1


def _authenticate(name: str, secret: str | None) -> tuple[Source, bytes]:
    if not secret:
        raise AuthenticationError(NO_SECRET)
    return _owner(name, key := digest(secret)), key


@lru_cache(maxsize=1024)
def _owner(name: str, key: bytes) -> Source:
    """Find the source that has this name and secret.

    A cached answer only lets the body be read: the statement that stores events checks the secret again.
    """
    with snapshot() as db:
        source = sources.find_source_by_secret(db, key)
    if source is None or source.name != name:
        raise AuthenticationError(WRONG_SECRET)
    return source


def _accept(source: Source, key: bytes, format: Format, raws: list[RawEvent]) -> int:
    if (new := events.accept_events(key, format, raws)) is None:
        _owner.cache_clear()
        raise AuthenticationError(WRONG_SECRET)
    _announce(source, new)
    return len(raws)


def _announce(source: Source, new: list[int]) -> None:
    """Wake a worker. The count is taken here, so that polling an LMS cannot hide that it sends nothing."""
    if new:
        tally("source_events", source.id, amount=len(new))
        queue.events_received(new)
