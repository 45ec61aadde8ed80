"""The Moodle sites whose plugin has connected."""

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from services.core import vault
from services.core.snapshots import PluginSite
from services.store.tables.inbound import plugin_sites


def save_site(db: Connection, source_id: int, site: PluginSite) -> None:
    values = {"url": site.url, "signing_key": vault.encrypt(site.signing_key), "heard_at": func.now()}
    new = insert(plugin_sites).values(source_id=source_id, **values)
    db.execute(new.on_conflict_do_update(constraint=plugin_sites.primary_key, set_=values))


def find_site(db: Connection, source_id: int) -> PluginSite | None:
    row = db.execute(select(plugin_sites).filter_by(source_id=source_id)).first()
    return None if row is None else PluginSite(row.url, vault.decrypt(row.signing_key))
