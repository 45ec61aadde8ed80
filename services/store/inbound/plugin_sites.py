"""The sites whose plugin has connected, and the courses that it reports.

A site has a signing key for each of the source's secrets that it has used. A key expires with its secret.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, Row, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from services.core import vault
from services.core.snapshots import PluginSite, SnapshotKind
from services.store.tables.courses import source_secrets
from services.store.tables.inbound import plugin_sites, snapshots

_HAS_EXPIRED = plugin_sites.c.secret_digest.in_(
    select(source_secrets.c.digest).where(source_secrets.c.expires_at <= func.now())
)


def save_site(db: Connection, source_id: int, secret_digest: bytes, site: PluginSite) -> None:
    db.execute(delete(plugin_sites).filter_by(source_id=source_id).where(_HAS_EXPIRED))
    values = {"url": site.url, "signing_key": vault.encrypt(site.signing_key), "heard_at": func.now()}
    new = insert(plugin_sites).values(source_id=source_id, secret_digest=secret_digest, **values)
    db.execute(new.on_conflict_do_update(constraint=plugin_sites.primary_key, set_=values))


def list_sites(db: Connection, source_id: int) -> list[PluginSite]:
    """List the site with each key that is still good, the one that it used last first."""
    return [PluginSite(row.url, vault.decrypt(row.signing_key)) for row in _current_rows(db, source_id)]


def find_contact(db: Connection, source_id: int) -> Row | None:
    """Find when the site was last `heard_at`, its `url`, and when the secret that it used `expires_at`."""
    rows = select(*plugin_sites.c["url", "heard_at"], source_secrets.c.expires_at)
    own = rows.join_from(plugin_sites, source_secrets).where(plugin_sites.c.source_id == source_id)
    return db.execute(own.order_by(plugin_sites.c.heard_at.desc())).first()


def find_encrypted_key(db: Connection, source_id: int) -> bytes | None:
    """Return the key that the site used last, of those that are still good."""
    return next((row.signing_key for row in _current_rows(db, source_id)), None)


def _current_rows(db: Connection, source_id: int) -> Sequence[Row]:
    rows = select(plugin_sites).filter_by(source_id=source_id).where(~_HAS_EXPIRED)
    return db.execute(rows.order_by(plugin_sites.c.heard_at.desc())).all()


def reports_course(db: Connection, course_id: int) -> bool:
    """Say whether the plugin has sent this course. A site may have chosen only some of its courses."""
    outline = select(snapshots.c.course_id).filter_by(course_id=course_id, kind=SnapshotKind.COURSE)
    return db.scalar(outline.limit(1)) is not None
