"""Launches from the course's menu, through our own plugin."""

from datetime import datetime

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from services.core.readings import Role
from services.store.tables.inbound import standings
from services.store.tables.lti import used_launches

# Stands where an event's id would. With none it would be a roster's row, which outranks every later event.
LAUNCH_EVENT_ID = -1


def use_launch(db: Connection, digest: bytes, expires_at: datetime) -> bool:
    """Mark a launch as used, and say whether this is its first use."""
    expired = select(used_launches.c.digest).where(used_launches.c.expires_at < func.now())
    db.execute(
        delete(used_launches).where(used_launches.c.digest.in_(expired.with_for_update(skip_locked=True)))
    )
    new = insert(used_launches).values(digest=digest, expires_at=expires_at).on_conflict_do_nothing()
    return db.scalar(new.returning(used_launches.c.digest)) is not None


def save_role(db: Connection, enrolment_id: int, role: Role, stated_at: datetime) -> None:
    """Store the role that a launch stated. Like an event's, it stands until the LMS says something later."""
    launch = {"enrolment_id": enrolment_id, "event_id": LAUNCH_EVENT_ID}
    db.execute(delete(standings).filter_by(**launch))
    db.execute(insert(standings).values(**launch, role=role, occurred_at=stated_at))
