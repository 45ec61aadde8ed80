"""An operator's word on a source's xAPI senders: their statements' course, and the pages that may send."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy import Connection

from services.core.errors import InputError, NotFoundError
from services.core.progress import Progress
from services.events import xapi
from services.events.values import MAX_ID_LENGTH, identifier, parse_json, web_address
from services.events.xapi_courses import WHOLE_SOURCE
from services.flows.inbound import backfill
from services.flows.transaction import transaction
from services.store import sources
from services.store.database import snapshot
from services.store.inbound import course_directory
from services.store.inbound.course_directory import StoredDirectory

UNPLACED_SAMPLE = 2000
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class NamedCourse:
    activity: str | None  # None: the whole source
    course: str


@dataclass(frozen=True)
class Replacement:
    """What came of reading a source's events again."""

    replayed_events: int
    removed_courses: list[str]  # those that lost all their events, and that nobody had worked in
    named: list[NamedCourse]


@dataclass(frozen=True)
class UnplacedActivity:
    activity: str
    statements: int


def name_course(source: str, course: str, activities: Collection[str], report: Progress) -> Replacement:
    """Put these activities' statements in a course, past ones too. With none, that is the whole source."""
    for key in (course, *activities):
        if identifier(key) != key:
            raise InputError(
                f"{key!r} is no id: one has 1 to {MAX_ID_LENGTH} characters, and no space at an end."
            )
    with transaction() as db:
        source_id = sources.get_source(db, source).id
        before = course_directory.list_courses_with_events(db, source_id)
        for activity in activities or [WHOLE_SOURCE]:
            course_directory.name_course(db, source_id, activity, course)
    return _place_again(source, before, report)


def forget_course(source: str, activities: Collection[str], report: Progress) -> Replacement:
    with transaction() as db:
        source_id = sources.get_source(db, source).id
        before = course_directory.list_courses_with_events(db, source_id)
        for activity in activities or [WHOLE_SOURCE]:
            if not course_directory.forget_course(db, source_id, activity):
                raise NotFoundError(
                    f"No course is named for {repr(activity) if activity else 'the whole source'}. "
                    "`recourse source named-courses` lists those that are."
                )
    return _place_again(source, before, report)


def list_named_courses(source: str) -> list[NamedCourse]:
    with snapshot() as db:
        named = StoredDirectory(db, sources.get_source(db, source).id).named
    return [NamedCourse(activity or None, course) for activity, course in named.items()]


def list_unplaced_activities(db: Connection, source_id: int) -> list[UnplacedActivity]:
    """Count the latest statements that have no course, by the activity that an operator would name."""
    bodies = course_directory.latest_unplaced(db, source_id, UNPLACED_SAMPLE)
    counts = Counter(xapi.outermost_activity(parse_json(body)) for body in bodies)
    return [UnplacedActivity(*each) for each in counts.most_common()]


def allow_origins(source: str, addresses: Collection[str]) -> list[str]:
    """Let pages at these addresses send statements, in place of any that were allowed."""
    origins = sorted({_origin_of(address) for address in addresses})
    with transaction() as db:
        sources.set_origins(db, sources.get_source(db, source).id, origins)
    return origins


def list_origins(source: str) -> list[str]:
    with snapshot() as db:
        return sources.list_origins(db, source)


def _origin_of(address: str) -> str:
    """Write an address's origin as a browser does."""
    if not web_address(address) or set(address) & set("*@") or not address.isascii():
        raise InputError(
            f"{address!r} is no origin. Give one such as https://content.example.edu, with no `*`."
        )
    parts = urlsplit(address.lower())
    return f"{parts.scheme}://{parts.netloc}".removesuffix(_DEFAULT_PORTS[parts.scheme])


def _place_again(source: str, courses_before: set[str], report: Progress) -> Replacement:
    replayed = backfill.replay(source, None, report)
    with transaction() as db:
        source_id = sources.get_source(db, source).id
        sources.lock_source(db, source_id)
        emptied = courses_before - course_directory.list_courses_with_events(db, source_id)
        removed = course_directory.delete_untouched_courses(db, source_id, emptied)
    return Replacement(replayed, removed, list_named_courses(source))
