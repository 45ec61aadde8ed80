"""The day on which something happened, in the course's time zone."""

from datetime import UTC, date, datetime

import pytest

from services.flows.course_settings import get_course
from services.store.cohorts import active_days
from services.store.database import snapshot


@pytest.mark.parametrize(("zone", "day"), [("CET", 2), ("Europe/Paris", 2), ("UTC", 1), ("Etc/GMT-2", 2)])
def test_postgresql_follows_summer_time_as_python_does(service, zone, day):
    service.add_source()
    service.import_rows("course", [{"start": "2025-06-01", "end": "2025-09-01", "timezone": zone}])
    late = datetime(2025, 7, 1, 22, 30, tzinfo=UTC)
    service.import_rows("activity", [{"student": 7, "type": "page", "time": late}])
    with snapshot() as db:
        assert active_days.last_active_day(db, get_course("lms", "2")) == date(2025, 7, day)
