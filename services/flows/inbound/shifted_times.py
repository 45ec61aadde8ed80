"""Putting right the times that the first release moved wrongly, when their file is imported again.

When a course's zone was set, PostgreSQL moved the times that had come with none. It gave four zones no summer
time, and took the later of the repeated autumn hours. Only the file can show which rows that happened to.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.records import Course
from services.store.inbound import imported_facts, imported_rows
from services.store.inbound.imported_facts import FactChanges
from services.store.inbound.imported_rows import StudentRows

_ZONES_READ_AS_OFFSETS = ("CET", "EET", "MET", "WET")


def correct_shifted_times(db: Connection, course: Course, new: Sequence[StudentRows]) -> list[FactChanges]:
    """Move the release's rows to the times that these rows give them, so that none counts twice."""
    kind, new_rows = new[0].kind, {each.enrolment_id: each for each in new}
    released = imported_rows.load_rows(db, kind, new_rows, from_first_release=True)
    if course.timezone in _ZONES_READ_AS_OFFSETS:
        zone = ZoneInfo(course.timezone)
        corrected = [_without_shift(each, new_rows[each.enrolment_id], zone) for each in released]
        imported_rows.replace_rows(db, corrected, course.timezone)
    # A time in the repeated hour is written rightly, and only needs reading again.
    return list(imported_facts.derive_facts(db, course, kind, {each.enrolment_id for each in released}))


def _without_shift(released: StudentRows, new: StudentRows, zone: ZoneInfo) -> StudentRows:
    """Move back each row that is not in the new file, but is there an hour earlier in summer."""
    unpaired = Counter((row[0], row[1]) for row in released.rows)
    true_times: dict[tuple[datetime, str], list[datetime]] = {}
    for time, name in sorted((row[0], row[1]) for row in new.rows if row[0].tzinfo is None):
        shifted = time + (zone.dst(time) or timedelta())
        if found := next((key for key in ((time, name), (shifted, name)) if unpaired[key]), None):
            unpaired[found] -= 1
            true_times.setdefault(found, []).append(time)
    rows = [
        (times.pop(0) if (times := true_times.get((time, name))) else time, name, *rest)
        for time, name, *rest in released.rows
    ]
    return released._replace(rows=rows)
