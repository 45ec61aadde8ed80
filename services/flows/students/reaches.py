"""What each student can open now."""

from collections.abc import Collection
from datetime import UTC, datetime

from cachetools import LRUCache, cached
from sqlalchemy import Connection

from services.core.reach import CourseContents, Reach, Visited
from services.core.records import Course
from services.store.content import contents
from services.store.inbound import snapshots
from services.store.students import visits


def load_reaches(db: Connection, course: Course, enrolment_ids: Collection[int]) -> dict[int, Reach]:
    return find_reaches(db, _contents_of(db, course), enrolment_ids)


def find_reaches(db: Connection, known: CourseContents, enrolment_ids: Collection[int]) -> dict[int, Reach]:
    now = datetime.now(UTC)
    limited = [key for key, terms in known.terms.items() if terms.attempts is not None]
    used = visits.count_attempts(db, enrolment_ids, limited)
    visited = {
        key: known.locate(row.assessments, row.loose_questions)
        for key, row in visits.load_visits(db, enrolment_ids).items()
    }
    reaches = {key: Reach(known, visited.get(key, Visited()), used[key], now) for key in enrolment_ids}
    reported = snapshots.load_access(db, enrolment_ids)
    return reaches | {key: reaches[key].with_access(access) for key, access in reported.items()}


# Any change to the contents raises the course's revision.
@cached(LRUCache(maxsize=32), key=lambda db, course: (course.id, course.revision))
def _contents_of(db: Connection, course: Course) -> CourseContents:
    return contents.load_contents(db, course.id)
