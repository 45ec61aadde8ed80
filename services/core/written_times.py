"""Times as a file or a form wrote them. One with no zone is kept so, and read in the course's present zone.

Only `moment_of` converts them. PostgreSQL must not: it reads `CET`, and the repeated autumn hour, otherwise.
"""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from services.core.uploads import is_local


def as_written(time: datetime) -> datetime:
    """Take the course's zone off a time that was written with none."""
    return time.replace(tzinfo=None) if is_local(time) else time


def write_time(time: datetime | None) -> str | None:
    return as_written(time).isoformat() if time else None


def moment_of(written: datetime, zone: str) -> datetime:
    """Return the moment, in UTC, that a written time names in a course with this zone."""
    return (written if written.tzinfo else written.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)


def read_time(written: str, zone: str) -> datetime:
    return moment_of(datetime.fromisoformat(written), zone)


def lacks_zone(written: str | None) -> bool:
    return written is not None and datetime.fromisoformat(written).tzinfo is None
