"""Running totals, by name and labels."""

from collections.abc import Mapping

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from services.core.tallies import TallyKey
from services.store.tables.upkeep import totals


def add_to_totals(db: Connection, amounts: Mapping[TallyKey, float]) -> None:
    new = insert(totals)
    adding = new.on_conflict_do_update(
        constraint=totals.primary_key, set_={"value": totals.c.value + new.excluded.value}
    )
    rows = [
        {"name": name, "labels": labels, "value": value} for (name, labels), value in sorted(amounts.items())
    ]
    db.execute(adding, rows)


def read_totals(db: Connection) -> dict[TallyKey, float]:
    return {(name, tuple(labels)): value for name, labels, value in db.execute(select(totals))}
