"""Where each source's messages and webhooks go."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.core.deliveries import Channel, ListedChannel
from services.core.errors import NotFoundError
from services.core.records import Course
from services.store.inbound.plugin_sites import reports_course
from services.store.tables.courses import sources
from services.store.tables.fetching import lms_connections
from services.store.tables.inbound import plugin_sites
from services.store.tables.lti import lti_keys
from services.store.tables.outbound import channels, deliveries

PLUGIN = "plugin"  # the kind of the channel that our own plugin brings
_ENCRYPTED = (
    channels.c.secret,
    channels.c.earlier_secret,
    lti_keys.c.secret,
    plugin_sites.c.signing_key,
    lms_connections.c.token,
)


def save_channel(db: Connection, source_id: int, kind: str, url: str, secret: bytes) -> int:
    """Add a channel, or replace its secret. A source has one LMS token, and one webhook for each address."""
    new = insert(channels).values(source_id=source_id, kind=kind, url=url, secret=secret)
    fresh = {
        "url": url,
        "secret": secret,
        "secret_set_at": func.now(),
        "disabled": False,
        "ready_at": func.now(),
    }
    if kind == "webhook":
        overlapping = fresh | {"earlier_secret": channels.c.secret}
        new = new.on_conflict_do_update(index_elements=["source_id", "kind", "url"], set_=overlapping)
    else:
        new = new.on_conflict_do_update(
            index_elements=["source_id", "kind"], index_where=text("kind <> 'webhook'"), set_=fresh
        )
    channel_id = db.execute(new.returning(channels.c.id)).scalar_one()
    # What was waiting out a wrong token or address need wait no longer.
    waiting = (deliveries.c.channel_id == channel_id) & (deliveries.c.state == "pending")
    db.execute(update(deliveries).where(waiting, deliveries.c.error.is_not(None)).values(due_at=func.now()))
    return channel_id


def save_plugin_channel(db: Connection, source_id: int, url: str) -> None:
    """Add the plugin's channel, or follow its site to a new address. What is turned off stays off."""
    stored = select(*channels.c["kind", "url", "disabled"]).filter_by(source_id=source_id)
    rows = db.execute(stored.where(channels.c.kind != "webhook")).all()
    if any((row.kind, row.url) == (PLUGIN, url) for row in rows):
        return  # as for nearly every batch, which then locks no channel
    disabled = any(row.disabled for row in rows)
    new = insert(channels).values(source_id=source_id, kind=PLUGIN, url=url, disabled=disabled)
    db.execute(
        new.on_conflict_do_update(
            index_elements=["source_id", "kind"], index_where=text("kind <> 'webhook'"), set_={"url": url}
        )
    )


def set_disabled(db: Connection, channel_id: int, *, disabled: bool) -> None:
    if not db.execute(update(channels).where(channels.c.id == channel_id).values(disabled=disabled)).rowcount:
        raise NotFoundError(f"There is no channel {channel_id}. See `recourse channel list`.")


def set_ready(db: Connection, channel_id: int, after: timedelta) -> None:
    db.execute(update(channels).where(channels.c.id == channel_id).values(ready_at=func.now() + after))


def active_channels(db: Connection, source_id: int) -> list[Channel]:
    found = select(*channels.c["id", "kind", "url"]).where(
        channels.c.source_id == source_id, ~channels.c.disabled
    )
    return [Channel(*row) for row in db.execute(found.order_by(channels.c.id))]


def messengers(db: Connection, source_id: int) -> list[Channel]:
    return [each for each in active_channels(db, source_id) if each.kind != "webhook"]


def course_messenger(db: Connection, course: Course) -> Channel | None:
    """Find a course's messenger: the plugin's if it reports the course, or else an operator's."""
    able = [
        each
        for each in messengers(db, course.source_id)
        if each.kind != PLUGIN or reports_course(db, course.id)
    ]
    return max(able, key=lambda each: each.kind == PLUGIN, default=None)


def plugin_site_url(db: Connection, course: Course) -> str | None:
    """Return the address of the site whose plugin reports the course, even if its channel is off."""
    url = db.scalar(select(channels.c.url).filter_by(source_id=course.source_id, kind=PLUGIN))
    return url if url and reports_course(db, course.id) else None


def source_kind(db: Connection, source_id: int) -> str:
    return db.execute(select(sources.c.kind).where(sources.c.id == source_id)).scalar_one()


def secret(db: Connection, channel_id: int) -> bytes:
    return db.execute(select(channels.c.secret).where(channels.c.id == channel_id)).scalar_one()


def webhooks(db: Connection, source_id: int) -> list[Channel]:
    return [each for each in active_channels(db, source_id) if each.kind == "webhook"]


def list_channels(db: Connection) -> list[ListedChannel]:
    columns = channels.c.id, sources.c.name.label("source"), *channels.c["kind", "url", "disabled"]
    found = select(*columns).join_from(channels, sources).order_by(channels.c.id)
    return [ListedChannel(*row) for row in db.execute(found)]


def rewrite_secrets(db: Connection, rewrite: Callable[[bytes], bytes]) -> int:
    """Pass every encrypted value in the database through `rewrite`. Returns how many there are."""
    count = 0
    for column in _ENCRYPTED:
        table = column.table
        [key] = table.primary_key
        stored = select(key, column).where(column.is_not(None)).with_for_update(key_share=True)
        for row_id, secret in db.execute(stored.order_by(key)).all():
            count += db.execute(update(table).where(key == row_id).values({column: rewrite(secret)})).rowcount
    return count
